"""The posterior: its accuracy, calibration, repeatability and time. Name parts to run only them."""

import sys
import time
from collections.abc import Iterator
from itertools import pairwise, product

import numpy as np
import pandas as pd

import evograph as eg
from evograph.numerics.masks import unpack
from recipes.benchmarks import tables
from recipes.benchmarks.exact_posterior import exact_arcs, exact_edges
from recipes.benchmarks.markdown import head, row

SIMULATORS = {
    "gaussian": eg.simulate_linear,
    "discrete": eg.simulate_discrete,
    "mixed": eg.simulate_mixed,
    "additive": eg.simulate_additive,
}
BINS = [0, 0.1, 0.3, 0.5, 0.7, 0.9, 1]
TIMES = [(20, 500, 0.3), (50, 500, 1.5), (100, 1000, 5), (1000, 1000, 60)]


def p_edges(result: eg.Result) -> np.ndarray:
    """Give each pair's probability by the variables' numbers, once in each order."""
    matrix, (first, second) = np.zeros((len(result.space),) * 2), result.posterior.pairs.T
    matrix[first, second] = matrix[second, first] = result.posterior.shares[:, 0]
    return matrix


def exactness(seeds: int = 3) -> None:
    """Print the largest error of any probability, against the exact one."""
    head("Family", "Variables", "Tables", "Largest error of an edge", "Of an arc")
    for family in ("adaptive", *SIMULATORS):
        sizes, errors = (4, 8) if family == "mixed" else (4, 8, 12), []
        for size, n, seed in product(sizes, (100, 1000), range(seeds)):
            if family == "adaptive":
                frame = tables.table("everything", seed, size, min(3, size / 2), n)[0]
            else:
                frame = SIMULATORS[family](
                    eg.random_dag(size, min(3, size / 2), seed=seed), n, seed=seed
                )
            result = eg.learn_dag(frame, family=family)
            exact = exact_arcs(result.problem)
            sampled = np.mean([unpack(masks) for masks in result.posterior.masks], axis=0)
            errors.append(
                [abs(exact + exact.T - p_edges(result)).max(), abs(exact - sampled).max()]
            )
        row(family, f"4 to {sizes[-1]}", len(errors), *np.max(errors, axis=0).round(3))
    for family in ("adaptive", "gaussian"):
        errors = []
        for size, seed in product((4, 5), range(seeds)):
            frame = eg.simulate_undirected(eg.random_graph(size, 2, seed=seed), 100, seed=seed)
            result = eg.learn_undirected(frame, family=family)
            errors.append(abs(exact_edges(result.problem) - p_edges(result)).max())
        row(f"{family}, undirected", "4 to 5", len(errors), round(max(errors), 3), "")


def _simulations(model: str, seeds: int) -> Iterator[tuple[eg.Result, eg.Graph]]:
    for seed in range(seeds):
        if model == "DAG, nine kinds":
            frame, arcs = tables.table(tables.KINDS[seed % 9], seed, n=200)
            yield (
                eg.learn_dag(frame),
                eg.Graph(directed=frame.columns.to_numpy()[np.argwhere(arcs)]),
            )
        elif model.startswith("DAG"):
            family, truth = model.removeprefix("DAG, "), eg.random_dag(20, 3, seed=seed)
            n = 100 if family == "gaussian" else 300
            yield eg.learn_dag(SIMULATORS[family](truth, n, seed=seed), family=family), truth
        else:
            family, truth = model.removeprefix("undirected, "), eg.random_graph(15, 3, seed=seed)
            levels = dict.fromkeys(truth.nodes[:: 1 if family == "discrete" else 2], 2)
            levels = levels if family in ("discrete", "homogeneous") else {}
            frame = eg.simulate_undirected(truth, 150, levels=levels, seed=seed)
            yield eg.learn_undirected(frame, family=family), truth


def calibration(seeds: int = 45) -> None:
    """Print for bins of ``p_edge`` its mean and the share of the pairs that are truly adjacent."""
    labels = [f"{low} to {high}" for low, high in pairwise(BINS[1:])]
    head("Model", *labels, "Wrong edges, expected", "Found")
    models = ["DAG, nine kinds", "DAG, gaussian", "DAG, discrete"]
    models += [
        f"undirected, {name}" for name in ("adaptive", "gaussian", "discrete", "homogeneous")
    ]
    for model in models:
        rated, wrong = [], []
        for result, truth in _simulations(model, seeds):
            edges, true = result.posterior.edges, truth.adjacencies()
            pairs = map(frozenset, zip(edges["source"], edges["target"], strict=True))
            rated.append(edges[["p_edge"]].assign(true=[pair in true for pair in pairs]))
            wrong.append([result.expected_wrong_edges, len(result.pattern.adjacencies() - true)])
        pooled = pd.concat(rated).astype(float)
        bins = pooled.groupby(pd.cut(pooled["p_edge"], BINS[1:]))
        cells = [f"{each['p_edge'].mean():.2f} / {each['true'].mean():.2f}" for _, each in bins]
        row(model, *cells, *np.mean(wrong, axis=0).round(1))


def repeatability(seeds: int = 9) -> None:
    """Print how often two seeds agree within 0.1, on the pairs that either rates above 0.05."""
    head("Variables", "Rows", "Pairs", "Within 0.1", "Largest gap", "Converged")
    for size, n in ((20, 200), (20, 500), (50, 500)):
        gaps, converged = [], []
        for seed in range(seeds):
            frame = tables.table(tables.KINDS[seed % 9], seed, size, n=n)[0]
            results = [eg.learn_dag(frame, seed=each) for each in (0, 1)]
            first, second = (np.triu(p_edges(result)) for result in results)
            gaps += abs(first - second)[np.maximum(first, second) > 0.05].tolist()
            converged += [result.posterior.converged for result in results]
        within = f"{np.mean(np.less_equal(gaps, 0.1)):.1%}"
        row(size, n, len(gaps), within, f"{max(gaps):.2f}", f"{sum(converged)} of {len(converged)}")


def speed(seeds: int = 3) -> None:
    """Print the CPU time of ``result.graph`` once the search has ended."""
    head("Variables", "Rows", "Table", "Median (s)", "Slowest (s)", "Target (s)")
    for (size, n, target), kind in product(TIMES, ("gaussian", "everything")):
        _, times = eg.learn_dag(tables.table(kind, 0, 8)[0]).graph, []
        for seed in range(seeds if size < 1000 else 1):
            result = eg.learn_dag(tables.table(kind, seed, size, n=n)[0])
            started, _ = time.process_time(), result.graph
            times.append(time.process_time() - started)
        row(size, n, kind, f"{np.median(times):.2f}", f"{max(times):.2f}", target)


PARTS = {part.__name__: part for part in (exactness, calibration, repeatability, speed)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
