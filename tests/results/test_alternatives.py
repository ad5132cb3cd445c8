from itertools import combinations, product

import pytest

import evograph as eg
from tests.result_cases import linear, survey


def every_dag(nodes):
    pairs = list(combinations(nodes, 2))
    for states in product(range(3), repeat=len(pairs)):
        arcs = [
            pair[:: (1, -1)[state - 1]] for pair, state in zip(pairs, states, strict=True) if state
        ]
        try:
            yield eg.Graph(nodes, arcs)
        except eg.EvographError:
            continue


def score_of(result, graph):
    return result.problem.score.evaluate(result.space.encode(graph))[0]


@pytest.mark.parametrize("frame", [*(linear(4, 80, seed=seed) for seed in range(4)), survey()])
def test_dags_match_the_enumeration_of_all_patterns(frame):
    result = eg.learn_dag(frame, score="bic")
    scores = {eg.to_pattern(dag): score_of(result, dag) for dag in every_dag(list(frame))}
    assert len(scores) == 185
    found = result.alternatives
    assert found["score"].tolist()[:5] == pytest.approx(sorted(scores.values())[1:6])
    assert [scores[graph] for graph in found["graph"]] == pytest.approx(found["score"].tolist())
    assert len({result.graph, *found["graph"]}) == 11
    assert found["difference"].tolist() == pytest.approx((found["score"] - result.score).tolist())


@pytest.mark.parametrize("frame", [linear(5, 80), survey()])
def test_undirected_graphs_match_the_enumeration(frame):
    result = eg.learn_undirected(frame, score="bic")
    pairs = list(combinations(frame, 2))
    graphs = (
        eg.Graph(frame, undirected=chosen, kind="undirected")
        for size in range(len(pairs) + 1)
        for chosen in combinations(pairs, size)
    )
    scores = sorted(score_of(result, graph) for graph in graphs)
    assert result.alternatives["score"].tolist() == pytest.approx(scores[1:11])


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_no_single_removal_is_missed_in_a_larger_graph(learn):
    result = learn(linear(70, 150, degree=3), stop=eg.Stop(generations=1))
    assert result.alternatives["difference"].min() <= result.edges["score_lost"].min() + 1e-6


def test_the_knowledge_holds_in_every_alternative():
    knowledge = eg.Knowledge(required=[("x1", "x2")], forbidden=[("x3", "x4")], max_parents=1)
    graphs = eg.learn_dag(linear(5, 60), knowledge=knowledge).alternatives["graph"]
    assert len(graphs) == 10
    for graph in graphs:
        assert ("x1", "x2") in graph.directed
        assert ("x3", "x4") not in graph.directed
        assert max(map(len, graph.parents().values())) == 1


def test_alternatives_to_a_decomposable_model_are_decomposable():
    frame = linear(7, degree=3)
    graphs = eg.learn_undirected(frame, decomposable=True).alternatives["graph"]
    assert len(graphs) == 10
    assert all(eg.fit(frame, graph).decomposable for graph in graphs)


def test_the_changes_are_in_words():
    changes = set(eg.learn_dag(survey()[["smoke", "cough", "tired"]]).alternatives["changes"])
    assert {"add smoke -- tired", "drop cough -- tired"} <= changes
    assert "make smoke -> cough; make tired -> cough" in changes
