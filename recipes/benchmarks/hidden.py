"""Hidden common causes: wrong marks and time, bidirected edges, and real tables beside FCI."""

import contextlib
import io
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from causallearn.search.ConstraintBased.FCI import fci
from threadpoolctl import threadpool_limits

import evograph as eg
from evograph.graphs.orientation import ARROW, CIRCLE, NO_EDGE, TAIL
from evograph.graphs.pags import graph_of_marks
from recipes.benchmarks.markdown import head, row

SHARED = Path(__file__).resolve().parents[3] / "shared"
SHAPES = {10: (2, 3), 20: (4, 3), 50: (8, 4)}  # observed: hidden, degree
type Cases = Iterator[tuple[pd.DataFrame, eg.Graph]]


def _stored(size: int, n: int | None = None) -> Cases:
    """Yield the suite's models, with the stored correlations or else ``n`` fresh rows."""
    rng = np.random.default_rng(size)
    for case in json.loads((SHARED / "reference/latent/suite.json").read_text())["instances"]:
        if len(case["observed"]) != size:
            continue
        nodes = case["observed"] + case["hidden"]
        if n is None:
            noise = rng.standard_normal((case["n"], size))
            rows = np.linalg.qr(noise - noise.mean(axis=0))[0] * np.sqrt(case["n"])
            rows = rows @ np.linalg.cholesky(case["correlation"]).T
        else:
            weights = np.eye(len(nodes))
            for source, target, weight in case["dag"]:
                weights[nodes.index(source), nodes.index(target)] = -weight
            spreads = np.sqrt([case["noise_variance"][node] for node in nodes])
            rows = (rng.normal(0, spreads, (n, len(nodes))) @ np.linalg.inv(weights))[:, :size]
        dag = eg.Graph(nodes, [arc[:2] for arc in case["dag"]])
        yield pd.DataFrame(rows, columns=case["observed"]), eg.to_pag(dag, case["hidden"])


def _fresh(size: int, n: int, count: int, *, hides: bool = True) -> Cases:
    n_hidden, degree = SHAPES[size]
    for seed in range(count):
        yield eg.simulate_hidden(size, n_hidden * hides, n, degree=degree, seed=9000 + seed)[:2]


def _bidirected(graph: eg.Graph) -> set[frozenset[Any]]:
    return {frozenset((a, b)) for a, b, kind in graph.edge_list() if kind == "bidirected"}


def _measure(title: str, size: int, n: int, cases: Cases) -> None:
    figures = []
    for table, truth in cases:
        began = time.process_time()
        result = eg.learn_pag(table)
        graphs, seconds = (result.graph, result.mag), time.process_time() - began
        wrong = [eg.compare(g, truth).wrong_marks for g in (*graphs, eg.learn_dag(table).dag)]
        found, true = _bidirected(result.graph), _bidirected(truth)
        figures.append([*wrong, seconds, len(found & true), len(found), len(true), bool(found)])
    *means, seconds = np.mean(figures, axis=0)[:4]
    right, n_found, n_true, any_found = np.sum(figures, axis=0)[4:].astype(int)
    row(
        *(
            title,
            size,
            f"{n:,}",
            len(figures),
            *(f"{mean:.1f}" for mean in means),
            f"{seconds:.2f}",
        ),
        *(f"{right} / {n_found} / {n_true}", any_found),
    )


def _head() -> None:
    head(
        *("Tables", "Observed", "Rows", "Count", "`graph`", "`mag`", "Best DAG", "Seconds"),
        *("`<->` right / found / true", "Graphs with `<->`"),
    )


def suite() -> None:
    """Print the mean wrong marks on the stored correlations."""
    _head()
    for size in SHAPES:
        _measure("suite", size, 1000, _stored(size))


def fresh() -> None:
    """Do the same on new samples of the suite's models, and on new models."""
    _head()
    for size, count in ((10, 24), (20, 8), (50, 4)):
        _measure("new models", size, 1000, _fresh(size, 1000, count))
        _measure("new samples", size, 1000, _stored(size, 1000))


def long() -> None:
    """Do the same at 50,000 rows."""
    _head()
    for size, count in ((10, 24), (20, 8)):
        _measure("new samples", size, 50_000, _stored(size, 50_000))
        _measure("new models", size, 50_000, _fresh(size, 50_000, count))


