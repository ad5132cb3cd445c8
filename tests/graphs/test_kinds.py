"""Each kind's moves and classes, against networkx and against trying everything."""

import itertools
from dataclasses import replace

import networkx as nx
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import evograph as eg
from evograph.graphs.kinds import DAG, UNDIRECTED
from evograph.numerics.masks import unpack

SIZE = 5


def is_legal(masks, space):
    graph = nx.DiGraph(unpack(masks))
    if space.kind == DAG:
        return space.violation(masks) is None and nx.is_directed_acyclic_graph(graph)
    is_chordal = nx.is_chordal(graph.to_undirected())
    return space.violation(masks) is None and (is_chordal or not space.decomposable)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.sampled_from([DAG, UNDIRECTED]), st.booleans(), st.integers(0, 1 << 30))
def test_the_moves_are_just_those_that_stay_in_the_space(kind, is_narrow, seed):
    space, rng = eg.Space.unconstrained(range(SIZE), kind=kind), np.random.default_rng(seed)
    if is_narrow:
        space = replace(space, **{"max_parents": 2} if kind == DAG else {"decomposable": True})
        space = eg.Knowledge(required=[(0, 1)], forbidden=[(2, 3)]).constrain(space)
    pairs = itertools.permutations if kind == DAG else itertools.combinations
    masks = kind.sparsest(space)
    for _ in range(10):
        legal = [p for p in pairs(range(SIZE), 2) if is_legal(kind.moved(masks, *p), space)]
        assert legal == list(zip(*kind.moves(masks, space).nonzero(), strict=True))
        masks = kind.moved(masks, *rng.choice(legal).tolist())


def test_three_nodes_have_25_dags_in_11_classes():
    space, patterns = eg.Space.unconstrained("abc", kind=DAG), {}
    dags = {
        eg.Graph("abc", itertools.compress(itertools.combinations(order, 2), chosen))
        for order in itertools.permutations("abc")
        for chosen in itertools.product((0, 1), repeat=3)
    }
    for dag in dags:
        patterns.setdefault(DAG.class_key(space.encode(dag)), set()).add(DAG.pattern(dag, space))
    assert len(dags) == 25
    assert [len(shared) for shared in patterns.values()] == [1] * 11
