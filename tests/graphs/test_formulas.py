import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.graphs.formulas import from_formula, to_formula
from tests.undirected_cases import named_graph, random_rows


@given(random_rows(5, 5), st.lists(st.text("ab1+:,`*~ é", max_size=3), unique=True, min_size=5))
def test_any_names_survive_a_round_trip(rows, names):
    graph = named_graph(rows, names[:5])
    assert from_formula(to_formula(graph), graph.nodes) == graph


@pytest.mark.parametrize("text", ["cf,be,bd,ac", "~ c*f + b:e + bd + a : c", " cf, be,bd, ca,aa "])
def test_spellings_of_one_graph(text):
    graph = from_formula(text, "abcdef")
    assert graph == eg.Graph(undirected=["cf", "be", "bd", "ac"])
    assert to_formula(graph) == "ac,bd,be,cf"


def test_a_whole_name_wins_over_its_letters():
    assert from_formula("ab", ["a", "b", "ab"]).n_edges == 0


def test_numbers_and_spaced_names_need_no_backticks():
    assert from_formula("0:blood group", [0, "blood group"]).undirected == ((0, "blood group"),)


@pytest.mark.parametrize("text", ["", "a+", "a,,b", ":a", "`a", "`a`b"])
def test_broken_formulas_are_refused(text):
    with pytest.raises(eg.EvographError, match="Cannot read the formula"):
        from_formula(text, "ab")


def test_an_unknown_name_gets_a_suggestion():
    with pytest.raises(eg.EvographError, match="Did you mean 'smoke'"):
        from_formula("smok:phys", ["smoke", "phys"])


def test_arrows_have_no_formula():
    with pytest.raises(eg.EvographError, match="undirected"):
        to_formula(eg.Graph(directed=["ab"]))
