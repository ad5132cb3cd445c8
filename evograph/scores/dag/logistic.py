"""Multinomial logistic regression by Newton's method, and quick tests of further regressors.

With ``m`` levels besides the first, unknown ``i * m + k`` is the effect of the ``i``-th chosen
regressor on the log odds of level ``k + 1``.
"""

import math
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.compiled import inline, subroutine
from evograph.scores.dag.elimination import dot, eliminate, substitute_back, summing

__all__ = [
    "ESTIMATES",
    "RIGHT",
    "Workbench",
    "extend_equations",
    "fit_after_step",
    "fit_logistic",
]

RIGHT, ESTIMATES, _STEP, _TRIAL = range(4)
_CHUNK = 512
_MOST_STEPS = 100
_SETTLED = 1e-7


class Workbench(NamedTuple):
    """The regressors, and room for one regression."""

    features: Floats
    """As in `Features`, over the rows that `lay_out` gives, and then those rows' weights."""
    gram: Floats
    """The regressors' covariances. The constant's row holds their means instead."""
    chosen: Ints
    """The regressors in hand, beginning with the constant."""
    matrix: Floats
    vectors: Floats
    chances: Floats
    """Each row's probability of each level but the first, at the estimates."""
    chunk: Floats

    @classmethod
    def allocate(cls, features: Floats, gram: Floats, levels: int, unknowns: int) -> "Workbench":
        """Make room for a response with so many levels, and for so many unknowns."""
        return cls(
            features=features,
            gram=gram,
            chosen=np.zeros(len(features), np.int64),
            matrix=np.empty((unknowns, unknowns)),
            vectors=np.empty((4, unknowns)),
            chances=np.empty((levels, features.shape[1])),
            chunk=np.empty((levels + 2, _CHUNK)),
        )


@inline
def _exp(exponent: float) -> float:
    """Give exp of a number up to 0 to 13 digits, in a form that a loop can do four at a time."""
    x = max(exponent, -40.0) / 256
    tail = 1 / 720 + x * (1 / 5040 + x * (1 / 40320 + x * (1 / 362880)))
    power = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * tail)))))
    for _ in range(8):
        power *= power
    return power


@summing  # type: ignore[untyped-decorator]
def _log_product(factors: Floats, weights: Floats) -> float:
    """Sum the weighted logarithms over a word of rows, which have one weight or none."""
    product = 1.0
    for row in range(len(factors)):
        product *= factors[row] if weights[row] > 0 else 1.0
    return float(weights[0] * math.log(product))


@subroutine
def _evaluate(
    bench: Workbench, first: int, m: int, size: int, effects: Floats, keep: bool
) -> float:
    """Give -2 log-likelihood, where the response's indicators begin at ``first``."""
    features, chunk, loglik = bench.features, bench.chunk, 0.0
    for start in range(0, features.shape[1], _CHUNK):
        weights = features[-1][start : start + _CHUNK]
        peaks, totals, length = chunk[m], chunk[m + 1], len(weights)
        for row in range(length):
            peaks[row], totals[row] = 0.0, 0.0
        for level in range(m):
            odds, observed = chunk[level], features[first + level][start:]
            for row in range(length):
                odds[row] = 0.0
            for place in range(size):
                effect, regressor = (
                    effects[place * m + level],
                    features[bench.chosen[place]][start:],
                )
                for row in range(length):
                    odds[row] += effect * regressor[row]
            for row in range(length):
                peaks[row] = max(peaks[row], odds[row])
                totals[row] += odds[row] * observed[row]
        for row in range(length):
            totals[row] -= peaks[row]
        loglik += dot(weights, totals)
        for row in range(length):
            totals[row] = _exp(-peaks[row])
        for level in range(m):
            odds = chunk[level]
            for row in range(length):
                odds[row] = _exp(odds[row] - peaks[row])
                totals[row] += odds[row]
        for word in range(0, length, 64):
            loglik -= _log_product(totals[word : word + 64], weights[word:])
        for level in range(m if keep else 0):
            odds, chances = chunk[level], bench.chances[level][start:]
            for row in range(length):
                chances[row] = odds[row] / totals[row]
    return -2 * loglik


@subroutine
def extend_equations(bench: Workbench, first: int, m: int, known: int, size: int) -> float:
    """Extend the Newton equations from ``known`` regressors to ``size``; give their score test."""
    features, chosen, matrix, right = (
        bench.features,
        bench.chosen,
        bench.matrix,
        bench.vectors[RIGHT],
    )
    for unknown in range(known * m, size * m):
        right[unknown] = 0.0
        for other in range(size * m):
            matrix[unknown, other] = 0.0
    for start in range(0, features.shape[1], _CHUNK):
        weights = features[-1][start : start + _CHUNK]
        spread, scaled = bench.chunk[0][: len(weights)], bench.chunk[1][: len(weights)]
        for level in range(m):
            chances, observed = bench.chances[level][start:], features[first + level][start:]
            for row in range(len(weights)):
                scaled[row] = weights[row] * (observed[row] - chances[row])
            for place in range(known, size):
                right[place * m + level] += dot(scaled, features[chosen[place]][start:])
            for rival in range(level + 1):
                others, same = bench.chances[rival][start:], 1.0 if rival == level else 0.0
                for row in range(len(weights)):
                    spread[row] = weights[row] * chances[row] * (same - others[row])
                for place in range(known, size):
                    regressor = features[chosen[place]][start:]
                    for row in range(len(weights)):
                        scaled[row] = spread[row] * regressor[row]
                    for earlier in range(place + 1):
                        entry = dot(scaled, features[chosen[earlier]][start:])
                        matrix[place * m + level, earlier * m + rival] += entry
                        matrix[place * m + rival, earlier * m + level] += entry * (1 - same)
    return eliminate(matrix, right, known * m, size * m)


@subroutine
def fit_after_step(
    bench: Workbench, first: int, m: int, known: int, size: int, share: float, keep: bool
) -> float:
    """Give the fit after a share of the step that `extend_equations` prepared."""
    vectors = bench.vectors
    substitute_back(bench.matrix, vectors[RIGHT], size * m, vectors[_STEP])
    for unknown in range(size * m):
        estimate = vectors[ESTIMATES, unknown] if unknown < known * m else 0.0
        vectors[_TRIAL, unknown] = estimate + share * vectors[_STEP, unknown]
    return _evaluate(bench, first, m, size, vectors[_TRIAL], keep)


@subroutine
def fit_logistic(bench: Workbench, first: int, m: int, size: int) -> float:
    """Give the least -2 log-likelihood, or its limit if the regressors separate the levels.

    The start is always the same, so the answer does not depend on earlier fits.
    """
    estimates, base = bench.vectors[ESTIMATES], 1.0
    for level in range(m):
        base -= bench.gram[0, first + level]
    for unknown in range(size * m):
        estimates[unknown] = math.log(bench.gram[0, first + unknown] / base) if unknown < m else 0.0
    fit = _evaluate(bench, first, m, size, estimates, True)
    for _ in range(_MOST_STEPS):
        promised = extend_equations(bench, first, m, 0, size)
        if promised < _SETTLED:
            return fit - promised
        share, trial = 2.0, np.inf
        while not trial <= fit - 0.2 * share * promised and share > 1e-9:
            share /= 2
            trial = fit_after_step(bench, first, m, size, size, share, True)
        if not trial < fit:  # rounding has the last word
            break
        fit = trial
        for unknown in range(size * m):
            estimates[unknown] = bench.vectors[_TRIAL, unknown]
    return fit
