"""A genetic algorithm over orders, each decoded by the greedy K2 search for parents.

After Larrañaga, Kuijpers, Murga and Yurramendi (1996), who search for the best order with the
crossovers and mutations of the travelling salesman problem.
"""

from deap import tools

import evograph as eg
from evograph.genomes.ordering_operators import random_ordering


def k2(individual: eg.Ordering, *, problem: eg.Problem) -> tuple[eg.Ordering]:
    """Give each node the earlier node that helps most as a parent, until none helps."""
    order, names, arrows = list(individual), problem.space.names, []
    for place, node in enumerate(order):
        parents: list[int] = []
        while True:
            choices = [parents, *([*parents, p] for p in order[:place] if p not in parents)]
            best = min(choices, key=lambda choice: problem.local_score(node, choice, by="number"))
            if best is parents:
                break
            parents = best
        arrows += [(names[parent], names[node]) for parent in parents]
    individual.assign(problem.space.encode(eg.Graph(names, arrows)), individual.order)
    return (individual,)


toolbox = eg.dag_toolbox(eg.example(), score="bic", genome="ordering")
toolbox.register("individual", random_ordering)
toolbox.register("mate", tools.cxOrdered)
toolbox.register("mutate", tools.mutInversion)
toolbox.register("improve", k2)
result = eg.Elitist(population=20, mutation=0.3).run(toolbox, stop=eg.Stop(generations=20))

print(result.graph)
print(f"{result.evaluations} orders, {result.local_scores} local scores")
