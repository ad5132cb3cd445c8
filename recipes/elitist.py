"""The genetic algorithm of Blauth and Pigeot (2002), assembled by hand from its parts."""

from deap import base

import evograph as eg
from evograph.genomes import triangle_operators as triangle

problem = eg.undirected_problem(eg.example(), score="bic")

toolbox = base.Toolbox()
toolbox.register("individual", triangle.random_triangle, problem=problem, density=0.5)
toolbox.register("evaluate", eg.evaluate, problem=problem)
toolbox.register("select", eg.select_tournament, size=2)
toolbox.register("mate", eg.OneOf(triangle.mate_one_point, triangle.mate_union_intersection))
toolbox.register("mutate", triangle.mutate_one_edge)

algorithm = eg.Elitist(population=30, crossover=0.8, mutation=0.01)
result = algorithm.run(toolbox, stop=eg.Stop(generations=100), seed=0)
print(result)
