"""Tables and graphs for the tests of undirected models."""

import numpy as np
import pandas as pd
from hypothesis import strategies as st

import evograph as eg
from tests.reference import REFERENCE

FAMILIES = ("gaussian", "discrete", "homogeneous", "heterogeneous")


def reference_data(case):
    counts = case["count_column"]
    frame = pd.read_csv(REFERENCE / "undirected" / "data" / f"{case['dataset']}.csv")
    columns = case["columns"] + ([counts] if counts else [])
    return eg.Dataset(frame[columns], discrete=case["discrete"], counts=counts)


def reference_family(case):
    return case["family"].removeprefix("cg_")


def tangled_table(family, size=5, n=400, seed=0):
    """Variables that all depend on each other. The discrete ones come first and are a, b, ..."""
    rng = np.random.default_rng(seed)
    latent = rng.normal(size=(n, size)) @ (np.eye(size) + 0.3 * rng.normal(size=(size, size)))
    frame = pd.DataFrame(latent * rng.uniform(1, 9, size) + 5, columns=list("abcdefghijkl"[:size]))
    n_discrete = {"gaussian": 0, "discrete": size}.get(family, (size + 1) // 2)
    for number, name in enumerate(frame.columns[:n_discrete]):
        levels = ["l0", "l1", "l2"] if number == 0 else ["l0", "l1"]
        frame[name] = pd.qcut(frame[name], len(levels), labels=levels).astype(str)
    return frame


@st.composite
def random_rows(draw, least=1, most=8):
    """A graph as one integer a node."""
    size = draw(st.integers(least, most))
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    upper = np.triu(rng.random((size, size)) < rng.uniform(0.2, 0.8), 1)
    return [sum(1 << int(node) for node in row.nonzero()[0]) for row in upper | upper.T]


def named_graph(rows, names):
    pairs = [(a, b) for a, row in enumerate(rows) for b in range(a) if row >> b & 1]
    return eg.Graph(names, undirected=[(names[a], names[b]) for a, b in pairs], kind="undirected")


def is_decomposable(graph, discrete):
    import networkx as nx

    marked = graph.to_networkx()
    marked.add_edges_from(("extra", node) for node in discrete)
    return nx.is_chordal(marked)
