"""A logistic regression for each discrete node, and tests that spare most fits in a search.

A fit starts from the fit without the parent that is least related to the node. That is a good
start and seldom new, and as it follows from the set alone, no answer depends on earlier ones.
"""

import math
from typing import NamedTuple

import numpy as np

from evograph.families.regression.linear import Regressors, choose, extend_factor
from evograph.families.regression.multinomial import (
    Design,
    deviance_at,
    sum_information,
    sum_scores,
)
from evograph.families.regression.newton import Solver, fit_logistic, start_from
from evograph.foundation.arrays import Floats, Ints
from evograph.numerics import bits
from evograph.numerics.cholesky import (
    factorise,
    substitute_back,
    substitute_forward,
    wald_test,
)
from evograph.numerics.jit.algebra import add_scaled
from evograph.numerics.jit.compiled import inline, subroutine
from evograph.numerics.records import MISSING, Records, add_record, find_record
from evograph.scores.dag.local import Changes, parent_set_key
from evograph.scores.score import Penalties

__all__ = ["MOST_UNKNOWNS", "LogisticModel"]

MOST_UNKNOWNS = 2048
_LONGEST_START = 12  # parents; a larger set starts from that many, to spare the fits between
_IN_DOUBT = math.inf
_TWIN_DOUBT = 0.5  # of the price


class _Doubts(NamedTuple):
    """The multiples of a change's price between which a test cannot tell whether it pays."""

    score: tuple[float, float]
    step: float
    """The lower one. A step whose gain exceeds the price is a proof."""
    wald: tuple[float, float]


_REGULAR = _Doubts(score=(0.6, 1.6), step=0.9, wald=(0.7, 1.5))
_IRREGULAR = _Doubts(score=(0.2, math.inf), step=0.6, wald=(0.0, 1.5))
"""For rare levels, outliers and near-separation, where a few rows hold the information."""


class LogisticModel(NamedTuple):
    """The regressors by row and as moments, and the fits and tests made so far."""

    regressors: Regressors
    design: Design
    solver: Solver
    n: float
    ranks: Ints
    """By node and parent, the parent's place when the most closely related come first."""
    rarities: Floats
    """By variable, its largest squared standard score over the root of the number of observations.
    Where the product of two is over 1, rare levels or outliers can mislead a score test."""
    twins: Ints
    """By variable, the block that holds it with clipped tails, or 0. Far cells inflate a variance
    so much that a score test misses an effect among the other rows, which the twin's test sees."""
    ranked: Ints
    """The parents in hand, strongest first."""
    everything: Ints
    """The numbers of all regressors."""
    scores: Floats
    spare: Floats
    fits: Records
    """A fit, the Wald statistics of the ranked parents, and the effects."""
    tests: Records
    """For each variable, `_score_test`, its step's gain and its twin's test: NaN until needed."""
    latest: Ints
    """The key of the fit whose residuals the design holds."""

    @classmethod
    def build(
        cls, regressors: Regressors, values: Floats, weights: Floats, levels: int, twins: Ints
    ) -> LogisticModel:
        """Prepare for regressors with these values, and nodes of up to so many levels."""
        means, covariance = regressors.means[1:], regressors.covariance[1:, 1 : len(values)]
        blocks, variances, n = regressors.firsts[:-1] - 1, covariance.diagonal(), weights.sum()
        variances = np.where(variances > 0, variances, np.inf)  # some rows may lack a level
        squares = covariance**2 / np.outer(variances, variances)
        strengths = np.add.reduceat(np.add.reduceat(squares, blocks), blocks, axis=1)
        extremes = np.maximum(values[1:].max(axis=1) - means, means - values[1:].min(axis=1))
        unknowns = max(len(values), min(len(values) * (levels - 1), MOST_UNKNOWNS))
        size, slots = len(blocks), 1 << min((len(blocks) ** 2 << 7).bit_length(), 16)
        return cls(
            regressors=regressors,
            design=Design.build(values, weights, levels, regressors.chosen),
            solver=Solver.allocate(unknowns, levels),
            n=float(n),
            ranks=np.argsort(np.argsort(-strengths, kind="stable")),
            rarities=np.maximum.reduceat(extremes**2 / variances, blocks) / math.sqrt(n),
            twins=twins,
            ranked=np.empty(size, np.int64),
            everything=np.pad(np.arange(len(values)), (0, 3))[:-3],  # read in fours
            scores=np.zeros((2, (len(values) + 4) * levels)),
            spare=np.empty((2, unknowns, unknowns)),
            fits=Records.allocate(min(unknowns * size << 10, 1 << 21), slots),
            tests=Records.allocate(min(size * size << 10, 1 << 21), slots),
            latest=np.zeros(1, np.int64),
        )

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        record, n_unknowns = _fit(self, node, parents)
        return np.inf if record == MISSING else self.fits.numbers[record], float(n_unknowns)

    def scan_changes(
        self, penalties: Penalties, node: int, size: int, candidates: Ints, changes: Changes
    ) -> tuple[float, int]:
        """Rate each change by tests at the present fit, and by a fit of its own where in doubt."""
        parents = changes.parents[:size]
        record, n_unknowns = _fit(self, node, parents)
        if record == MISSING:
            return np.inf, 0
        fitted = self.fits.numbers[record:]  # which the fits of changed sets may overwrite
        for rank in range(size):
            for place in range(size):
                if parents[place] == self.ranked[rank]:
                    changes.losses[place] = fitted[1 + rank]  # the Wald statistic
        doubts = _IRREGULAR if _nearly_separates(self, fitted, size, n_unknowns) else _REGULAR
        n_hopeful = _test_additions(
            self, penalties, node, size, fitted, doubts, candidates, changes
        )
        fit, found = fitted[0], 0
        for place in range(size):
            loss, price = changes.losses[place], _price(self, penalties, node, parents[place])
            if loss == 0 or doubts.wald[0] * price <= loss <= doubts.wald[1] * price:
                loss = _fit_toggled(self, node, parents, parents[place], changes.trial) - fit
            changes.losses[place] = loss - price
        for place in range(n_hopeful):
            other, gain = changes.additions[place], changes.gains[place]
            if gain == _IN_DOUBT:
                gain = fit - _fit_toggled(self, node, parents, other, changes.trial)
                gain -= _price(self, penalties, node, other)
            changes.additions[found], changes.gains[found] = other, gain
            found += gain > 0
        return fit + penalties.parameter * n_unknowns + penalties.edge * size, found


