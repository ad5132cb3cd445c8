"""Sampling the posterior by hand, with more tribes and heat, and asking it a question."""

import networkx as nx

import evograph as eg

toolbox = eg.dag_toolbox(eg.example())
best = eg.Memetic().run(toolbox)

tempering = eg.Tempering(tribes=6, temperatures=[1, 1.4, 2, 3, 6, 15])
result = tempering.run(toolbox, start=best, stop=eg.Stop(generations=30), seed=1)
print(result.posterior)

dags = [dag.to_networkx() for dag in result.posterior.dags[::10]]
share = sum(nx.has_path(dag, "irrigation", "harvest") for dag in dags) / len(dags)
print(f"Irrigation is a cause of the harvest in {share:.0%} of the sampled DAGs.")
