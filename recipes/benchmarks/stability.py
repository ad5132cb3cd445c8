"""Edge stability: how well each way of resampling is calibrated, and how long it takes."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

import evograph as eg
from evograph.studies.stability import METHODS, edge_stability
from recipes.benchmarks.markdown import head, row

# Each setting is a kind of model, variables, mean degree, rows and a score.
Setting = tuple[str, int, float, int, str]

CALIBRATION: list[Setting] = [
    ("Gaussian DAG", 20, 2, 100, "ebic"),
    ("Gaussian DAG", 20, 4, 200, "ebic"),
    ("Gaussian DAG", 20, 2, 100, "bic"),
    ("Gaussian DAG", 20, 3, 1000, "bic"),
    ("discrete DAG", 15, 3, 500, "ebic"),
    ("Gaussian undirected", 12, 3, 200, "ebic"),
    ("Gaussian undirected", 12, 2, 100, "bic"),
]
SPEED: list[Setting] = [
    ("Gaussian DAG", 30, 4, 1000, "ebic"),
    ("discrete DAG", 30, 3, 1000, "ebic"),
    ("mixed DAG", 30, 3, 1000, "ebic"),
    ("Gaussian undirected", 30, 3, 1000, "ebic"),
    ("discrete undirected", 30, 3, 1000, "ebic"),
    ("mixed undirected", 30, 3, 1000, "ebic"),
]


def with_binaries(
    graph: eg.Graph, n: int, *, every: int, seed: np.random.Generator
) -> pd.DataFrame:
    """Draw from an undirected model in which one node of ``every`` is binary."""
    return eg.simulate_undirected(
        graph, n, levels=dict.fromkeys(graph.nodes[::every], 2), seed=seed
    )


MODELS: dict[
    str, tuple[Callable[..., eg.Graph], Callable[..., object], Callable[..., eg.Result]]
] = {
    "Gaussian DAG": (eg.random_dag, eg.simulate_linear, eg.learn_dag),
    "discrete DAG": (eg.random_dag, eg.simulate_discrete, eg.learn_dag),
    "mixed DAG": (eg.random_dag, eg.simulate_mixed, eg.learn_dag),
    "Gaussian undirected": (eg.random_graph, eg.simulate_undirected, eg.learn_undirected),
    "discrete undirected": (eg.random_graph, partial(with_binaries, every=1), eg.learn_undirected),
    "mixed undirected": (eg.random_graph, partial(with_binaries, every=3), eg.learn_undirected),
}


def solved(setting: Setting, rng: np.random.Generator) -> tuple[eg.Graph, eg.Result]:
    """Draw a true graph and data from it, and search them."""
    model, size, degree, n, score = setting
    draw, simulate, learn = MODELS[model]
    truth = draw(size, degree, seed=rng)
    return truth, learn(simulate(truth, n, seed=rng), score=score)


def rate(truth: eg.Graph, result: eg.Result, method: str, resamples: int) -> pd.DataFrame:
    """Give each pair that is true or was ever joined its rating, and whether it is true."""
    edges, true = edge_stability(result, resamples, method=method).edges, truth.adjacencies()
    ratings = dict.fromkeys(true, 0.0)
    ratings |= {frozenset((a, b)): share for a, b, share, *_ in edges.itertuples(index=False)}
    return pd.DataFrame({"rating": ratings.values(), "true": [pair in true for pair in ratings]})


def calibration(rated: pd.DataFrame) -> list[str]:
    """Give the share of true pairs in two bands, the recall, and the squared error a true edge."""
    high, middle = rated.query("rating >= 0.9"), rated.query("0.5 <= rating < 0.9")
    error, n_true = ((rated["rating"] - rated["true"]) ** 2).sum(), rated["true"].sum()
    bands = [f"{band['true'].sum()} of {len(band)}" for band in (high, middle)]
    bands[0] += f" ({high['true'].mean():.1%})"
    return [*bands, f"{high['true'].sum() / n_true:.0%}", f"{error / n_true:.3f}"]


def main(instances: int = 3, resamples: int = 30, timed_resamples: int = 100) -> None:
    """Print both tables, on fresh data."""
    rng, title = np.random.default_rng(), "model, variables, degree, rows, score"
    bands = "true if rated ≥ 0.9 (target 95%)", "true if rated 0.5 to 0.9"
    head(title, "method", *bands, "true edges rated ≥ 0.9", "squared error a true edge")
    for setting in CALIBRATION:
        cases = [solved(setting, rng) for _ in range(instances)]
        for method in METHODS:
            rated = pd.concat([rate(*case, method, resamples) for case in cases])
            row(", ".join(map(str, setting)), method, *calibration(rated))
    head(title, f"{timed_resamples} resamples", "target")
    for setting in SPEED:
        result, started = solved(setting, rng)[1], time.process_time()
        edge_stability(result, timed_resamples)
        row(", ".join(map(str, setting)), f"{time.process_time() - started:.1f} s", "10 s")


if __name__ == "__main__":
    main()