@inline
def _width(model: LogisticModel, variable: int) -> int:
    return int(model.regressors.firsts[variable + 1] - model.regressors.firsts[variable])


@inline
def _price(model: LogisticModel, penalties: Penalties, node: int, parent: int) -> float:
    return penalties.parameter * _width(model, node) * _width(model, parent) + penalties.edge


@inline
def _nearly_separates(
    model: LogisticModel, fitted: Floats, n_parents: int, n_unknowns: int
) -> bool:
    """Tell whether a fit leaves most rows in little doubt, or has a very large effect."""
    largest = 0.0
    for unknown in range(n_unknowns):
        largest = max(largest, abs(fitted[1 + n_parents + unknown]))
    return bool(fitted[0] < 0.7 * model.n or largest > 5)


@subroutine
def _rank(model: LogisticModel, node: int, parents: Ints) -> int:
    """Rank the parents and choose their regressors, of which the number is returned."""
    ranked, ranks, size = model.ranked, model.ranks[node], 1
    for count in range(len(parents)):
        place = count
        while place and ranks[ranked[place - 1]] > ranks[parents[count]]:
            ranked[place] = ranked[place - 1]
            place -= 1
        ranked[place] = parents[count]
    for parent in ranked[: len(parents)]:
        size = choose(model.regressors, parent, size)
    return size


@inline
def _count_regressors(model: LogisticModel, n_ranked: int) -> int:
    size = 1
    for parent in model.ranked[:n_ranked]:
        size += _width(model, parent)
    return size


@subroutine
def _fit(model: LogisticModel, node: int, parents: Ints) -> tuple[int, int]:
    """Give the record of a fit (MISSING if it is too large), and its number of unknowns."""
    m, ranked, numbers = _width(model, node), model.ranked, model.fits.numbers
    solver, response = model.solver, model.regressors.firsts[node]
    n_unknowns = m * _rank(model, node, parents)
    if n_unknowns > MOST_UNKNOWNS:
        return MISSING, n_unknowns
    count, record = len(parents), find_record(model.fits, parent_set_key(node, parents))
    while record == MISSING and count >= 0:
        count = min(count - 1, _LONGEST_START)
        if count >= 0:
            record = find_record(model.fits, parent_set_key(node, ranked[:count]))
    while count < len(parents):  # from the longest run of ranked parents that is known
        known = 0 if record == MISSING else m * _count_regressors(model, count)
        start_from(solver, numbers[record + 1 + count :], known, n_unknowns)
        count = count + 1 if count < _LONGEST_START else len(parents)
        size, key = _count_regressors(model, count), parent_set_key(node, ranked[:count])
        record, model.latest[0] = add_record(model.fits, key, 1 + count + size * m), key
        numbers[record], start = fit_logistic(model.design, solver, response, m, size), m
        for rank in range(count):
            stop = start + m * _width(model, ranked[rank])
            wald = wald_test(solver.factor, solver.effects, start, stop, size * m, model.spare)
            numbers[record + 1 + rank], start = wald, stop
        for unknown in range(size * m):
            numbers[record + 1 + count + unknown] = solver.effects[unknown]
    return record, n_unknowns


