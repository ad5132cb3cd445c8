"""The calls that made the files in tests/stored. They use only what the first version had."""

from functools import partial

import numpy as np
import pandas as pd

import evograph as eg
from evograph.genomes.edge_states_operators import mutate_add

COUNTS = pd.DataFrame(
    {
        "smoke": list("nnnnyyyy"),
        "cough": list("nnyynnyy"),
        "tired": list("nynynyny"),
        "count": [90, 20, 8, 25, 30, 7, 21, 70],
    }
)


def measurements():
    """Give a chain of four columns, with two missing cells."""
    steps = np.array([[(row * factor) % 97 for factor in (13, 29, 47, 71)] for row in range(60)])
    table = pd.DataFrame(steps.cumsum(axis=1) / 8, columns=list("abcd"))
    table.loc[[3, 17], "b"] = np.nan
    return table


def own_mutation(individual, *, rng):
    return mutate_add(individual, rng=rng)


SEARCHES = {
    "learn_dag": partial(eg.learn_dag, COUNTS),
    "learn_undirected": partial(eg.learn_undirected, COUNTS),
    "gaps": partial(eg.learn_dag, measurements()),
    "islands": partial(
        eg.learn_undirected, measurements(), algorithm=eg.Elitist(6), islands=2, seed=4
    ),
    "toolbox": lambda **options: eg.Memetic().run(eg.dag_toolbox(measurements()), **options),
}


def study(path, seeds=2):
    variants = {"memetic": "memetic", "elitist": "elitist"}
    return eg.run_study(variants, COUNTS, budget=eg.Stop(evaluations=60), seeds=seeds, store=path)


def wider_study(path, seeds=2):
    variants = {
        "default": "memetic",
        "small": eg.Variant("elitist", settings={"population": 4}, genome="ordering"),
        "own": eg.Variant("elitist", mutate=own_mutation),
    }
    problems = {"table": measurements(), "problem": eg.dag_problem(measurements(), penalty=2)}
    truth = {"table": eg.Graph(directed=["ab", "bc", "cd"])}
    budget = eg.Stop(evaluations=100)
    return eg.run_study(variants, problems, budget=budget, seeds=seeds, truth=truth, store=path)
