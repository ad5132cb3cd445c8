import numpy as np
import pytest
from hypothesis import given, settings

import evograph as eg
from evograph.graphs.chordal import masks_of
from evograph.numerics.masks import flipped
from evograph.search.undirected.bounds import greatest_gains
from tests.undirected_cases import random_rows, tangled_table


@settings(max_examples=20)
@given(random_rows(7, 7))
def test_no_flip_gains_more_than_its_bound(rows):
    problem = eg.undirected_problem(tangled_table("gaussian", 7, n=40))
    score, masks = problem.score, masks_of(rows, 7)
    bounds = greatest_gains(score, masks)
    for a, b in problem.space.open_pairs.tolist():
        gain = score.evaluate(masks)[0] - score.evaluate(flipped(masks, [(a, b)]))[0]
        assert gain <= bounds[a, b]
        if not rows[a]:  # for a lone node, the regression is the new fit
            assert gain == pytest.approx(bounds[a, b], abs=0.01)


def test_other_families_have_none():
    score = eg.undirected_problem(tangled_table("homogeneous"), family="homogeneous").score
    assert greatest_gains(score, np.zeros((5, 1), np.int64)) is None


@pytest.mark.parametrize("algorithm", ["forward", "greedy"])
def test_a_wide_search_fits_a_few_graphs_a_step(algorithm):
    graph = eg.random_graph(40, 2)
    result = eg.learn_undirected(eg.simulate_undirected(graph, 4000), algorithm=algorithm)
    assert result.graph == graph
    assert result.evaluations < 10 * graph.n_edges
