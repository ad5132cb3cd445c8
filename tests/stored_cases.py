"""The calls that made the files in tests/stored. They use only what the first version had."""

import hashlib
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


def noise(rows, columns):
    """Give nearly normal numbers that no library's change of generator can alter."""
    cells = hashlib.shake_128(b"stored").digest(4 * rows * columns)
    return np.frombuffer(cells, np.uint8).reshape(rows, columns, 4).sum(axis=2) / 128 - 4


def web(rows, columns, reach=(1, 3, 7)):
    """Give measurements that each depend on those so many places before."""
    values = noise(rows, columns)
    for column in range(columns):
        for step in reach:
            if step <= column:
                values[:, column] += values[:, column - step] * (0.5 if step % 3 else -0.5)
    return pd.DataFrame(values).add_prefix("x")


def survey():
    """Give a mixed table with two missing cells, a one-off level and every row twice."""
    table = web(120, 5).assign(x0=lambda rows: np.where(rows.x0 > 0, "yes", "no"))
    table.loc[5, "x0"], table.loc[9, "x2"] = "maybe", np.nan
    return pd.concat([table, table], ignore_index=True)


def coded():
    """Give a data set whose declared levels have leading zeros."""
    table = web(80, 3).assign(x0=lambda rows: np.where(rows.x0 > 0, "007", "012"))
    return eg.Dataset(table, discrete=["x0"])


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
# Tables that are read or priced otherwise than in the first version, with a search of each.
CHANGED = {
    "pilot": lambda **options: eg.learn_dag(web(150, 60), **options),
    "few_rows": lambda **options: eg.learn_dag(web(20, 24), **options),
    "few_rows_undirected": lambda **options: eg.learn_undirected(web(20, 24, [1]), **options),
    "survey": lambda **options: eg.learn_dag(survey(), **options),
    "coded": lambda **options: eg.learn_dag(coded(), **options),
}


def changed_study(path, seeds=1):
    problems = {"pilot": web(150, 60), "survey": survey()}
    problems["dearer"] = eg.dag_problem(measurements()).with_penalty(2)
    budget = eg.Stop(evaluations=20)
    return eg.run_study({"default": "memetic"}, problems, budget=budget, seeds=seeds, store=path)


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
