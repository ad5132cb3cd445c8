"""Which parts of a genetic algorithm pay? Leave each out in turn, and draw the answer."""

import evograph as eg

truths = {"sparse": eg.random_dag(12, degree=2), "dense": eg.random_dag(12, degree=4)}
problems = {name: eg.dag_problem(eg.simulate_linear(dag, n=500)) for name, dag in truths.items()}

study = eg.ablate(
    problems,
    eg.Elitist(population=20, mutation=0.8),
    budget=eg.Stop(evaluations=1000),  # fair here, as no variant has a local search
    seeds=4,
    truth=truths,
)

print(study)
print(
    study.compare()[["lower", "tied", "higher", "difference", "effect", "p_holm"]]
    .round(3)
    .to_string()
)
study.plot("anytime").savefig("anytime.png")
study.plot("ecdf", within=20).savefig("ecdf.png")
study.plot("effects").savefig("effects.png")
