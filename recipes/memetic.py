"""The default search for a DAG, assembled by hand from its parts."""

from deap import base

import evograph as eg
from evograph.genomes import ordering_operators as ordering

problem = eg.dag_problem(eg.example())

toolbox = base.Toolbox()
toolbox.register("individual", ordering.promising_ordering, problem=problem)
toolbox.register("evaluate", eg.evaluate, problem=problem)
toolbox.register("select", eg.select_tournament, size=2)
toolbox.register("mate", ordering.mate_best_parents, problem=problem)
mutations = {ordering.mutate_shake: 2, ordering.mutate_regrow: 1, ordering.mutate_moralise: 1}
toolbox.register("mutate", eg.OneOf(mutations))
toolbox.register("improve", ordering.improve_by_reinsertion, problem=problem, kicks=0.5)

algorithm = eg.Memetic(population=8, crossover=0.2, immigration=0.5)
result = algorithm.run(toolbox, stop=eg.Stop(stall=30), seed=0)
print(result)
print(result.logbook)
