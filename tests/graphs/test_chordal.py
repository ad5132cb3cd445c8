from itertools import combinations

import networkx as nx
from hypothesis import given, settings
from hypothesis import strategies as st

from evograph.graphs import chordal
from tests.undirected_cases import is_decomposable, named_graph, random_rows


def oracle(rows, n_discrete):
    return is_decomposable(named_graph(rows, range(len(rows))), range(n_discrete))


def flipped(rows, *pairs):
    rows = list(rows)
    for a, b in pairs:
        rows[a] ^= 1 << b
        rows[b] ^= 1 << a
    return rows


def test_sets_survive_masks_of_several_words():
    sets = [0, 1 << 63, 1 << 129 | 5, *range(127)]
    assert chordal.rows_of(chordal.masks_of(sets, 130)) == sets
    assert chordal.rows_of(chordal.masks_of([1 << 63] * 64, 64)) == [1 << 63] * 64
    assert chordal.members(sets[2]) == (0, 2, 129)


@settings(max_examples=200)
@given(random_rows(), st.integers(0, 8))
def test_decomposable_means_chordal_with_an_extra_node(rows, n_discrete):
    n_discrete = min(n_discrete, len(rows))
    assert chordal.is_decomposable(rows, n_discrete) == oracle(rows, n_discrete)


@settings(max_examples=100)
@given(random_rows(), st.integers(0, 8))
def test_flips_are_judged_as_the_whole_graph_would_be(rows, n_discrete):
    size, n_discrete = len(rows), min(n_discrete, len(rows))
    filled = chordal.triangulated(rows, [2**size - 1 - 2**a for a in range(size)], n_discrete)
    assert oracle(filled, n_discrete)
    assert all(not row & ~wider for row, wider in zip(rows, filled, strict=True))
    regions = {}
    for a, b in combinations(range(size), 2):
        expected = chordal.is_decomposable(flipped(filled, (a, b)), n_discrete)
        assert chordal.flip_keeps_decomposable(filled, n_discrete, a, b, regions) == expected
        assert chordal.flip_keeps_decomposable(filled, n_discrete, a, b) == expected
        assert chordal.flip_keeps_decomposable(filled, n_discrete, b, a) == expected


@settings(max_examples=100)
@given(random_rows(6, 6), random_rows(6, 6), st.integers(0, 6))
def test_a_triangulation_within_the_allowed_edges_is_found_if_one_exists(one, other, n_discrete):
    allowed = [a | b for a, b in zip(one, other, strict=True)]
    free = [(a, b) for a, b in combinations(range(6), 2) if (allowed[a] & ~one[a]) >> b & 1]
    subsets = (pairs for size in range(len(free) + 1) for pairs in combinations(free, size))
    exists = any(chordal.is_decomposable(flipped(one, *pairs), n_discrete) for pairs in subsets)
    filled = chordal.triangulated(one, allowed, n_discrete)
    assert (filled is not None) == exists
    assert not any(row & ~limit for row, limit in zip(filled or one, allowed, strict=True))


@given(random_rows())
def test_complete_sets_are_those_of_networkx(rows):
    graph = named_graph(rows, range(len(rows))).to_networkx()
    found = [chordal.members(nodes) for nodes, _ in chordal.complete_sets(rows, 2 ** len(rows) - 1)]
    assert sorted(found) == sorted(
        [(), *(tuple(sorted(c)) for c in nx.enumerate_all_cliques(graph))]
    )


@given(random_rows(most=12))
def test_junction_trees_have_running_intersections_and_hold_every_complete_set(rows):
    everything = 2 ** len(rows) - 1
    tree, seen = chordal.junction_tree(rows, everything), 0
    for clique, parent in zip(tree.cliques, tree.parents, strict=True):
        assert not clique & seen & ~tree.cliques[parent]
        seen |= clique
    for nodes, _ in chordal.complete_sets(rows, everything):
        assert not nodes & ~tree.cliques[tree.host(nodes)]
