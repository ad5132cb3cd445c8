import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import evograph as eg
from evograph.numerics.jit.compiled import lean_kernel
from evograph.numerics.masks import pack
from evograph.scores.dag.local import Changes, scan_changes


def least_squares_score(frame, node, parents, edge_price):
    design = np.column_stack([np.ones(len(frame)), frame[list(parents)]])
    residuals = frame[node] - design @ np.linalg.lstsq(design, frame[node])[0]
    fit = -2 * stats.norm.logpdf(residuals, scale=residuals.std(ddof=0)).sum()
    return fit + 2 * np.log(len(frame)) + edge_price * len(parents)


def scan(model, penalties, node, size, candidates, changes):
    return scan_changes(model, penalties, node, size, candidates, changes)


scan = lean_kernel(scan)


@given(st.integers(0, 10**6), st.sampled_from([5, 16, 19]), st.integers(0, 4))
def test_one_scan_agrees_with_a_regression_for_each_change(seed, size, n_parents):
    frame = 7 + 3 * eg.simulate_linear(eg.random_dag(size, 3, seed=seed), 80, seed=seed)
    score = eg.dag_problem(frame, score="bic").score
    frame = frame[list(score.dataset.names)].set_axis(range(size), axis=1)
    node, *parents = np.random.default_rng(seed).permutation(size)[: n_parents + 1].tolist()
    parents.sort()
    changes = Changes.allocate(size)
    changes.parents[:n_parents] = parents
    candidates = np.ones((size, size), bool)
    candidates[:, [node, *parents]] = False
    value, found = scan(score.model, score.penalties, node, n_parents, pack(candidates)[0], changes)

    def naive(members):
        return least_squares_score(frame, node, members, np.log(80))

    assert value == pytest.approx(naive(parents), abs=1e-8)
    gains = {u: value - naive([*parents, u]) for u in np.flatnonzero(candidates[0])}
    ranked = changes.additions[np.argsort(changes.gains[:found])].tolist()
    assert ranked == sorted((u for u in gains if gains[u] > 0), key=gains.get)
    losses = np.array([naive(set(parents) - {u}) - value for u in parents])
    assert (np.sign(losses) == np.sign(changes.losses[:n_parents])).all()
    assert (np.argsort(losses) == np.argsort(changes.losses[:n_parents])).all()


@pytest.mark.parametrize("name", ["bic", "aic", "ebic"])
def test_the_penalty_scales_the_whole_complexity(name):
    result = eg.learn_dag(eg.example(), score=name, penalty=1.5)
    model, cost = eg.fit(eg.example(), result.dag), result.problem.score.edge_cost
    complexity = model.n_params * (2 if name == "aic" else np.log(500)) + cost * result.dag.n_edges
    assert result.score == pytest.approx(-2 * model.loglik + 1.5 * complexity)
    assert (cost > 0) == (name == "ebic")


def test_an_edge_costs_more_where_the_graph_is_sparser():
    frames = [eg.simulate_linear(eg.random_dag(30, degree), 500) for degree in (0, 2, 8)]
    costs = [eg.dag_problem(frame).score.edge_cost for frame in frames]
    assert costs[0] > costs[1] + 2 > costs[2] + 4
