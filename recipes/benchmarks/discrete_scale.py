"""Discrete DAGs on a wide and on a long table, with default stopping."""

import multiprocessing
import resource
import sys
import time

import evograph as eg
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.networks import read_network, shuffled_sample

CASES = [("pigs", 5000), ("alarm", 1_000_000)]


def measure(name: str, n: int) -> list[object]:
    """Search a fresh sample, and give a row of the table. The peak memory is the process's."""
    network = read_network(name)
    eg.learn_dag(shuffled_sample(read_network("asia"), 500, seed=0), score="bic")
    frame, started = shuffled_sample(network, n, seed=2027), time.process_time()
    result = eg.learn_dag(frame, score="bic")
    seconds = time.process_time() - started
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    excess = result.score - eg.fit(frame, network.graph, "discrete").bic
    costs = f"{seconds:.1f} s", f"{peak:.2f} GB"
    return [
        name,
        frame.shape[1],
        f"{n:,}",
        *costs,
        f"{excess:.1f}",
        eg.shd(result.graph, network.graph),
    ]


def main() -> None:
    """Print the table."""
    costs = "time (target 60 s)", "memory (target 2 GB)"
    head("network", "variables", "rows", *costs, "BIC minus the true DAG's", "SHD")
    for case in CASES:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            row(*pool.apply(measure, case))
    head("20 variables, a million rows: mean degree", "time (target 15 s)", "SHD")
    eg.learn_dag(eg.simulate_discrete(eg.random_dag(20, 3), 500))  # compiles
    for degree in (2, 4):
        truth = eg.random_dag(20, degree, seed=2027)
        frame, started = eg.simulate_discrete(truth, 1_000_000, seed=2027), time.process_time()
        found = eg.to_pattern(eg.learn_dag(frame).dag)
        row(degree, f"{time.process_time() - started:.1f} s", eg.shd(found, eg.to_pattern(truth)))


if __name__ == "__main__":
    main()
