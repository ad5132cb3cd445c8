"""Gaussian DAGs against FLOP: its score in a share of its time, recovery, and limits kept.

Run as ``python -m recipes.benchmarks.gaussian [PART ...] [--instances N]``. All parts take about
20 minutes, most of it FLOP's.
"""

import argparse
import json
import resource
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from threadpoolctl import threadpool_limits

import evograph as eg
from recipes.benchmarks.flop import run_flop
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.networks import REFERENCE

INSTANCES = 10
TIE = 0.01
Case = tuple[eg.Graph, pd.DataFrame]


class Setting(NamedTuple):
    """A kind of instance, and FLOP's effort on it."""

    variables: int
    degree: int
    rows: int
    penalty: float = 2.0
    restarts: int = 20
    shape: str = "uniform"

    def __str__(self) -> str:
        shape = "" if self.shape == "uniform" else f", {self.shape}"
        return f"{self.variables}, {self.degree}, {self.rows}, {self.penalty:g}{shape}"

    def cases(self, count: int = INSTANCES) -> Iterator[Case]:
        """Draw graphs and samples, from seeds that no tuning has used."""
        for instance in range(count):
            rng = np.random.default_rng([2027, self.variables, self.degree, self.rows, instance])
            dag = eg.random_dag(self.variables, self.degree, shape=self.shape, seed=rng)
            yield dag, eg.simulate_linear(dag, self.rows, seed=rng)


RACES = [
    Setting(30, 3, 100, restarts=100),
    Setting(50, 8, 1000),
    Setting(50, 8, 1000, shape="scale-free"),
    Setting(100, 8, 1000),
    Setting(100, 4, 200, penalty=1, restarts=50),
    Setting(25, 16, 1000, restarts=100),
    Setting(50, 16, 1000, restarts=30),
    Setting(100, 8, 1000, restarts=0),
    Setting(500, 4, 1000, restarts=0),
]


def flop(frame: pd.DataFrame, penalty: float, restarts: int) -> tuple[eg.Graph, float, float]:
    """Give FLOP's pattern, its BIC on our scale, and its CPU seconds."""
    pattern, seconds = run_flop(frame, penalty, restarts)
    problem = eg.dag_problem(frame, family="gaussian", score="bic", penalty=penalty)
    return pattern, problem.score.evaluate(problem.space.encode(eg.to_dag(pattern)))[0], seconds


def ours(frame: pd.DataFrame, penalty: float, seconds: float | None) -> tuple[float, float]:
    """Give our BIC and the CPU seconds from the DataFrame to the pattern."""
    stop = eg.Stop(cpu_seconds=seconds and 0.9 * seconds)  # the rest is for the pattern
    started = time.process_time()
    result = eg.learn_dag(frame, family="gaussian", score="bic", penalty=penalty, stop=stop)
    _ = result.graph
    return result.score, time.process_time() - started


def race(name: object, cases: list[Case], setting: Setting) -> None:
    """Print how we fare in the target's share of FLOP's time, and in a tenth."""
    rivals = [flop(frame, setting.penalty, setting.restarts)[1:] for _, frame in cases]
    for divisor in (50 if setting.restarts else 30, 10):
        gaps, shares = [], []
        for (_, frame), (bic, seconds) in zip(cases, rivals, strict=True):
            score, used = ours(frame, setting.penalty, seconds / divisor)
            gaps.append(score - bic)
            shares.append(used / seconds)
        wins, losses = sum(gap < -TIE for gap in gaps), sum(gap > TIE for gap in gaps)
        row(
            name,
            setting.restarts,
            f"{median(seconds for _, seconds in rivals):.2f} s",
            f"1/{divisor}",
            f"1/{1 / median(shares):.1f}",
            f"{round(median(gaps), 2) + 0:.2f}",
            f"{wins} / {len(gaps) - wins - losses} / {losses}",
        )


def race_head(first: str) -> None:
    """Begin a table of races."""
    outcome = "median BIC − FLOP's", "better / tied / worse"
    head(first, "FLOP's restarts", "FLOP's time", "share allowed", "share used", *outcome)


def races(instances: int = INSTANCES) -> None:
    """Race on random DAGs. The median gap must be at most 0.01."""
    race_head("variables, degree, rows, penalty")
    for setting in RACES:
        race(setting, list(setting.cases(instances)), setting)


def networks(instances: int = INSTANCES) -> None:
    """Race on samples of the four standard Gaussian networks."""
    race_head("network, 1000 rows, penalty 2")
    rng = np.random.default_rng(2027)
    for name in ("ecoli70", "magic-niab", "magic-irri", "arth150"):
        nodes = json.loads((REFERENCE / "networks" / f"{name}.json").read_text())["nodes"]
        dag = eg.Graph(directed=[(u, node["name"]) for node in nodes for u in node["parents"]])
        cases = []
        for _ in range(instances):
            columns: dict[str, np.ndarray] = {}
            for node in nodes:
                effects = zip(node["coefficients"], node["parents"], strict=True)
                noise = rng.normal(node["intercept"], node["sd"], 1000)
                columns[node["name"]] = noise + sum(weight * columns[u] for weight, u in effects)
            cases.append((dag, pd.DataFrame(columns).sample(frac=1, axis=1, random_state=rng)))
        race(name, cases, Setting(len(nodes), 0, 1000))


