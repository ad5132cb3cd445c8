import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln

import evograph as eg
from evograph import BDeu
from evograph.models.simulation.dags import simulate_discrete
from tests.dag_cases import make_score, one_by_one, scanned, terms, with_counts


@st.composite
def tables(draw):
    """Dependent columns with few or very many levels, some with counts, and one parent set."""
    rng = np.random.default_rng(draw(st.integers(0, 1 << 30)))
    n = draw(st.sampled_from([5, 64, 300, 9000]))
    levels = draw(st.lists(st.sampled_from([2, 2, 3, 5, 64, 65, 200]), min_size=2, max_size=7))
    cause, noise = rng.integers(0, 1000, n), draw(st.sampled_from([0, 0.05, 0.7]))
    frame = pd.DataFrame(
        {
            f"v{i}": np.where(rng.random(n) < noise, rng.integers(0, r, n), cause // (i + 1) % r)
            for i, r in enumerate(levels)
        }
    )
    frame.iloc[0], frame.iloc[1] = 0, 1
    names = list(frame)
    frame["n"] = rng.integers(1, draw(st.sampled_from([2, 4, 10**6])), n)
    node, *others = draw(st.permutations(names))
    dataset = eg.Dataset(frame, discrete=names, counts="n")
    return frame, dataset, node, others[: draw(st.integers(0, len(others)))]


def counts_of(frame, names):
    return frame.groupby(names).n.sum().to_numpy() if names else np.array([frame.n.sum()])


@given(tables())
def test_the_likelihood_matches_a_group_by(case):
    frame, dataset, node, parents = case
    cells, groups = counts_of(frame, [*parents, node]), counts_of(frame, parents)
    fit, n_params = terms(make_score(dataset), node, parents)
    expected = 2 * (groups @ np.log(groups) - cells @ np.log(cells))
    assert fit == pytest.approx(expected, abs=1e-11 * dataset.n)
    assert n_params == (frame[node].nunique() - 1) * math.prod(frame[p].nunique() for p in parents)


@given(tables(), st.sampled_from([0.1, 1, 20]))
def test_bdeu_matches_a_group_by(case, sample_size):
    frame, dataset, node, parents = case

    def log_beta(names):
        prior = sample_size / math.prod(frame[name].nunique() for name in names)
        return (gammaln(prior + counts_of(frame, names)) - gammaln(prior)).sum()

    expected = 2 * (log_beta(parents) - log_beta([*parents, node]))
    fit = terms(make_score(dataset, BDeu(sample_size)), node, parents)[0]
    assert fit == pytest.approx(expected, abs=1e-11 * dataset.n)


@pytest.mark.parametrize("name", ["aic", "ebic", "bdeu"])
@given(tables())
def test_a_scan_matches_one_score_for_each_change(name, case):
    _, dataset, node, parents = case
    score = make_score(dataset, name)
    value, gains, losses = scanned(score, node, parents)
    expected_value, expected_gains, expected_losses = one_by_one(score, node, parents)
    slack = 1e-7 + 1e-11 * dataset.n + 1e-13 * value
    assert value == pytest.approx(expected_value, abs=slack)
    assert losses == pytest.approx(expected_losses, abs=slack)
    for other in gains.keys() | expected_gains.keys():
        assert gains.get(other, 0) == pytest.approx(expected_gains.get(other, 0), abs=slack)


def test_a_scan_spans_several_blocks_of_levels():
    dag = eg.random_dag(200, 3, seed=1)
    score = make_score(simulate_discrete(dag, 1000, seed=1))
    assert len(score.own_model.flags) == 3
    for node in dag.nodes[::20]:
        parents = dag.parents()[node][:1]
        assert scanned(score, node, parents)[1] == pytest.approx(
            one_by_one(score, node, parents)[1]
        )


def test_a_frequency_table_gives_the_result_of_its_rows():
    table, rows = with_counts(simulate_discrete(eg.random_dag(6), 300))
    counted, listed = eg.learn_dag(table), eg.learn_dag(rows)
    assert counted.graph == listed.graph
    assert counted.score == pytest.approx(listed.score, abs=1e-6)


def test_many_levels_cost_only_their_observed_cells():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 5000, (20_000, 4)), columns=[*"abcd"])
    model = eg.fit(eg.Dataset(frame, discrete=[*"abcd"]), eg.Graph(directed=["ad", "bd", "cd"]))
    assert model.n_params > 1e14
    assert model.nodes.loglik["d"] == pytest.approx(0)


def test_a_large_sample_gives_the_true_pattern():
    dag = eg.random_dag(12, 2, seed=4)
    assert eg.learn_dag(simulate_discrete(dag, 50_000, seed=4)).pattern == eg.to_pattern(dag)
