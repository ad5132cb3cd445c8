import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.graphs.error_rates import error_rates


def test_a_case_counted_by_the_definitions():
    truth = eg.Graph("abcdef", [("a", "c"), ("b", "c"), ("c", "d")], [("e", "f"), ("a", "e")])
    estimate = eg.Graph("abcdef", [("a", "c"), ("c", "b"), ("e", "f"), ("a", "f")], [("c", "d")])
    assert error_rates(estimate, truth) == (1 / 10, 1 / 5, 2 / 4, 2 / 3)


def test_each_rate_reaches_one_when_every_possible_error_is_made():
    truth = eg.Graph(directed=[("a", "c"), ("b", "c")], kind="pattern")
    opposite = eg.Graph(directed=[("c", "a"), ("c", "b"), ("a", "b")], kind="pattern")
    assert error_rates(opposite, truth) == (1, 0, 1, 1)
    assert error_rates(eg.Graph("abc"), truth) == (0, 1, 0, 0)


@given(st.integers(2, 10), st.integers(0, 999))
def test_rates_vanish_just_when_the_patterns_are_the_same(size, seed):
    truth, other = eg.random_dag(size, seed=seed), eg.random_dag(size, seed=seed + 1)
    assert not any(error_rates(eg.to_dag(eg.to_pattern(truth)).to_networkx(), truth))
    rates = error_rates(other, truth)
    assert all(0 <= rate <= 1 for rate in rates)
    assert any(rates) == (eg.to_pattern(other) != eg.to_pattern(truth))


def test_graphs_over_other_nodes_are_refused():
    with pytest.raises(eg.EvographError, match="'x' is not in the other graph"):
        error_rates(eg.Graph("ax"), eg.Graph("abc"))
