"""Discrete DAGs on a wide and on a long table, with default stopping."""

import multiprocessing
import resource
import sys
import time

import evograph as eg
from recipes.benchmarks.networks import read_network

CASES = [("pigs", 5000), ("alarm", 1_000_000)]


def measure(name: str, n: int) -> str:
    """Search a fresh sample, and give a row of the table. The peak memory is the process's."""
    network = read_network(name)
    eg.learn_dag(read_network("asia").sample(500, seed=0))
    frame, started = network.sample(n, seed=2027), time.process_time()
    result = eg.learn_dag(frame, score="bic")
    seconds = time.process_time() - started
    unit = 1 if sys.platform == "darwin" else 1024
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9
    excess, errors = (
        result.score - eg.fit(frame, network.dag).bic,
        eg.shd(result.graph, network.dag),
    )
    return (
        f"| {name} | {frame.shape[1]} | {n:,} | {seconds:.1f} s | {peak:.2f} GB | {excess:.1f} | "
        f"{errors} |"
    )


def main() -> None:
    """Print the table."""
    print(
        "| network | variables | rows | time (target 60 s) | memory (target 2 GB) | "
        "BIC minus the true DAG's | SHD |\n|---|---|---|---|---|---|---|"
    )
    for case in CASES:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            print(pool.apply(measure, case), flush=True)


if __name__ == "__main__":
    main()
