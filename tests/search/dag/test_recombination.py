import itertools

import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from evograph.numerics.masks import pack
from evograph.search.dag.recombination import fuse


def random_parents(size, density, rng):
    order = rng.permutation(size)
    return np.tril(rng.random((size, size)) < density, -1)[order][:, order]


def is_acyclic(own, donor, taken):
    mixed = np.where(np.asarray(taken)[:, None], donor, own)
    return nx.is_directed_acyclic_graph(nx.DiGraph(mixed))


@given(st.integers(1, 80), st.floats(0, 1), st.integers(0, 2**32))
def test_a_fusion_has_no_cycle_and_is_no_worse_than_either_dag(size, density, seed):
    rng = np.random.default_rng(seed)
    own, donor = (random_parents(size, density**3, rng) for _ in range(2))
    savings = rng.normal(size=size)
    taken = fuse(pack(own), pack(donor), savings)
    assert is_acyclic(own, donor, taken)
    assert savings[taken].sum() >= max(0, savings.sum()) - 1e-6


def test_two_orientations_of_a_tree_fuse_as_exhaustive_search_would():
    rng = np.random.default_rng(0)
    for seed in range(20):
        tree = nx.to_numpy_array(nx.random_labeled_tree(7, seed=seed), dtype=bool)
        own, donor = (tree & random_parents(7, 1, rng) for _ in range(2))
        savings = rng.normal(size=7)
        choices = map(np.array, itertools.product([False, True], repeat=7))
        most = max(savings[each].sum() for each in choices if is_acyclic(own, donor, each))
        assert np.isclose(savings[fuse(pack(own), pack(donor), savings)].sum(), most)


def test_a_long_cycle_is_broken_by_the_node_that_closes_it():
    own, donor = np.zeros((2, 4, 4), bool)
    own[1, 0] = donor[1, 0] = own[2, 1] = donor[0, 2] = True
    chosen = [fuse(pack(own), pack(donor), np.array([2, 0, -loss, 1.0])) for loss in (1, 3)]
    assert [np.flatnonzero(taken).tolist() for taken in chosen] == [[0, 2, 3], [3]]