def unconfounded() -> None:
    """Do the same where nothing is hidden."""
    _head()
    for size, n, count in ((10, 1000, 20), (20, 1000, 10), (10, 50_000, 10)):
        _measure("nothing hidden", size, n, _fresh(size, n, count, hides=False))


def _fci(table: pd.DataFrame) -> eg.Graph:
    """Run causal-learn's FCI with Fisher's z at 0.01, on the complete rows."""
    with contextlib.redirect_stdout(io.StringIO()):
        found = fci(table.dropna().to_numpy(float), alpha=0.01, show_progress=False)[0].graph
    marks = np.select([found == 2, found == 1, found == -1], [CIRCLE, ARROW, TAIL], NO_EDGE)
    # Its tails can close a cycle, which no graph may have. They are not counted here.
    return graph_of_marks(
        table.columns, list(table.columns), np.where(marks == TAIL, CIRCLE, marks)
    )


def tunnel() -> None:
    """Hide the light tunnel's three colours, and count the edges by what lies behind them."""
    folder, colours = SHARED / "reference" / "real", ["red", "green", "blue"]
    table = pd.read_csv(folder / "light_tunnel.csv")
    table = table[table.pop("environment") == "reference"]
    dag = eg.Graph(table.columns, pd.read_csv(folder / "light_tunnel_truth.csv").to_numpy())
    table, mag, pag = table.drop(columns=colours), eg.to_mag(dag, colours), eg.to_pag(dag, colours)
    head("Graph", "Edges", "True", "`<->`", "True `<->`", "Arrowheads", "At a true cause")
    ancestors = {node: {node} for node in dag.nodes}
    for _ in dag.nodes:
        for source, target in dag.directed:
            ancestors[target] |= ancestors[source]
    graphs = {"truth": pag, "`learn_pag`": eg.learn_pag(table).graph, "FCI": _fci(table)}
    for title, graph in graphs.items():
        heads = [(a, b) for (a, b), mark in graph.marks().items() if mark == "arrow"]
        row(
            *(title, graph.n_edges, len(graph.adjacencies() & mag.adjacencies())),
            *(len(_bidirected(graph)), len(_bidirected(graph) & _bidirected(mag))),
            *(len(heads), sum(b in ancestors[a] for a, b in heads)),
        )


def real() -> None:
    """Count the marks between a root, such as age, and another column.

    An arrowhead at a root denies that it is a cause, and only a hidden cause of the root could make
    that true. Unordered columns of three or more levels are left out.
    """
    folder, counts = SHARED / "yardstick" / "real", dict[tuple[str, str], Any]()
    for name, about in json.loads((folder / "roots.json").read_text()).items():
        table, roots = pd.read_csv(folder / f"{name}.csv"), set(about["roots"])
        texts = table.select_dtypes(exclude="number")
        table = table.drop(columns=texts.columns[texts.nunique() > 2])
        coded = table.assign(**{c: table[c].factorize()[0] for c in table if c in texts})
        if not roots & {*table} or len(table.columns) < 2:
            continue
        for title, graph in (("`learn_pag`", eg.learn_pag(table).graph), ("FCI", _fci(coded))):
            marks = graph.marks()
            ends = [(marks[b, a], marks[a, b]) for a, b in marks if a in roots and b not in roots]
            heads = [(near == "arrow", far == "arrow") for near, far in ends]
            kinds = (False, True), (True, False), (True, True), (False, False)
            key = "experiments" if about.get("experiment") else "observational", title
            counts[key] = counts.get(key, 0) + np.array([1, *map(heads.count, kinds)])
    head("Tables", "Method", "Count", "Out of a root", "Into a root", "`<->`", "`o-o`")
    for key, figures in counts.items():
        row(*key, *figures)


PARTS = {part.__name__: part for part in (suite, fresh, long, unconfounded, tunnel, real)}

if __name__ == "__main__":
    with threadpool_limits(1):
        for size in (1000, 50_000):  # so that nothing is loaded later
            print(eg.learn_pag(eg.simulate_hidden(8, 2, size).data), file=io.StringIO())
        for name in sys.argv[1:] or PARTS:
            PARTS[name]()
