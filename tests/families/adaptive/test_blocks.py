import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.families.adaptive.curves import Splines
from evograph.scores.dag.local import Changes
from evograph.scores.dag.score import terms_of
from evograph.scores.undirected.pseudo import _scan
from recipes.benchmarks import flaws, tables


@pytest.fixture(scope="module")
def categories():
    frame = flaws.table("categories", 3, p=7, n=400)[0]
    score = eg.dag_problem(frame).score
    assert score.equivalent
    assert score.statistics.n_lines.max() > 1
    return pd.DataFrame(frame), score


def test_a_fit_is_the_log_determinant_of_least_squares_residuals(categories):
    frame, score = categories
    names = score.source.names
    assert set(score.reading.scales.values()) == {"values", "levels"}
    blocks = [pd.get_dummies(frame[[name]], drop_first=True).to_numpy(float) for name in names]

    def spread(node, parents):
        given = np.hstack([np.ones((400, 1)), *(blocks[parent] for parent in parents)])
        left = blocks[node] - given @ np.linalg.lstsq(given, blocks[node])[0]
        return 400 * np.linalg.slogdet(left.T @ left)[1]

    for node, *parents in itertools.islice(itertools.permutations(range(7), 4), 0, None, 17):
        fits = [
            terms_of(score.model, node, np.array(s, np.int64))[0] for s in (sorted(parents), [])
        ]
        expected = spread(node, parents) - spread(node, [])
        assert fits[0] - fits[1] == pytest.approx(expected, abs=1e-3)


@given(node=st.integers(0, 6), members=st.sets(st.integers(0, 6), max_size=4))
def test_a_scan_agrees_with_scoring_each_change(categories, node, members):
    score, parents = categories[1], sorted(members - {node})

    def local(nodes):
        fit, n_params = terms_of(score.model, node, np.array(sorted(nodes), np.int64))
        return fit + score.penalties.parameter * n_params + score.penalties.edge * len(nodes)

    others, changes = {*range(7)} - {node, *parents}, Changes.allocate(7)
    changes.parents[: len(parents)] = parents
    mask = np.array([sum(1 << other for other in others)])
    own, found = _scan(score.model, score.penalties, node, len(parents), mask, changes)
    assert own == pytest.approx(local(parents))
    losses = [local({*parents} - {parent}) - own for parent in parents]
    assert changes.losses[: len(parents)] == pytest.approx(losses, abs=1e-3)
    gains = {other: gain for other in others if (gain := own - local([*parents, other])) > 0}
    listed = dict(zip(changes.additions[:found].tolist(), changes.gains[:found], strict=True))
    assert listed == pytest.approx(gains, abs=1e-3)


def test_levels_never_direct_an_edge(categories):
    score = categories[1]
    space = eg.Space.unconstrained(score.source.names, directed=True)
    for a, b in itertools.combinations(space.names, 2):
        forth, back = (space.encode(eg.Graph(directed=[edge])) for edge in ((a, b), (b, a)))
        assert score.evaluate(forth)[0] == pytest.approx(score.evaluate(back)[0], abs=1e-4)


def test_the_search_finds_the_exact_optimum_with_every_flaw():
    frame = tables.table("everything", 1, p=7)[0]
    assert eg.learn_dag(frame).score == pytest.approx(eg.learn_dag(frame, algorithm="exact").score)


@given(seed=st.integers(0, 99), n_values=st.sampled_from([3, 4, 50]))
def test_curves_are_orthonormal_beyond_the_line(seed, n_values):
    column = np.random.default_rng(seed).integers(n_values, size=(1, 300)).astype(float)
    column = (column - column.mean()) / column.std()
    features = np.vstack([np.ones(300), column, Splines.fit(column, 4)(column)[0]])
    expected = np.diag(np.arange(6) < n_values).astype(float)
    np.testing.assert_allclose(features @ features.T / 300, expected, atol=1e-4)
