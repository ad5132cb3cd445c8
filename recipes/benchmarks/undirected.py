"""How soon the default undirected search reaches the best known BIC of each reference problem."""

import json
import math
import statistics
import time
from typing import Any

import pandas as pd

import evograph as eg
from recipes.benchmarks.markdown import head, row
from tests.reference import REFERENCE

SEEDS = range(3)
TARGETS = {
    "sim_gaussian_30": (0.1, "qgraph, 6.3 s"),
    "sim_gaussian_50": (0.3, "qgraph, 30 s"),
    "sim_gaussian_100": (1, "none; BDgraph is 56 above after 1.1 s"),
    "sim_binary_10": (0.08, "BDgraph, 0.8 s"),
    "sim_binary_15": (0.5, "BDgraph, 7.8 s"),
    "sim_binary_20": (1.5, "BDgraph, 17 s"),
    "sim_mixed_10 homogeneous": (0.5, "none; gRim is 32 above after 8 s"),
    "sim_mixed_15 homogeneous": (2, "none; gRim is 49 above after 40 s"),
}


def cases(section: str) -> list[dict[str, Any]]:
    """Give the problems of one section of the reference file."""
    if not REFERENCE.is_dir():
        raise SystemExit("This benchmark needs the reference data in ../shared.")
    return json.loads((REFERENCE / "undirected/optima.json").read_text(encoding="utf-8"))[section]


def name_of(case: dict[str, Any]) -> str:
    """Name a problem, with its family if it is mixed."""
    return f"{case['problem']} {case['family'].partition('_')[2]}".strip()


def table_of(case: dict[str, Any]) -> pd.DataFrame:
    """Read a problem's table."""
    table = pd.read_csv(REFERENCE / "undirected/data" / f"{case['dataset']}.csv")
    return table[case["columns"] + [case["count_column"]] * bool(case["count_column"])]


def learn(case: dict[str, Any], table: pd.DataFrame, **options: Any) -> tuple[float, float]:
    """Give the BIC found and the CPU seconds, from DataFrame to result."""
    started, family = time.process_time(), case["family"].removeprefix("cg_")
    data = eg.Dataset(table, discrete=case["discrete"], counts=case["count_column"])
    result = eg.learn_undirected(data, score="bic", family=family, progress=False, **options)
    return result.score, time.process_time() - started


def main() -> None:
    """Print the table."""
    head(
        "problem",
        "peer that reaches it",
        "target",
        "reached in",
        "default stop",
        "BIC − best known",
    )
    for case in cases("peers"):
        if "best_known" not in case:
            continue
        table, best = table_of(case), case["best_known"]["bic"]
        learn(case, table, stop=eg.Stop(generations=3))
        stop = eg.Stop(target=best + 1e-3, cpu_seconds=10)
        races = [learn(case, table, stop=stop, seed=seed) for seed in SEEDS]
        reached = statistics.median(t if bic <= best + 1e-3 else math.inf for bic, t in races)
        runs = [learn(case, table, seed=seed) for seed in SEEDS]
        bic, seconds = map(statistics.median, zip(*runs, strict=True))
        target, peer = TARGETS.get(name_of(case), (5, ""))
        times = f"{target} s", f"{reached:.3f} s", f"{seconds:.2f} s"
        row(name_of(case), peer, *times, round(bic - best, 1) + 0.0)


if __name__ == "__main__":
    main()
