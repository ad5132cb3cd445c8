"""Multinomial logistic regression by Newton's method, and quick tests of further regressors.

With ``m`` levels besides the first, unknown ``i * m + k`` is the effect of the ``i``-th chosen
regressor on the log odds of level ``k + 1``.
"""

import math
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.compiled import inline, subroutine
from evograph.scores.dag.elimination import (
    dot,
    eliminate,
    substitute_back,
    substitute_forward,
    summing,
)

__all__ = [
    "ESTIMATES",
    "RIGHT",
    "Workbench",
    "extend_equations",
    "fit_after_step",
    "fit_logistic",
    "guess_score_test",
    "wald_test",
]

RIGHT, ESTIMATES, _STEP, _TRIAL = range(4)
_CHUNK = 256
_MOST_STEPS = 100
_REACH = 4.0  # a longer step in one effect can round chances to 0 or 1, and never come back


class Workbench(NamedTuple):
    """The regressors, and room for one regression."""

    features: Floats
    """As in `Features`, over the rows that `lay_out` gives, and then those rows' weights."""
    gram: Floats
    """The regressors' covariances. The constant's row holds their means instead."""
    chosen: Ints
    """The regressors in hand, beginning with the constant."""
    matrix: Floats
    squares: Floats
    """Room for the equations of least squares, as ``matrix`` is for those of Newton's method."""
    spare: Floats
    vectors: Floats
    chances: Floats
    """Each row's probability of each level but the first, and then its weighted residuals."""
    chunk: Floats
    settled: float = 1e-4
    """Newton's method ends by taking a promised gain below this on trust."""

    @classmethod
    def allocate(cls, features: Floats, gram: Floats, levels: int, unknowns: int) -> "Workbench":
        """Make room for a response with so many levels, and for so many unknowns."""
        return cls(
            features=features,
            gram=gram,
            chosen=np.zeros(len(features), np.int64),
            matrix=np.empty((unknowns, unknowns)),
            squares=np.empty(gram.shape),
            spare=np.empty((2, unknowns, unknowns)),
            vectors=np.empty((4, unknowns)),
            chances=np.empty((2 * levels, features.shape[1])),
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
            observed, residuals = features[first + level][start:], bench.chances[m + level][start:]
            for row in range(length):
                chances[row] = odds[row] / totals[row]
            for row in range(length):
                residuals[row] = weights[row] * (observed[row] - chances[row])
    return -2 * loglik


@summing  # type: ignore[untyped-decorator]
def _four_products(
    bench: Workbench, spread: Floats, start: int, place: int, earlier: int
) -> tuple[float, float, float, float]:
    """Sum one regressor's weighted products with four others, which saves loading it again."""
    features, chosen = bench.features, bench.chosen
    own, a = features[chosen[place]][start:], features[chosen[earlier]][start:]
    b = features[chosen[min(earlier + 1, place)]][start:]
    c = features[chosen[min(earlier + 2, place)]][start:]
    d = features[chosen[min(earlier + 3, place)]][start:]
    with_a = with_b = with_c = with_d = 0.0
    for row in range(len(spread)):
        scaled = spread[row] * own[row]
        with_a, with_b = with_a + scaled * a[row], with_b + scaled * b[row]
        with_c, with_d = with_c + scaled * c[row], with_d + scaled * d[row]
    return with_a, with_b, with_c, with_d


@subroutine
def extend_equations(bench: Workbench, m: int, known: int, size: int) -> float:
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
        spread = bench.chunk[0][: len(weights)]
        for level in range(m):
            chances = bench.chances[level][start:]
            residuals = bench.chances[m + level][start : start + _CHUNK]
            for place in range(known, size):
                right[place * m + level] += dot(residuals, features[chosen[place]][start:])
            for rival in range(level + 1):
                others, same = bench.chances[rival][start:], 1.0 if rival == level else 0.0
                for row in range(len(weights)):
                    spread[row] = weights[row] * chances[row] * (same - others[row])
                for place in range(known, size):
                    for earlier in range(0, place + 1, 4):
                        sums = _four_products(bench, spread, start, place, earlier)
                        for step in range(min(4, place + 1 - earlier)):
                            column = (earlier + step) * m
                            matrix[place * m + level, column + rival] += sums[step]
                            matrix[place * m + rival, column + level] += sums[step] * (1 - same)
    return eliminate(matrix, right, known * m, size * m)


@subroutine
def guess_score_test(bench: Workbench, m: int, known: int, size: int) -> float:
    """Estimate what `extend_equations` would give, as if all rows had the same information.

    The factor of the chosen regressors' covariances must be in ``squares``.
    """
    scores, width, statistic = bench.vectors[_STEP], size - known, 0.0
    for level in range(m):
        for place in range(width):
            regressor = bench.features[bench.chosen[known + place]]
            scores[place * m + level] = dot(bench.chances[m + level], regressor)
        substitute_forward(bench.squares, known - 1, scores[level:], width, m)
    for place in range(width):
        statistic += substitute_forward(bench.matrix, 0, scores[place * m :], m, 1)
    return statistic


@subroutine
def wald_test(bench: Workbench, start: int, stop: int, n_unknowns: int) -> float:
    """Give the Wald statistic of some fitted effects, or 0 if aliased ones could replace them."""
    columns, covariance, effects = bench.spare[0], bench.spare[1], bench.vectors[_STEP]
    length = n_unknowns - start
    for unknown in range(start, n_unknowns):
        if bench.matrix[unknown, unknown] == 0:
            return 0.0
    for row in range(stop - start):
        for place in range(length):
            columns[row, place] = place == row
        substitute_forward(bench.matrix, start, columns[row], length, 1)
        effects[row] = bench.vectors[ESTIMATES, start + row]
        for earlier in range(row + 1):
            covariance[row, earlier] = dot(columns[row][:length], columns[earlier])
    return eliminate(covariance, effects, 0, stop - start)


@subroutine
def fit_after_step(
    bench: Workbench, first: int, m: int, known: int, size: int, share: float, keep: bool
) -> float:
    """Give the fit after a share of the step that `extend_equations` prepared."""
    estimates, step = bench.vectors[ESTIMATES], bench.vectors[_STEP]
    substitute_back(bench.matrix, bench.vectors[RIGHT], size * m, step)
    stretch = 1.0
    for unknown in range(size * m):
        estimates[unknown] = estimates[unknown] if unknown < known * m else 0.0
        stretch = max(stretch, abs(step[unknown]) / (_REACH + abs(estimates[unknown])))
    for unknown in range(size * m):
        bench.vectors[_TRIAL, unknown] = estimates[unknown] + share / stretch * step[unknown]
    return _evaluate(bench, first, m, size, bench.vectors[_TRIAL], keep)


@subroutine
def _start_from_discriminants(bench: Workbench, first: int, m: int, size: int) -> None:
    """Estimate the effects by linear discriminant analysis, which needs no pass over the rows."""
    gram, chosen, within, vectors = bench.gram, bench.chosen[1:], bench.matrix, bench.vectors
    shares, base_gaps, base_share = gram[0][first : first + m], vectors[_TRIAL], 1.0
    for share in shares:
        base_share -= share
    for row in range(size - 1):
        joint, base_gaps[row], vectors[RIGHT, row] = gram[chosen[row]], 0.0, 0.0
        for level in range(m):
            base_gaps[row] -= joint[first + level] / base_share
        for column in range(row + 1):
            between = base_share * base_gaps[row] * base_gaps[column]
            for level in range(m):
                between += (
                    joint[first + level] * gram[chosen[column], first + level] / shares[level]
                )
            within[row, column] = joint[chosen[column]] - 0.95 * between  # never singular
    eliminate(within, vectors[RIGHT], 0, size - 1)
    for level in range(m):
        gaps, slopes, stretch = vectors[RIGHT], vectors[_STEP], 1.0
        for row in range(size - 1):
            gaps[row] = gram[chosen[row], first + level] / shares[level] - base_gaps[row]
        substitute_forward(within, 0, gaps, size - 1, 1)
        substitute_back(within, gaps, size - 1, slopes)
        for row in range(size - 1):
            stretch = max(stretch, abs(slopes[row]) / _REACH)
        intercept = math.log(shares[level] / base_share)
        for row in range(size - 1):
            both_gaps = gram[chosen[row], first + level] / shares[level] + base_gaps[row]
            vectors[ESTIMATES, (row + 1) * m + level] = slopes[row] / stretch
            intercept -= slopes[row] / stretch * (gram[0, chosen[row]] + both_gaps / 2)
        vectors[ESTIMATES, level] = max(-3 * _REACH, min(intercept, 3 * _REACH))


@subroutine
def fit_logistic(bench: Workbench, first: int, m: int, size: int) -> float:
    """Give the least -2 log-likelihood, or its limit if the regressors separate the levels.

    The start follows from the regressors alone, so the answer does not depend on earlier fits.
    """
    _start_from_discriminants(bench, first, m, size)
    fit = _evaluate(bench, first, m, size, bench.vectors[ESTIMATES], True)
    longest = 1.0
    for _ in range(_MOST_STEPS):
        promised = extend_equations(bench, m, 0, size)
        if promised < bench.settled:
            return max(fit - promised, 0.0)
        share, trial = 2 * longest, np.inf
        while not trial < fit - promised * (share > 1) and share > 1e-6:
            share /= 2
            trial = fit_after_step(bench, first, m, size, size, share, True)
        if not trial < fit:  # rounding has the last word
            break
        # Skewed regressors and separation make every step fall short, so double the next.
        longest, fit = 2.0 if fit - trial > 1.15 * promised else 1.0, trial
        for unknown in range(size * m):
            bench.vectors[ESTIMATES, unknown] = bench.vectors[_TRIAL, unknown]
    return fit
