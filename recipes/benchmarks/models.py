"""What fitted models cost: sampling and scoring beside pyAgrum and pgmpy, and effects."""

import logging
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
lazy import pyagrum as gum
lazy from pgmpy.readwrite import BIFReader
lazy from pgmpy.sampling import BayesianModelSampling

import evograph as eg
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.networks import REFERENCE

_SHARE = 10  # pyAgrum scores a tenth of the rows, and is charged for that tenth alone


def timed[T](work: Callable[[], T]) -> tuple[T, float]:
    """Give what some work returns, and its CPU seconds."""
    started = time.process_time()
    return work(), time.process_time() - started


def _score_by_tables(model: Any, rows: pd.DataFrame) -> float:
    """Look rows up in pgmpy's tables, as it has no call that scores them."""
    codes = {
        name: pd.Index(levels).get_indexer(rows[name]) for name, levels in model.states.items()
    }
    with np.errstate(divide="ignore"):
        return sum(np.log(t.values)[*map(codes.get, t.variables)].sum() for t in model.get_cpds())


def _score_by_rows(network: Any, generator: Any, n: int, _: object) -> float:
    """Score pyAgrum's rows one by one. Its ``log2likelihood`` only recalls a sum from drawing."""
    cells, total = gum.Instantiation(), 0.0
    for node in generator.varOrder():
        cells.add(network.variable(node))
    for place in range(n // _SHARE):
        for column in range(network.size()):
            cells.chgVal(column, generator.samplesAt(place, column))
        total += network.log2JointProbability(cells)
    return total * np.log(2) * _SHARE


def sampling(n: int = 1_000_000) -> None:
    """Draw rows of alarm and score them. Each program scores its own rows, as it holds them."""
    logging.disable(logging.WARNING)
    path = str(REFERENCE / "networks" / "alarm.bif")
    head(f"{n:,} rows of alarm", "sample, s", "score, s", "mean log-likelihood")

    def report(name: str, draw: Callable[[], object], score: Callable[..., float]) -> None:
        rows, drawing = timed(draw)
        total, scoring = timed(partial(score, rows))
        row(name, f"{drawing:.2f}", f"{scoring:.2f}", f"{total / n:.3f}")

    network = eg.read_model(path)
    report("evograph", partial(network.sample, n), lambda rows: network.log_likelihood(rows).sum())
    generator = gum.BNDatabaseGenerator(held := gum.loadBN(path))
    assert held.size() == len(network.graph.nodes)
    report(
        "pyAgrum",
        partial(generator.drawSamples, n),
        partial(_score_by_rows, held, generator, n),
    )
    model = BIFReader(path).get_model()
    report(
        "pgmpy",
        partial(BayesianModelSampling(model).forward_sample, n, seed=0, show_progress=False),
        partial(_score_by_tables, model),
    )


def effects(n_variables: int = 100, n_pairs: int = 20) -> None:
    """Time effects between random pairs that the true DAG joins by a path."""
    head(
        f"{n_pairs} effects among {n_variables} variables",
        "median, s",
        "most, s",
        "answers",
        "least weight listed",
    )
    dag = eg.random_dag(n_variables, 4, seed=2027)
    clean = eg.simulate_linear(dag, 1000, seed=2027)
    rng = np.random.default_rng(2027)
    paths = np.linalg.inv(np.eye(n_variables) - dag.adjacency_matrix().to_numpy()) - np.eye(
        n_variables
    )
    pairs = rng.permutation(np.argwhere(paths > 0.5))[:n_pairs]
    ratings = clean.apply(lambda column: pd.qcut(column, 5, labels=False))
    gaps = clean.mask(rng.random(clean.shape) < 0.05)
    for name, frame in (("Gaussian", clean), ("ratings", ratings), ("5% missing", gaps)):
        result = eg.learn_dag(frame)
        _ = result.posterior
        runs = [
            timed(partial(eg.effect, frame, result, dag.nodes[a], dag.nodes[b])) for a, b in pairs
        ]
        seconds = [cost for _, cost in runs]
        count = np.median([len(answers) for answers, _ in runs])
        listed = min(
            a.groupby(a["adjusted_for"].map(repr))["weight"].first().sum() for a, _ in runs
        )
        row(name, f"{np.median(seconds):.2f}", f"{max(seconds):.2f}", f"{count:g}", f"{listed:.2f}")


def _simulate(
    kind: str, n: int, rng: np.random.Generator, dose: float | None = None
) -> pd.DataFrame:
    """Draw a confounded cause with a mediator. A ``dose`` sets the cause."""
    age, noise = rng.normal(size=n), rng.normal(size=(3, n))
    site = rng.integers(3, size=n)
    cause = 0.8 * age + 0.5 * (site == 1) + noise[0]
    if kind in ("yes/no cause", "yes/no both"):
        cause = 1.0 * (cause > 0.5)
    cause = cause if dose is None else np.full(n, dose)
    mediator = 0.7 * cause + noise[1]
    spread = np.exp(0.4 * cause) if kind == "unequal noise" else 1
    outcome = 0.4 * cause + 0.6 * mediator + age - (site == 2) + spread * noise[2]
    if kind == "yes/no both":
        outcome = 1.0 * (outcome > 0.5)
    table = {"age": age, "site": np.array(list("abc"))[site], "cause": cause}
    frame = pd.DataFrame(table | {"mediator": mediator, "outcome": outcome})
    if kind == "missing cells" and dose is None:
        frame["age"] = frame["age"].mask(rng.random(n) < 0.1 + 0.4 * (outcome > 0))
        frame["outcome"] = frame["outcome"].mask(
            (rng.random(n) < 0.3) & (mediator > 0) & frame["age"].notna()
        )
    return frame


def coverage(replicates: int = 500, n: int = 400) -> None:
    """Count how often the 95% interval holds the effect of a simulated intervention."""
    head(f"{replicates} tables of {n} rows", "true effect", "mean estimate", "coverage")
    arcs = [(source, target) for source in ("age", "site") for target in ("cause", "outcome")]
    dag = eg.Graph(
        directed=[*arcs, ("cause", "mediator"), ("cause", "outcome"), ("mediator", "outcome")]
    )
    for kind in ("linear", "unequal noise", "yes/no cause", "yes/no both", "missing cells"):
        low, high = (_simulate(kind, 10**6, np.random.default_rng(0), dose) for dose in (0.0, 1.0))
        truth, rng = (high["outcome"] - low["outcome"]).mean(), np.random.default_rng(2027)
        found = pd.concat(
            eg.effect(_simulate(kind, n, rng), dag, "cause", "outcome") for _ in range(replicates)
        )
        covered = ((found["low"] < truth) & (truth < found["high"])).mean()
        row(kind, f"{truth:.3f}", f"{found['estimate'].mean():.3f}", f"{covered:.1%}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("sampling", "effects", "coverage"):
        {"sampling": sampling, "effects": effects, "coverage": coverage}[part]()
