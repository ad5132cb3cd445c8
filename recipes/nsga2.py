"""NSGA-II over fit and complexity, in DEAP's own loop."""

from deap import algorithms, base, tools

import evograph as eg


class FitAndComplexity(base.Fitness):
    """Two objectives, both to be lowered."""

    weights = (-1.0, -1.0)


class Individual(eg.EdgeStates):
    """A DAG with that fitness."""

    fitness_type = FitAndComplexity


def objectives(individual: Individual, problem: eg.Problem) -> tuple[float, float]:
    """Give the two terms of the score apart."""
    evaluation = eg.evaluate(individual, problem=problem)
    return evaluation.fit, evaluation.complexity


toolbox = eg.dag_toolbox(eg.example(), score="bic", genome=Individual, improve=False)
toolbox.register("evaluate", objectives, problem=toolbox.problem)
toolbox.register("select", tools.selNSGA2, nd="log")
front = tools.ParetoFront(similar=lambda a, b: a.fitness.values[1] == b.fitness.values[1])

with eg.seeded(0):
    population = toolbox.population(n=40)
    algorithms.eaMuPlusLambda(
        population, toolbox, 40, 40, cxpb=0.4, mutpb=0.6, ngen=100, halloffame=front, verbose=False
    )

for model in reversed(front):
    fit, complexity = model.fitness.values
    print(f"{model.to_graph().n_edges:3} edges: fit {fit:8.1f}, BIC {fit + complexity:8.1f}")
