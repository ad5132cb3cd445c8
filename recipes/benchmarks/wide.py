"""Time and memory of every public feature, at three sizes, furthest from its yardstick first.

Run as ``python -m recipes.benchmarks.wide [PATTERN]``, where a regular expression picks rows by
name. A yardstick is a rough price of the work that a feature cannot avoid. It serves to rank the
rows, and is no target. The targets for small tables follow in a table of their own.
"""

import re
import secrets
import statistics
import sys
import tempfile
from functools import partial
from itertools import product
from pathlib import Path

import pyarrow as pa
from threadpoolctl import threadpool_limits

import evograph as eg
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.wide_features import FAMILIES, SEARCH, features, search
from recipes.benchmarks.wide_timing import Feature, Inputs, Timing, measure

SMALL_TARGETS = {"dag": 50, "undirected": 200}  # milliseconds
SMALL_DEGREES = (2, 4, 7)


def measured(feature: Feature, inputs: list[Inputs]) -> tuple[float, list[str]]:
    """Give a feature's largest ratio to the yardstick, and its cells."""
    in_process = not feature.name.startswith("command")
    feature.prepare(inputs[0])()  # compiles and imports
    timings = [measure(feature, x, trace=in_process and x is not inputs[0]) for x in inputs]
    needs = map(feature.yardstick.seconds, inputs)
    distance = max(timing.seconds / need for timing, need in zip(timings, needs, strict=True))
    _, usual, large = timings
    return distance, [
        feature.name,
        ", ".join(f"{x.p}×{x.n}" for x in inputs),
        *map(milliseconds, timings),
        f"{large.seconds / usual.seconds:.1f}",
        f"{usual.memory / 1e6:.1f}, {large.memory / 1e6:.1f}" if in_process else "",
        feature.yardstick.rule,
        f"{distance:.1f}",
    ]


def milliseconds(timing: Timing) -> str:
    """Write a time, as a lower bound if the call was abandoned."""
    digits = 0 if timing.seconds > 0.01 else 1 if timing.seconds > 0.001 else 3
    return f"{'' if timing.finished else '> '}{1000 * timing.seconds:,.{digits}f}"


def print_features(pattern: str, seed: int, folder: Path) -> None:
    """Print the features whose names match, and each to standard error as it is measured."""
    rows = []
    for feature in features():
        if re.search(pattern, feature.name):
            try:
                rows.append(
                    measured(feature, [Inputs(*size, seed, folder) for size in feature.sizes])
                )
            except eg.EvographError as error:
                rows.append((float("inf"), [feature.name, f"refused: {error}"]))
            print(*rows[-1][1], sep=" | ", file=sys.stderr)
    times = "small, ms", "usual, ms", "large, ms", "growth"
    head("feature", "variables×rows", *times, "usual and large, MB", "yardstick", "distance")
    for _, cells in sorted(rows, reverse=True):
        row(*cells)


def print_small_tables(pattern: str, seed: int, folder: Path) -> None:
    """Print each default family's time on nine tables of 10 variables and 1,000 rows a degree."""
    head("small table", *(f"degree {d}: median, slowest" for d in SMALL_DEGREES), "target, ms")
    for kind, place in product(SMALL_TARGETS, range(3)):
        family = FAMILIES[kind][place]
        feature = Feature(f"small {kind} {family}", (), SEARCH, partial(search, kind, family))
        if re.search(pattern, feature.name):
            cells = []
            for degree in SMALL_DEGREES:
                tables = (Inputs(10, 1000, seed + i, folder, degree) for i in range(10))
                _, *times = (1000 * measure(feature, x, trace=False).seconds for x in tables)
                cells.append(f"{statistics.median(times):.0f}, {max(times):.0f}")
            row(feature.name, *cells, SMALL_TARGETS[kind])


def main(pattern: str = "") -> None:
    """Print both tables, on fresh inputs."""
    seed = secrets.randbits(32)
    print(f"Seed {seed}.")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        print_features(pattern, seed, Path(folder))
        print_small_tables(pattern, seed, Path(folder))


if __name__ == "__main__":
    pa.set_cpu_count(1)
    main(*sys.argv[1:])
