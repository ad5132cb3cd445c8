"""The arrows that the default draws: on simulated tables, real tables and cause-effect pairs."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import evograph as eg
from recipes.benchmarks import tables
from recipes.benchmarks.markdown import head, row

SHARED = Path(__file__).resolve().parents[3] / "shared"


def simulated(seeds: int = 20) -> None:
    """Print the share of drawn arrows that are right, and of true edges drawn rightly."""
    head("Kind", "Arrows right", "True edges drawn rightly", "Arrows right in `dag`")
    totals = np.zeros(5)
    for kind in tables.KINDS:
        counts = np.zeros(5)
        for seed in range(seeds):
            frame, truth = tables.table(kind, seed)
            result = eg.learn_dag(frame)
            drawn, guessed = (
                tables.arrows(graph.adjacency_matrix().to_numpy(bool), truth)
                for graph in (result.graph, result.dag)
            )
            counts += [*drawn, *guessed, truth.sum()]
        _shares(kind, counts)
        totals += counts
    _shares("all", totals)


def _shares(title: str, counts: np.ndarray) -> None:
    right, drawn, guessed_right, guessed, true = counts
    row(title, f"{right / drawn:.1%}", f"{right / true:.1%}", f"{guessed_right / guessed:.1%}")


def real() -> None:
    """Count the arrows out of and into columns that no other kind can cause, such as age."""
    folder = SHARED / "yardstick" / "real"
    counts: dict[tuple[str, str], np.ndarray] = {}
    for name, about in json.loads((folder / "roots.json").read_text()).items():
        result, roots = eg.learn_dag(folder / f"{name}.csv"), set(about["roots"])
        for title, graph in (("graph", result.graph), ("dag", result.dag)):
            ends = [(a in roots, b in roots, kind) for a, b, kind in graph.edge_list()]
            marks = [2 if kind == "undirected" else int(b) for a, b, kind in ends if a != b]
            key = "experiments" if about.get("experiment") else "observational", title
            counts[key] = counts.get(key, 0) + np.bincount(marks, minlength=3)
    head("Tables", "Graph", "Possible", "Impossible", "Undirected")
    for (group, title), figures in counts.items():
        row(group, f"`result.{title}`", *figures)


def pairs() -> None:
    """Print how many of the Tübingen pairs get an arrow, and how many of those are right."""
    folder = SHARED / "reference" / "real"
    truth = pd.read_csv(folder / "tuebingen_truth.csv", index_col="pair")
    frames = pd.read_csv(folder / "tuebingen_pairs.csv").groupby("pair")[["x", "y"]]
    head("Family", "Pairs", "Arrows", "Right", "Right, by the pairs' weights")
    for family in ("adaptive", "additive"):
        graphs = {pair: eg.learn_dag(frame, family=family).graph for pair, frame in frames}
        causes = pd.Series({pair: g.directed[0][0] for pair, g in graphs.items() if g.directed})
        drawn = truth.loc[causes.index]
        right = drawn["cause"] == causes
        weighted = np.average(right, weights=drawn["weight"])
        row(family, len(graphs), len(drawn), f"{right.mean():.0%}", f"{weighted:.0%}")


PARTS = {part.__name__: part for part in (simulated, real, pairs)}

if __name__ == "__main__":
    for name in sys.argv[1:] or PARTS:
        PARTS[name]()
