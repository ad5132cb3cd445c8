import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.results import frontier as module
from evograph.results.frontier import Frontier

FRAME = eg.example()
PROBLEM = eg.dag_problem(FRAME.iloc[:, :4], score="bic")
EMPTY = eg.EdgeStates.empty(PROBLEM.space)
points = st.lists(st.tuples(st.integers(0, 60), st.integers(0, 12)), min_size=1, max_size=20)


def frontier_of(pairs):
    frontier = Frontier(PROBLEM)
    for fit, complexity in pairs:
        frontier.offer(EMPTY, fit, complexity)
    return frontier


def test_it_holds_the_best_of_all_dags_at_each_size_and_under_each_penalty():
    frontier, dags = Frontier(PROBLEM), []
    for genes in product(range(3), repeat=6):
        individual = eg.EdgeStates(genes, PROBLEM.space)
        if individual.fault() is None:
            evaluation = eg.evaluate(individual, problem=PROBLEM)
            frontier.offer(individual, evaluation.fit, evaluation.complexity)
            dags.append((individual.to_graph(), evaluation.fit, evaluation.complexity))
    assert len(dags) == 543
    table = frontier.table()
    assert table["edges"].tolist() == [graph.n_edges for graph in frontier] == list(range(7))
    for row in table.itertuples():
        assert row.fit == pytest.approx(min(fit for g, fit, _ in dags if g.n_edges == row.edges))
        assert row.score == pytest.approx(eg.fit(FRAME.iloc[:, :4], frontier[row.Index]).bic)
    for penalty in (0.001, 0.1, 1, 20, 1000):
        best = min(dags, key=lambda dag: dag[1] + penalty * dag[2])[0]
        assert eg.to_pattern(frontier.best(penalty)) == eg.to_pattern(best)


@given(points, st.floats(0.01, 20), st.floats(1, 5))
def test_winners_are_the_models_that_are_best_somewhere_in_the_range(pairs, lowest, ratio):
    highest = lowest * ratio
    winners = frontier_of(pairs).winners(lowest, highest)
    for penalty in np.linspace(lowest, highest, 25):
        least = min(fit + penalty * complexity for fit, complexity in pairs)
        assert min(model.score(penalty) for model in winners) == pytest.approx(least)
    for fit, complexity, _ in winners:
        upper = [(f - fit) / (complexity - c) for f, c in pairs if c < complexity]
        lower = [(fit - f) / (c - complexity) for f, c in pairs if c > complexity]
        assert max([lowest, *lower]) <= min([highest, *upper])


@given(points, points)
def test_merging_is_the_same_as_seeing_everything(ours, theirs):
    first = frontier_of(ours)
    assert (first | frontier_of(theirs)).table().equals(frontier_of(ours + theirs).table())
    assert first.table().equals(frontier_of(ours).table())


@pytest.mark.parametrize(
    ("other", "aspect"),
    [
        (lambda: eg.dag_problem(FRAME.iloc[1:, :4], score="bic"), "data"),
        (lambda: eg.dag_problem(FRAME.iloc[:, :4], score="aic"), "score"),
        (lambda: eg.undirected_problem(FRAME.iloc[:, :4], score="bic"), "kind of graph"),
    ],
)
def test_searches_that_cannot_be_compared_do_not_merge(other, aspect):
    with pytest.raises(eg.EvographError, match=f"differ in their {aspect}"):
        Frontier(PROBLEM).merge(Frontier(other()))


def test_it_survives_json_and_still_merges():
    result = eg.learn_dag(FRAME, algorithm="elitist")
    data = json.loads(json.dumps(result.models.to_data(), allow_nan=False))
    loaded = Frontier.from_data(data, result.problem.space)
    assert loaded.table().equals(result.frontier)
    assert list(loaded) == list(result.models)
    stricter = eg.learn_dag(FRAME, penalty=2)
    assert (loaded | stricter.models).table(2)["score"].min() == pytest.approx(stricter.score)


def test_a_score_in_one_piece_has_no_penalty_to_vary():
    toolbox = eg.toolbox_for(PROBLEM, improve=False)
    toolbox.register("evaluate", lambda individual: (abs(sum(map(bool, individual)) - 2),))
    models = eg.Elitist().run(toolbox).models
    assert models.best().n_edges == 2
    assert (models.table()["score"] == abs(models.table()["edges"] - 2)).all()
    with pytest.raises(eg.EvographError, match="no complexity term"):
        models.best(penalty=2)


def test_endless_complexities_cost_only_dominated_models(monkeypatch):
    monkeypatch.setattr(module, "_CROWDED", 64)
    pairs = np.random.default_rng(0).random((2000, 2))
    frontier = frontier_of([*pairs.tolist(), (np.inf, 0), (np.nan, 0)])
    assert len(frontier) < 64
    for penalty in (0, 0.1, 1, 10):
        assert frontier.table(penalty)["score"].min() == pytest.approx((pairs @ [1, penalty]).min())