def curves(path: str = "docs/images/score-against-time.png") -> None:
    """Draw both programs' scores against time, as the mean gap to the best that either found."""
    figure = Figure(figsize=(10, 6), layout="constrained")
    settings = [RACES[index] for index in (0, 1, 3, 4, 5, 6)]
    for axes, setting in zip(figure.subplots(2, 3).flat, settings, strict=True):
        points = []
        for _, frame in setting.cases(4):
            efforts = sorted({0, 2, setting.restarts // 4, setting.restarts})
            theirs = [flop(frame, setting.penalty, restarts)[1:] for restarts in efforts]
            limits = [theirs[-1][1] / divisor for divisor in (1000, 100, 30, 10)]
            both = np.array([theirs, [ours(frame, setting.penalty, limit) for limit in limits]])
            points.append(both - [both[..., 0].min(), 0])
        for label, line in zip(("FLOP", "evograph"), np.mean(points, axis=0), strict=True):
            axes.plot(line[:, 1], line[:, 0], marker="o", label=label)
        axes.set_yscale("symlog", linthresh=1)
        axes.set(xscale="log", ylim=(-0.1, None), title=str(setting))
    figure.axes[0].legend()
    figure.suptitle("Variables, mean degree, rows, penalty")
    figure.supxlabel("CPU seconds")
    figure.supylabel("BIC above the best found")
    figure.savefig(Path(path), dpi=90)


def recovery() -> None:
    """Compare the SHD of all defaults with FLOP's at penalty 2 and 20 restarts."""
    head("variables, degree, rows", "instances", "FLOP", "evograph", "ratio", "target")
    plans = [(Setting(size, degree, 100), 200, 1.0) for size in (20, 30) for degree in (2, 3, 4)]
    for setting, count, target in [*plans, (Setting(100, 4, 200), 40, 0.7)]:
        errors = [
            (eg.shd(flop(frame, 2, 20)[0], dag), eg.shd(eg.learn_dag(frame).graph, dag))
            for dag, frame in setting.cases(count)
        ]
        theirs, own = map(mean, zip(*errors, strict=True))
        name = str(setting).rpartition(",")[0]
        row(name, count, f"{theirs:.1f}", f"{own:.1f}", f"{own / theirs:.2f}", target)


def limits() -> None:
    """Check default stopping, the overshoot of ``time_limit``, and memory in a long run."""
    head("what", "measured", "target")
    gaps, shares = [], []
    for _, frame in RACES[1].cases():
        (_, bic, seconds), (score, used) = flop(frame, 2, 20), ours(frame, 2, None)
        gaps.append(score - bic)
        shares.append(used / seconds)
    measured = f"{median(shares):.2f} of FLOP's time, BIC {median(gaps):+.2f}"
    row("default stopping, 50 variables of degree 8", measured, "under 0.5, at most +0.01")
    for setting, limit in ((RACES[0], 0.02), (RACES[3], 0.1), (RACES[6], 1), (RACES[8], 0.5)):
        late = []
        for _, frame in setting.cases(3):
            started = time.perf_counter()
            eg.learn_dag(frame, time_limit=limit)
            late.append(time.perf_counter() - started - limit)
        what = f"overshoot of {limit} s at {setting.variables} variables"
        row(what, f"{1000 * max(late):.1f} ms", f"{max(100 * limit, 20):.0f} ms")
    eg.learn_dag(next(Setting(500, 8, 1000).cases(1))[1], score="bic", time_limit=30)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    row("peak memory after 30 s at 500 variables", f"{peak:.0f} MB", "1 GB")


def seeds(count: int = 4) -> None:
    """Check that seeds agree on a dense real table, with default stopping."""
    frame = pd.read_csv(REFERENCE.parent / "undirected/data/wdbc.csv").select_dtypes("number")
    head("wdbc, score", "each seed's score above the best", "median time")
    for score in ("ebic", "bic"):
        found = [
            eg.learn_dag(frame, family="gaussian", score=score, seed=seed) for seed in range(count)
        ]
        least = min(result.score for result in found)
        gaps = ", ".join(f"{result.score - least:.1f}" for result in found)
        row(score, gaps, f"{median(result.seconds for result in found):.1f} s")


def large() -> None:
    """Race FLOP's first answer at 1,000 variables, and finish 5,000 with all defaults."""
    race_head("variables, degree, rows, penalty")
    setting = Setting(1000, 4, 1000, restarts=0)
    race(setting, list(setting.cases(3)), setting)
    head("variables, degree, rows", "time", "peak memory", "SHD", "true edges", "target")
    dag, frame = next(Setting(5000, 4, 1000).cases(1))
    started = time.process_time()
    pattern = eg.learn_dag(frame).graph
    seconds = time.process_time() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024**2
    outcome = f"{seconds:.0f} s", f"{peak:.1f} GB", eg.shd(pattern, dag), dag.n_edges
    row("5000, 4, 1000", *outcome, "600 s, 4 GB")


if __name__ == "__main__":
    sampled = {"races": races, "networks": networks}
    parts = {part.__name__: part for part in (limits, seeds, recovery, curves, large)} | sampled
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=parts, help="by default all")
    parser.add_argument("--instances", type=int, default=INSTANCES, help="in races and networks")
    options = parser.parse_args()
    with threadpool_limits(1):
        for size in (8, 80):  # load the kernels of both starting orders
            ours(eg.simulate_linear(eg.random_dag(size), 100), 1, None)
        for name in options.parts or parts:
            sampled[name](options.instances) if name in sampled else parts[name]()
