"""Discrete and conditional Gaussian DAGs: the time to the best known BIC of stored problems."""

import statistics
import time

import pandas as pd

import evograph as eg
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.networks import peer_results, stored_sample

SEEDS = range(100, 110)
# The BIC to reach, and the seconds allowed.
DISCRETE = {
    "insurance": (135622.6, 0.3),
    "alarm": (107580.4, 0.3),
    "hailfinder": (503876.7, 0.5),
    "hepar2": (327927.4, 0.4),
    "win95pts": (93570.0, 1.3),
    "andes": (936918.5, 5.0),
}


def race(frame: pd.DataFrame, family: str, target: float, seconds: float) -> list[str]:
    """Search from the DataFrame until the target or the time is reached, once for each seed."""
    scores, times = [], []
    eg.learn_dag(frame.iloc[:200], score="bic", family=family, stop=eg.Stop(generations=20))
    for seed in SEEDS:
        started = time.process_time()
        dataset = eg.Dataset(frame, discrete=[])
        stop = eg.Stop(target=target, cpu_seconds=max(seconds - time.process_time() + started, 0))
        scores.append(eg.learn_dag(dataset, score="bic", family=family, seed=seed, stop=stop).score)
        times.append(time.process_time() - started)
    reached = sum(score <= target for score in scores)
    return [
        f"{statistics.median(scores):.1f}",
        f"{target:.1f}",
        f"{statistics.median(times):.2f} s",
        f"{seconds} s",
        f"{reached} of {len(SEEDS)}",
    ]


def main() -> None:
    """Print the table."""
    head("problem", "median BIC", "target", "median time", "allowed", "seeds that reach it")
    for name, problem in peer_results().items():
        family = "discrete" if name in DISCRETE else "conditional-gaussian"
        target, seconds = DISCRETE.get(name, (problem["best_known"]["bic"] + 1e-3, 0.5))
        row(name, *race(stored_sample(problem), family, target, seconds))


if __name__ == "__main__":
    main()
