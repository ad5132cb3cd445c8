import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import log_softmax

from evograph.families.regression.multinomial import (
    Design,
    deviance_at,
    sum_information,
    sum_scores,
)
from evograph.numerics.jit.compiled import lean_kernel


@lean_kernel
def _passes(design, m, size, effects, scores, matrix):
    deviance = deviance_at(design, 1, m, size, effects)
    sum_scores(design, m, design.chosen[:size], scores[0], scores[1])
    sum_information(design, m, size, matrix)
    return deviance


@given(st.integers(1, 5), st.integers(1, 9), st.integers(2, 1500), st.integers(0, 1 << 30))
def test_the_passes_match_numpy(m, size, n, seed):
    rng = np.random.default_rng(seed)
    levels, weights = np.eye(m + 1)[rng.integers(m + 1, size=n)], rng.integers(1, 6, n)
    regressors = np.vstack([np.ones(n), levels.T[1:], rng.normal(size=(8, n))])
    chosen = np.concatenate([[0], 1 + m + rng.permutation(8), [0, 0, 0]])
    effects = rng.normal(0, rng.choice([0.1, 3, 100]), (size, m))
    scores, matrix = np.zeros((2, (size + 4) * m)), np.zeros(2 * [(size + 4) * m])
    design = Design.build(regressors, weights.astype(float), m + 1, chosen)
    deviance = _passes(design, m, size, effects.ravel(), scores, matrix)

    x, count = regressors[chosen[:size]].T, size * m
    logs = log_softmax(np.pad(x @ effects, [(0, 0), (1, 0)]), axis=1)
    chances = np.exp(logs[:, 1:])
    spreads = chances[:, :, None] * (np.eye(m) - chances[:, None, :])
    information = np.einsum("r,ri,rj,rkl->ikjl", weights, x, x, spreads).reshape(count, count)
    gradient = (weights * x.T) @ (levels[:, 1:] - chances)
    assert deviance == pytest.approx(-2 * weights @ (levels * logs).sum(axis=1), 1e-11, 1e-8)
    np.testing.assert_allclose(scores[0, :count], gradient.ravel(), atol=1e-8)
    np.testing.assert_allclose(np.tril(matrix[:count, :count]), np.tril(information), atol=1e-8)
