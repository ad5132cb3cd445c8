"""The passes over the rows that a multinomial logistic regression needs.

With ``m`` levels besides the first, unknown ``i * m + k`` is the effect of the ``i``-th chosen
regressor on the log odds of level ``k + 1``.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from evograph.families.discrete.cells import lay_out
from evograph.foundation.arrays import Floats, Ints
from evograph.numerics.jit.compiled import inline, subroutine
from evograph.numerics.jit.lanes import (
    LANES,
    QUARTER,
    filled,
    load,
    load_quarters,
    padded,
    product,
    quarter_sums,
    store,
)

__all__ = ["Design", "deviance_at", "sum_information", "sum_scores"]

_CHUNK = 256  # rows, so that the regressors in use stay in the processor's cache
_WORD = 64  # rows, to which `lay_out` gives one weight or none


class Design(NamedTuple):
    """The regressors, and what the latest `deviance_at` found in each row of the table."""

    columns: Floats
    """The regressors, and then the weights, room for one column, the chances and the residuals."""
    n_rows: int
    weights: int
    spare: int
    chances: int
    """Where the probabilities of the levels besides the first begin."""
    residuals: int
    chosen: Ints
    """The regressors in hand, beginning with the constant."""

    @classmethod
    def build(cls, regressors: Floats, weights: Floats, levels: int, chosen: Ints) -> Design:
        """Store regressors that lie along rows, with room for a response of so many levels."""
        rows, row_weights = lay_out(weights)
        size = len(regressors)
        # The spare lanes keep columns of a round length from competing for the same cache lines.
        columns = padded(size + 2 + 2 * levels, len(rows) + LANES)
        for column, regressor in zip(columns, regressors, strict=False):
            column[: len(rows)] = regressor[rows]
        columns[size, : len(rows)] = row_weights
        return cls(columns, len(rows), size, size + 1, size + 2, size + 2 + levels, chosen)


@inline
def _exp(exponents: Any) -> Any:
    """Give exp of lanes up to 0, to within 1e-12."""
    x = max(exponents, -40.0) * (1 / 128)
    power = 1.0 + x * (
        1.0 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720)))))
    )
    for _ in range(7):
        power *= power
    return power


@subroutine
def _add_products(
    columns: Floats,
    scale: int,
    pair: tuple[int, int],
    others: Ints,
    rows: tuple[int, int],
    sums: tuple[Floats, Floats],
    stride: int,
) -> None:
    """Add up the scaled products of two columns with others, which are taken in whole fours.

    Eight sums at once keep the processor multiplying rather than loading.
    """
    one, two = pair
    for place in range(0, len(others), 4):
        four = others[place], others[place + 1], others[place + 2], others[place + 3]
        with_one = with_two = filled(0.0)
        for row in range(rows[0], rows[1], QUARTER):
            scales = load_quarters(columns, (scale, scale, scale, scale), row)
            values = load_quarters(columns, four, row)
            with_one += load_quarters(columns, (one, one, one, one), row) * scales * values
            with_two += load_quarters(columns, (two, two, two, two), row) * scales * values
        totals = quarter_sums(with_one), quarter_sums(with_two)
        for step in range(4):
            sums[0][np.uint64((place + step) * stride)] += totals[0][step]
            sums[1][np.uint64((place + step) * stride)] += totals[1][step]


@subroutine
def sum_scores(design: Design, m: int, regressors: Ints, scores: Floats, spare: Floats) -> None:
    """Write the log-likelihood's gradient in the effects of some regressors.

    All three arrays need room for three more regressors.
    """
    for unknown in range(len(regressors) * m):
        scores[unknown] = 0.0
    for start in range(0, design.n_rows, 4 * _CHUNK):
        rows = start, min(start + 4 * _CHUNK, design.n_rows)
        for level in range(0, m, 2):
            pair = design.residuals + level, design.residuals + min(level + 1, m - 1)
            sums = scores[level:], scores[level + 1 :] if level + 1 < m else spare[0:]
            _add_products(design.columns, design.weights, pair, regressors, rows, sums, m)


@subroutine
def deviance_at(design: Design, response: int, m: int, size: int, effects: Floats) -> float:
    """Give -2 log-likelihood, where the response's indicators begin at ``response``.

    Each stage has its own short loop over a word, so that the processor can overlap the rows.
    """
    columns, chosen, chances, loglik = design.columns, design.chosen, design.chances, 0.0
    peaks, totals = design.residuals, design.spare  # the residuals are written last
    for word in range(0, design.n_rows, _WORD):
        own_odds, normalisers = filled(0.0), filled(1.0)
        for level in range(m):
            for row in range(word, word + _WORD, 2 * LANES):
                odds = more = filled(effects[level])
                for place in range(1, size):
                    effect, regressor = effects[np.uint64(place * m + level)], chosen[place]
                    odds += load(columns, regressor, row) * effect
                    more += load(columns, regressor, row + LANES) * effect
                store(columns, chances + level, row, odds)
                store(columns, chances + level, row + LANES, more)
        for row in range(word, word + _WORD, LANES):
            peak = observed = filled(0.0)
            for level in range(m):
                odds = load(columns, chances + level, row)
                peak = max(peak, odds)
                observed += odds * load(columns, response + level, row)
            own_odds += (observed - peak) * load(columns, design.weights, row)
            store(columns, peaks, row, peak)
        for row in range(word, word + _WORD, LANES):
            store(columns, totals, row, _exp(0.0 - load(columns, peaks, row)))
        for level in range(m):
            for row in range(word, word + _WORD, LANES):
                odds = _exp(load(columns, chances + level, row) - load(columns, peaks, row))
                store(columns, chances + level, row, odds)
                store(columns, totals, row, load(columns, totals, row) + odds)
        for row in range(word, word + _WORD, LANES):
            total = load(columns, totals, row)
            normalisers *= 1.0 + min(load(columns, design.weights, row), 1.0) * (total - 1.0)
            share = 1.0 / total
            for level in range(m):
                chance = load(columns, chances + level, row) * share
                store(columns, chances + level, row, chance)
                residual = load(columns, response + level, row) - chance
                store(columns, design.residuals + level, row, residual)
        a, b, c, d = quarter_sums(own_odds)
        loglik += a + b + c + d - columns[design.weights, word] * math.log(product(normalisers))
    return -2 * loglik


@subroutine
def sum_information(design: Design, m: int, size: int, matrix: Floats) -> None:
    """Write the information's lower triangle. The matrix needs room for four more regressors."""
    columns, chosen, spread, chances = design.columns, design.chosen, design.spare, design.chances
    for unknown in range(size * m):
        for other in range(size * m):
            matrix[unknown, other] = 0.0
    for start in range(0, design.n_rows, _CHUNK):
        rows = start, min(start + _CHUNK, design.n_rows)
        for level in range(m):
            for rival in range(level + 1):
                same = 1.0 if rival == level else 0.0
                for row in range(rows[0], rows[1], LANES):
                    own = load(columns, design.weights, row) * load(columns, chances + level, row)
                    store(columns, spread, row, own * (same - load(columns, chances + rival, row)))
                for place in range(size - 1, -1, -2):
                    # An odd one out is paired with a row of the matrix that is not in use.
                    before = place - 1 if place else size
                    pair = chosen[place], chosen[before]
                    sums = matrix[place * m + level][rival:], matrix[before * m + level][rival:]
                    _add_products(columns, spread, pair, chosen[: place + 1], rows, sums, m)
    for place in range(size):  # each block of two regressors is symmetric
        for earlier in range(place):
            block = matrix[place * m :, earlier * m :]
            for level in range(m):
                for rival in range(level):
                    block[rival, level] = block[level, rival]
