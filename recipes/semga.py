"""SEMGA by hand: independent searches under different penalties, merged into one frontier."""

import evograph as eg

problem = eg.dag_problem(eg.example(), score="bic")
general = eg.Frontier(problem)
for seed, penalty in enumerate([1 / 3, 1, 3, 9]):
    toolbox = eg.toolbox_for(problem.with_penalty(penalty), "edge-states", improve=False)
    general.merge(eg.algorithms.Truncation().run(toolbox, seed=seed).models)

print(general.table().to_string())
for penalty in (0.1, 1, 30):
    print(f"Best at penalty {penalty}: {general.best(penalty).n_edges} edges")

# The same as one algorithm, which can also share out limits, workers and checkpoints.
result = eg.Semga(penalties=[1 / 3, 1, 3, 9]).run(eg.toolbox_for(problem, improve=False))
print(result)
