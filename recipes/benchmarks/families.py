"""Each family of DAG scores on its own simulations: errors and time, with and without edge costs.

Name families on the command line to run only those.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pandas as pd

import evograph as eg
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.networks import REFERENCE, read_network, shuffled_sample

SEEDS = range(200, 206)
SIZES = [(12, 3, 200), (12, 3, 2000), (30, 2, 200), (30, 3, 1000)]  # variables, degree, rows
NETWORKS = ["child", "insurance", "alarm", "hailfinder", "hepar2", "win95pts"]
SIMULATORS: dict[str, Callable[..., pd.DataFrame]] = {
    "discrete": eg.simulate_discrete,
    "mixed": eg.simulate_mixed,
    "conditional-gaussian": eg.simulate_conditional_gaussian,
    "additive": eg.simulate_additive,
}
Cases = list[tuple[eg.Graph, pd.DataFrame]]


def settings(family: str) -> Iterator[tuple[str, Cases]]:
    """Yield each setting's name, with its true graphs and their samples."""
    for size, degree, n in SIZES:
        dags = {seed: eg.random_dag(size, degree, seed=seed) for seed in SEEDS}
        cases = [(dag, SIMULATORS[family](dag, n, seed=seed)) for seed, dag in dags.items()]
        yield f"{size} variables, degree {degree}, {n} rows", cases
    if family in ("mixed", "conditional-gaussian"):
        dags = {seed: eg.random_dag(40, 2, seed=seed) for seed in SEEDS}
        simulate = partial(SIMULATORS[family], n=200, discrete=0.1)
        cases = [(dag, simulate(dag, seed=seed)) for seed, dag in dags.items()]
        yield "40 variables (4 discrete), degree 2, 200 rows", cases
    for name in NETWORKS if family == "discrete" and REFERENCE.is_dir() else []:
        network = read_network(name)
        for n in (500, 5000):
            yield (
                f"{name}, {n} rows",
                [(network.graph, shuffled_sample(network, n, s)) for s in SEEDS[:3]],
            )


def recovery(cases: Cases, family: str, score: str) -> tuple[float, float]:
    """Give the mean SHD between the patterns of the found and the true DAG, and the mean time."""
    started = time.process_time()
    found = [eg.learn_dag(frame, family=family, score=score).dag for _, frame in cases]
    seconds = (time.process_time() - started) / len(cases)
    errors = [
        eg.shd(dag, truth, patterns=True) for dag, (truth, _) in zip(found, cases, strict=True)
    ]
    return float(np.mean(errors)), seconds


def main() -> None:
    """Print the table."""
    rival = "SHD of the linear score (target: twice the default's)"
    head("family", "data", "SHD, default", "SHD, `bic`", "time, default", rival)
    for family in sys.argv[1:] or SIMULATORS:
        eg.learn_dag(SIMULATORS[family](eg.random_dag(5), 100), family=family)
        for name, cases in settings(family):
            errors, seconds = recovery(cases, family, "ebic")
            plain = recovery(cases, family, "bic")[0]
            linear = f"{recovery(cases, 'gaussian', 'ebic')[0]:.1f}" if family == "additive" else ""
            row(family, name, f"{errors:.1f}", f"{plain:.1f}", f"{seconds:.2f} s", linear)


if __name__ == "__main__":
    main()