@subroutine
def _fit_toggled(model: LogisticModel, node: int, parents: Ints, other: int, room: Ints) -> float:
    """Give the fit with ``other`` as a parent just if it is none yet."""
    size = 0
    for parent in parents:
        room[size] = parent
        size += parent != other
    room[size] = other
    fit: float = model.fits.numbers[_fit(model, node, room[: size + (size == len(parents))])[0]]
    return fit


@subroutine
def _test_additions(
    model: LogisticModel,
    penalties: Penalties,
    node: int,
    n_parents: int,
    fitted: Floats,
    usual: _Doubts,
    candidates: Ints,
    changes: Changes,
) -> int:
    """List the additions that may pay, each with a cautious gain or as in doubt; say how many."""
    key, n_tests = parent_set_key(node, changes.parents[:n_parents]), 3 * len(model.twins)
    record = find_record(model.tests, key)
    if record == MISSING:
        record = add_record(model.tests, key, n_tests)
        for place in range(record, record + n_tests):
            model.tests.numbers[place] = np.nan
    m, known = _width(model, node), _count_regressors(model, n_parents)
    effects, is_prepared, found = fitted[1 + n_parents :], False, 0
    for other in changes.additions[: bits.list_members(candidates, changes.additions)]:
        price, tests = (
            _price(model, penalties, node, other),
            model.tests.numbers[record + 3 * other :],
        )
        size = choose(model.regressors, other, known)
        if price >= fitted[0] or size * m > MOST_UNKNOWNS:
            continue
        doubts = _IRREGULAR if model.rarities[node] * model.rarities[other] > 1 else usual
        low, high = doubts.score[0] * price, doubts.score[1] * price
        if penalties.parameter < 2 and high < np.inf:
            low = high = price  # below AIC's price, a search only wants ideas, and noise abounds
        if math.isnan(tests[0]) or (math.isnan(tests[1]) and low <= tests[0] <= high):
            if not is_prepared:
                _prepare_tests(model, node, known, key, effects)
                is_prepared = True
            tests[0] = _score_test(model, m, known, size)
            if low <= tests[0] <= high:
                tests[1] = fitted[0] - _fit_after_step(model, node, known, size, effects)
            if model.twins[other] > 0:
                size = choose(model.regressors, model.twins[other], known)
                tests[2] = _score_test(model, m, known, size)
        score, stepped = tests[0], tests[1]
        if score > high:
            gain = (score - price) / 2
        elif score >= low and stepped > price:
            gain = stepped - price
        elif score >= low and score**2 > doubts.step * price * min(score, 2 * score - stepped):
            gain = _IN_DOUBT  # by the score test, or by the top of the parabola along the step
        elif tests[2] > _TWIN_DOUBT * price and penalties.parameter >= 2:
            gain = _IN_DOUBT
        else:
            continue
        changes.additions[found], changes.gains[found] = other, gain
        found += 1
    return found


@subroutine
def _prepare_tests(
    model: LogisticModel, node: int, size: int, key: np.int64, effects: Floats
) -> None:
    """Find every regressor's scores at a fit, in units in which the levels are uncorrelated."""
    design, m = model.design, _width(model, node)
    of_levels, scores = model.solver.factor, model.scores[0]
    if model.latest[0] != key:
        deviance_at(design, model.regressors.firsts[node], m, size, effects)
        model.latest[0] = key
    sum_scores(design, m, model.everything, scores, model.scores[1])
    sum_information(design, m, 1, of_levels)
    factorise(of_levels, 0, m, 0.0)
    for regressor in range(len(model.everything)):
        substitute_forward(of_levels, scores[regressor * m :], 0, m)
    extend_factor(model.regressors, 0, size)


@subroutine
def _score_test(model: LogisticModel, m: int, known: int, size: int) -> float:
    """Test further regressors as if all rows had the same information, which needs no pass."""
    regressors, statistic = model.regressors, 0.0
    extend_factor(regressors, known, size)
    for level in range(m):
        solved = model.spare[0, level]
        for place in range(size):
            solved[place] = model.scores[0, regressors.chosen[place] * m + level] * (place >= known)
        statistic += substitute_forward(regressors.factor, solved, known, size)
    return statistic


@subroutine
def _fit_after_step(
    model: LogisticModel, node: int, known: int, size: int, effects: Floats
) -> float:
    """Give the fit after the step that `_score_test` began."""
    regressors, m, trial = model.regressors, _width(model, node), model.solver.effects
    for level in range(m):
        solved = model.spare[0, level]
        substitute_back(regressors.factor, solved, size)
        trial[level] = 0.0
        for place in range(1, size):
            trial[place * m + level] = solved[place]
            trial[level] -= solved[place] * regressors.means[regressors.chosen[place]]
    for place in range(size):
        substitute_back(model.solver.factor, trial[place * m :], m)
    add_scaled(trial, effects, 1.0, known * m)
    model.latest[0] = 0
    return deviance_at(model.design, regressors.firsts[node], m, size, trial)
