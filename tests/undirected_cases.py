"""Tables and graphs for the tests of undirected models."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
from hypothesis import strategies as st

import evograph as eg
from evograph.graphs.chordal import masks_of, triangulated
from evograph.numerics.masks import flipped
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
    marked = graph.to_networkx()
    marked.add_edges_from(("extra", node) for node in discrete)
    return nx.is_chordal(marked)


@st.composite
def constrained_problems(draw, size=6):
    """A problem with forbidden, required and confined pairs that some graph satisfies."""
    family, decomposable = draw(st.sampled_from(FAMILIES)), draw(st.booleans())
    problem = _free_problem(family, size)
    space, everything = problem.space, [2**size - 1 - 2**node for node in range(size)]
    witness = draw(random_rows(size, size))
    if decomposable:
        witness = triangulated(witness, everything, space.n_discrete)
    witness, *others = (
        masks_of(rows, size) for rows in [witness, *(draw(random_rows(size, size)) for _ in "abc")]
    )
    space = replace(
        space, allowed=witness | others[0], required=witness & others[1], decomposable=decomposable
    )
    return eg.Problem(problem.score, space).confined(witness | others[2])


@cache
def _free_problem(family, size):
    return eg.undirected_problem(tangled_table(family, size, n=600), score="bic", family=family)


def is_in_space(graph, space):
    allowed, required = (
        space.decode(masks).adjacencies() for masks in (space.allowed, space.required)
    )
    return required <= graph.adjacencies() <= allowed and (
        not space.decomposable or is_decomposable(graph, space.names[: space.n_discrete])
    )


def assert_in_space(graph, space):
    assert is_in_space(graph, space), graph


def all_graphs(space):
    """The masks of every graph in a space."""
    pairs = space.open_pairs.tolist()
    for size in range(len(pairs) + 1):
        for chosen in combinations(pairs, size):
            masks = flipped(space.required, chosen)
            if not space.decomposable or is_in_space(space.decode(masks), space):
                yield masks
