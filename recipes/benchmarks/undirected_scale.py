"""The undirected search on fresh tables, small and large, and against the graphical lasso."""

import argparse
import resource
import statistics
import time
import warnings
from collections.abc import Callable
from functools import partial
from typing import TypeVar

import numpy as np
import pandas as pd

import evograph as eg
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.undirected_edge_cost import KINDS, family_of, simulate

Value = TypeVar("Value")


def timed[Value](function: Callable[[], Value]) -> tuple[Value, float]:
    """Give a call's value and its CPU seconds."""
    started = time.process_time()
    return function(), time.process_time() - started


def learn(kind: str, size: int, n: int, seed: int) -> tuple[int, float]:
    """Give the wrong edges and the seconds of a default search, at mean degree 3."""
    graph, table = simulate(kind, size, 3, n, seed)
    result, seconds = timed(
        lambda: eg.learn_undirected(table, family=family_of(kind), progress=False)
    )
    return eg.shd(graph, result.graph), seconds


def graphical_lasso(table: pd.DataFrame) -> eg.Graph:
    """Give the graph of scikit-learn's cross-validated estimate."""
    from sklearn.covariance import GraphicalLassoCV

    with warnings.catch_warnings(action="ignore"):
        precision = GraphicalLassoCV().fit((table - table.mean()) / table.std()).precision_
    pairs = table.columns.to_numpy()[np.argwhere(np.triu(precision, 1))]
    return eg.Graph(table.columns, undirected=pairs.tolist(), kind="undirected")


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="runs of the paper's algorithm")
    runs = parser.parse_args().runs
    head("work", "target", "measured")
    for kind in KINDS:
        learn(kind, 70 if kind == "gaussian" else 10, 300, 0)  # compiles
        times = [1000 * learn(kind, 10, 1000, seed)[1] for seed in range(200, 205)]
        measured = f"{statistics.median(times):.0f} ms (at most {max(times):.0f})"
        row(f"10 variables, 1,000 rows, {kind}", "200 ms", measured)
    for kind, size, n in ("binary", 40, 5000), ("gaussian", 300, 1000):
        wrong, seconds = learn(kind, size, n, 200)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        measured = f"{seconds:.1f} s, {peak} MB, {wrong} wrong edges of {3 * size // 2}"
        row(f"{size} variables, {n:,} rows, {kind}", "60 s, 1 GB", measured)
    for size, n in (20, 500), (50, 500), (100, 1000):
        figures = []
        for seed in range(200, 203):
            graph, table = simulate("gaussian", size, 3, n, seed)
            found, seconds = timed(partial(graphical_lasso, table))
            figures.append([*learn("gaussian", size, n, seed), eg.shd(graph, found), seconds])
        wrong, seconds, peer_wrong, peer_seconds = np.mean(figures, axis=0)
        target = f"GraphicalLassoCV: {peer_seconds:.2f} s, half of {peer_wrong:.1f} wrong edges"
        row(f"{size} variables, {n:,} rows, gaussian", target, f"{seconds:.2f} s, {wrong:.1f}")
    if runs:
        from recipes.blauth_pigeot import data_set_a

        toolbox = eg.undirected_toolbox(data_set_a(), score="bic", improve=False)
        run = partial(eg.Elitist().run, toolbox, progress=False)
        seconds = timed(lambda: [run(seed=seed).score for seed in range(runs)])[1]
        row(
            f"{runs:,} runs of the paper's algorithm on set (a)",
            f"{0.06 * runs:g} s",
            f"{seconds:.1f} s",
        )


if __name__ == "__main__":
    main()
