"""Annealing on complexity, with the schedule, the search and the operators spelt out."""

import pandas as pd
from deap import tools

import evograph as eg
from evograph.genomes.edge_states_operators import mate_parent_sets

toolbox = eg.dag_toolbox(eg.example(), score="bic", genome="edge-states", improve=False)
# DEAP's own crossover can close a cycle, so its offspring are repaired.
toolbox.register("mate", eg.OneOf(mate_parent_sets, eg.repaired(tools.cxTwoPoint)))

annealing = eg.Annealing(
    penalties=[1 / 3, 1 / 2, 3 / 4],
    searches=3,
    search=eg.algorithms.Truncation(population=20, offspring=40, crossover=0.1),
)
result = annealing.run(toolbox, seed=1)

print(pd.DataFrame(result.details["stages"]).to_string())
print(result)
