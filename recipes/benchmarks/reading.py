"""Time to read and check a table, from a file and from memory.

Run as ``python -m recipes.benchmarks.reading [ROWS]``.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv
from threadpoolctl import threadpool_limits

import evograph as eg
from recipes.benchmarks.markdown import head, row

LEVELS = ["LOW", "NORMAL", "HIGH"]


def cpu_seconds(work: Callable[[], object], repeats: int) -> float:
    """Give the median CPU time of several calls."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return statistics.median(times)


def long_tables(n_rows: int, rng: np.random.Generator) -> Iterator[tuple[str, pd.DataFrame]]:
    """Give one table of each sort of cell."""

    def measurements(size: int) -> dict[str, object]:
        return {f"x{j}": rng.normal(size=n_rows).round(4) for j in range(size)}

    def words(size: int) -> dict[str, object]:
        draws = (rng.integers(0, 3, n_rows) for _ in range(size))
        return {f"w{j}": pd.Categorical.from_codes(c, LEVELS) for j, c in enumerate(draws)}

    yield "20 measurements", pd.DataFrame(measurements(20))
    yield "37 of text", pd.DataFrame(words(37))
    yield "20 of integer codes", pd.DataFrame(rng.integers(0, 4, (n_rows, 20))).add_prefix("k")
    gaps = np.where(rng.random(n_rows) < 0.02, np.nan, rng.normal(size=n_rows).round(2))
    yield "10 mixed, 2% incomplete", pd.DataFrame(measurements(4) | words(5) | {"gaps": gaps})


def time_files(n_rows: int, rng: np.random.Generator) -> None:
    """Print the time for CSV files beside that of pandas, which only parses them."""
    head(f"CSV of {n_rows:,} rows", "`Dataset`", "`pandas.read_csv`", "ratio", "target")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "table.csv"
        for name, frame in long_tables(n_rows, rng):
            csv.write_csv(pa.Table.from_pandas(frame), file, csv.WriteOptions(quoting_style="none"))
            # In turns, so that a drift in the machine's speed falls on both alike.
            readers = partial(eg.Dataset, file), partial(pd.read_csv, file)
            turns = [[cpu_seconds(read, 1) for read in readers] for _ in range(5)]
            ours, theirs = np.median(turns, axis=0)
            row(name, f"{ours:.2f} s", f"{theirs:.2f} s", f"{ours / theirs:.2f}", 2)


def time_frames(n_rows: int, rng: np.random.Generator) -> None:
    """Print the time from a DataFrame to a `Dataset`."""
    head("DataFrame, columns × rows", "`Dataset`", "target")
    sizes = [(30, 100, "0.3 ms"), (100, 1000, "2 ms"), (500, 1000, "30 ms"), (5000, 1000, "none")]
    for size, length, target in sizes:
        frame = pd.DataFrame(rng.normal(size=(length, size))).add_prefix("x")
        seconds = cpu_seconds(partial(eg.Dataset, frame), 1 + 5000 // (size + 1))
        row(f"{size:,} × {length:,}, floats", f"{1000 * seconds:,.2f} ms", target)
    columns = {j: pd.Categorical.from_codes(rng.integers(0, 3, n_rows), LEVELS) for j in range(37)}
    for kind in ("category", "str"):
        seconds = cpu_seconds(partial(eg.Dataset, pd.DataFrame(columns).astype(kind)), 1)
        row(f"37 × {n_rows:,}, {kind}", f"{1000 * seconds:,.0f} ms", "none")


def main(n_rows: int = 1_000_000) -> None:
    """Print both tables."""
    rng = np.random.default_rng()
    pa.set_cpu_count(1)
    with threadpool_limits(1):
        time_files(n_rows, rng)
        time_frames(n_rows, rng)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
