import runpy

import numpy as np
import pandas as pd
import pytest

import evograph as eg

LEARNERS = [eg.learn_dag, eg.learn_undirected]


def test_ample_data_give_the_true_pattern():
    truth = eg.random_dag(40, 4, seed=3)
    assert eg.learn_dag(eg.simulate_linear(truth, 20_000)).graph == eg.to_pattern(truth)


@pytest.mark.parametrize("learn", LEARNERS)
def test_the_result_depends_on_neither_layout_nor_units(learn):
    # So few rows and generations that any change in the search's path would show.
    frame = eg.simulate_linear(eg.random_dag(30, 5), 60)
    rng = np.random.default_rng(0)
    other = frame * 10.0 ** rng.integers(-9, 10, 30)
    other = other.sample(frac=1, axis=1, random_state=1).sample(frac=1, random_state=1)
    options = {"score": "bic", "stop": eg.Stop(generations=2)}
    assert learn(frame, **options).graph == learn(other, **options).graph


@pytest.mark.parametrize("learn", LEARNERS)
def test_every_form_of_a_table_gives_the_same_score(learn, tmp_path):
    frame = eg.example()
    frame.to_csv(tmp_path / "farm.csv", index=False)
    forms = [frame.to_numpy(), tmp_path / "farm.csv", eg.Dataset.from_covariance(frame.cov(), 500)]
    assert [learn(form).score for form in forms] == pytest.approx([learn(frame).score] * 3)


@pytest.mark.parametrize("learn", LEARNERS)
def test_more_variables_than_rows(learn):
    assert learn(np.random.default_rng(0).normal(size=(30, 80))).graph.n_edges <= 3


def test_plain_bic_cannot_fit_exactly_where_rows_are_few():
    result = eg.learn_dag(np.random.default_rng(0).normal(size=(12, 20)), score="bic")
    assert np.isfinite(result.score)
    assert max(map(len, result.dag.parents().values())) <= 4


@pytest.mark.parametrize("learn", LEARNERS)
def test_one_column(learn):
    kind = "pattern" if learn is eg.learn_dag else "undirected"
    assert learn(eg.example()[["pests"]]).graph == eg.Graph(["pests"], kind=kind)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"score": "bix"}, "'ebic', 'bic', 'aic'"),
        ({"algorithm": "tabu"}, "'memetic', 'elitist'"),
        ({"genome": "triangle"}, "'ordering', 'edge-states'"),
        ({"family": "normal"}, "'gaussian'"),
        ({"penality": 2}, "Did you mean 'penalty'"),
        ({"penalty": -1}, "penalty must be"),
        ({"time_limit": float("nan")}, "time limit must be"),
        ({"seed": 0.5}, "seed must be"),
        ({"knowledge": {}}, r"eg\.Knowledge"),
    ],
)
def test_a_bad_option_is_explained(options, message):
    with pytest.raises(eg.EvographError, match=message):
        eg.learn_dag(eg.example(), **options)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("absent.csv", "absent.csv"),
        (pd.DataFrame(), "empty|no rows|no columns"),
        (eg.example().assign(pests=lambda t: t.pests.where(t.index != 3, np.inf)), "'pests'"),
        (eg.example().assign(water=lambda t: t.rainfall + t.irrigation), "'water'"),
    ],
)
def test_bad_data_are_explained(data, message):
    with pytest.raises(eg.EvographError, match=message):
        eg.learn_dag(data)


def test_the_hand_made_memetic_algorithm_finds_the_optimum():
    result = runpy.run_module("recipes.memetic")["result"]
    assert result.graph == eg.learn_dag(eg.example(), algorithm="exact").graph


def test_arrows_that_a_mixed_table_cannot_decide_are_left_open():
    table = eg.example().assign(shade=np.random.default_rng(0).choice(["no", "yes"], 500))
    graph = eg.learn_dag(table, family="mixed").graph
    assert len(graph.undirected) == 3
    assert not any("harvest" in edge for edge in graph.undirected)


@pytest.mark.parametrize(
    ("algorithm", "edges"), [(eg.Elitist(), 390), (eg.Islands(eg.Elitist()), 390), (eg.Semga(), 39)]
)
def test_only_the_papers_algorithm_starts_from_half_full_graphs(algorithm, edges):
    problem = eg.undirected_problem(eg.simulate_undirected(eg.random_graph(40), 100), score="bic")
    with eg.seeded(0):
        population = algorithm.default_toolbox(problem).population(10)
    assert sum(map(sum, population)) / 10 == pytest.approx(edges, rel=0.2)
