"""The default on flawed and real tables: ``python -m recipes.benchmarks.adaptive [part ...]``."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from threadpoolctl import threadpool_limits

import evograph as eg
from recipes.benchmarks import flaws, tables
from recipes.benchmarks.flop import run_flop
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.networks import REFERENCE, read_network, shuffled_sample

REAL = REFERENCE.parents[1] / "yardstick" / "real"


def marks(graph: eg.Graph, frame: pd.DataFrame) -> np.ndarray:
    """Give a graph as `tables.errors` reads it."""
    return graph.adjacency_matrix().loc[frame.columns, frame.columns].to_numpy(bool)


def timed(function: Callable[..., Any], *data: Any, **options: Any) -> tuple[Any, float]:
    """Give a call's value and CPU seconds."""
    started = time.process_time()
    return function(*data, **options), time.process_time() - started


def normal_scores(frame: pd.DataFrame) -> pd.DataFrame:
    """Give FLOP's input: normal scores with 0 for a missing cell, and text as codes."""
    numbers = frame.apply(lambda c: c if c.dtype.kind in "if" else pd.Series(c.factorize()[0]))
    return special.ndtri(numbers.rank() / (numbers.count() + 1)).fillna(0)


def _errors(source: Any, seeds: range) -> None:
    head("kind", "errors", "FLOP on normal scores", "CPU ms")
    sums = np.zeros(2)
    for kind in source.KINDS:
        figures = []
        for frame, truth in (source.table(kind, seed) for seed in seeds):
            dag, seconds = timed(lambda table: eg.learn_dag(table).dag, frame)
            graphs = dag, run_flop(normal_scores(frame))[0]
            figures.append([*(tables.errors(marks(g, frame), truth) for g in graphs), seconds])
        sums += (means := np.mean(figures, axis=0)[:2])
        row(kind, *(f"{mean:.2f}" for mean in means), f"{1000 * np.median(figures, axis=0)[2]:.0f}")
    row("sum", *(f"{total:.1f}" for total in sums), "")


def flawed() -> None:
    """Count the errors of the DAG on the nine kinds of table."""
    _errors(tables, range(20))


def further() -> None:
    """Count them on nine more."""
    _errors(flaws, range(10))


def undirected() -> None:
    """Count the edges that differ from the moral graph."""
    head("kind", "wrong edges", "times the clean table's")
    clean = 0.0
    for kind in tables.KINDS:
        wrong = []
        for frame, truth in (tables.table(kind, seed) for seed in range(10)):
            family = (truth | np.eye(len(truth), dtype=bool)).astype(int)
            found = marks(eg.learn_undirected(frame).graph, frame)
            wrong.append(np.triu(found != (family @ family.T > 0), 1).sum())
        clean = clean or float(np.mean(wrong))
        row(kind, f"{np.mean(wrong):.1f}", f"{np.mean(wrong) / clean:.2f}")


def networks() -> None:
    """Compare with the discrete family on the standard networks, 2,000 rows and three samples."""
    head("network", '`"discrete"`', "default, text", "default, codes", "read as tables")
    for name in ("asia", "sachs", "child", "insurance", "alarm", "hepar2", "win95pts"):
        network, figures = read_network(name), []
        for seed in range(3):
            text = shuffled_sample(network, 2000, seed).astype(str).map("s{}".format)
            codes = text.apply(lambda column: pd.factorize(column, sort=True)[0])
            results = eg.learn_dag(text, family="discrete"), eg.learn_dag(text), eg.learn_dag(codes)
            truth = eg.to_pattern(network.graph)
            distances = [eg.shd(eg.to_pattern(result.dag), truth) for result in results]
            figures.append([*distances, sum(r.reading.has_tables for r in results[1:]) / 2])
        *means, share = np.mean(figures, axis=0)
        row(name, *(f"{mean:.1f}" for mean in means), f"{share:.0%}")


def tunnel() -> None:
    """Count the errors on the light tunnel's reference rows."""
    frame = pd.read_csv(REFERENCE.parent / "real" / "light_tunnel.csv")
    frame = frame[frame.pop("environment") == "reference"]
    arcs = pd.read_csv(REFERENCE.parent / "real" / "light_tunnel_truth.csv").to_numpy()
    truth = marks(eg.Graph(frame.columns, arcs), frame)
    graphs = [eg.learn_dag(frame, seed=seed).dag for seed in range(3)]
    graphs += [eg.learn_dag(frame, family="gaussian").dag, run_flop(frame)[0]]
    head("default, seed 0", "seed 1", "seed 2", '`"gaussian"`', "FLOP")
    row(*(tables.errors(marks(graph, frame), truth) for graph in graphs))


def _measure(kind: str, p: int, n: int) -> tuple[float, float, float]:
    with threadpool_limits(1):
        for warm in ("gaussian", "everything"):
            eg.learn_dag(tables.table(warm, 99)[0])
        frame, truth = tables.table(kind, 0, p, n=n)
        dag, seconds = timed(lambda: eg.learn_dag(frame).dag)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    return seconds, memory, tables.errors(marks(dag, frame), truth)


def scale() -> None:
    """Time larger tables with every flaw, each in a process of its own."""
    head("variables", "rows", "CPU s", "peak GB", "errors")
    for p, n in ((100, 1000), (1000, 1000), (20, 1_000_000)):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            figures = pool.submit(_measure, "everything", p, n).result()
        row(f"{p:,}", f"{n:,}", *(f"{figure:.1f}" for figure in figures))


def clean() -> None:
    """Compare with the Gaussian family on clean tables."""
    head("variables", "rows", 'time against `"gaussian"`', "same DAG")
    for p, n, count in ((20, 500, 20), (100, 1000, 5), (500, 1000, 1), (20, 200_000, 3)):
        seconds, same = np.zeros(2), 0
        for seed in range(count):
            frame = tables.table("gaussian", seed, p, n=n)[0]
            pair = [timed(eg.learn_dag, frame, family=family) for family in (None, "gaussian")]
            seconds += [spent for _, spent in pair]
            same += pair[0][0].dag == pair[1][0].dag
        row(p, f"{n:,}", f"{seconds[0] / seconds[1]:.1f}", f"{same} of {count}")


def real() -> None:
    """Time the real tables, and list the five slowest."""
    seconds = {path.name: timed(eg.learn_dag, path)[1] for path in sorted(REAL.glob("*.csv"))}
    head("table", "CPU s")
    for name in sorted(seconds, key=seconds.__getitem__)[:-6:-1]:
        row(name, f"{seconds[name]:.2f}")
    row(f"median of {len(seconds)}", f"{np.median(list(seconds.values())):.2f}")


PARTS = (flawed, further, undirected, networks, tunnel, clean, real, scale)

if __name__ == "__main__":
    with threadpool_limits(1):
        for kind in ("gaussian", "everything", "likert"):  # so that nothing is loaded later
            eg.learn_dag(tables.table(kind, 99)[0])
        for part in PARTS:
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part()
