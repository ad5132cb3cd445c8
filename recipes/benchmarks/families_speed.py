"""The mixed family where it is slowest: real tables, a long one, and dense ones, by default."""

import time
from collections.abc import Iterator

import pandas as pd

import evograph as eg
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.networks import REFERENCE, peer_results, stored_sample

SEED = 400
# Variables, degree, rows and the most levels.
SIMULATED = [(10, 7, 1000, 2), (10, 7, 1000, 6), (30, 3, 1000, 4), (10, 3, 50_000, 4)]


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield each table with its name."""
    for size, degree, n, levels in SIMULATED:
        dag = eg.random_dag(size, degree, seed=SEED)
        frame = eg.simulate_mixed(dag, n, levels=(2, levels), seed=SEED)
        yield f"degree {degree}, up to {levels} levels", frame
    if REFERENCE.is_dir():
        yield "wine", stored_sample(peer_results()["wine"])
        yield "Sachs, all conditions", pd.read_csv(REFERENCE / "data" / "sachs_all_conditions.csv")


def main() -> None:
    """Print the table."""
    eg.learn_dag(eg.simulate_mixed(eg.random_dag(20, 4), 300))
    head("table", "variables", "rows", "time", "edges")
    for name, frame in tables():
        started = time.process_time()
        n_edges = eg.learn_dag(frame).dag.n_edges
        seconds = time.process_time() - started
        row(name, frame.shape[1], f"{len(frame):,}", f"{seconds:.2f} s", n_edges)


if __name__ == "__main__":
    main()
