"""A quasi-Newton method for the canonical parameters of a conditional Gaussian model.

It reaches the fit of modified iterative proportional scaling, however collinear the measurements.
A point ``z`` is the constant, the other indicators and then the continuous variables. Each
statistic is a row ``(gate, a, b)`` for ``z[gate] × z[a] × z[b]``, with ``a <= b``. The indicators
themselves come first, and only a heterogeneous model's squares and products have gates.

The likelihood and its gradient are always exact. The Hessian costs far more, so it may be a rough
one, and each serves for several steps, corrected by limited-memory BFGS.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.compiled import kernel, subroutine
from evograph.graphs.chordal import JunctionTree
from evograph.scores.undirected.cell_tree import (
    CellTree,
    cell_shares,
    cell_tree,
    collect,
    distribute,
    place_of,
)
from evograph.scores.undirected.integration import Plan, add_means, integrate, plan_integration

__all__ = ["Ascent", "Design"]

_MOST_ROUNDS = 40
_LEAST_STEPS = 11  # with one Hessian, which costs about as much as these
_MOST_STEPS = 200
_LARGEST = 1e8  # beyond such parameters, rounding would hide that a likelihood is unbounded
_BOLDEST = 4  # the longest step, in units of the largest parameter
_LEAST_SHARE = 1e-14
_CLOSE = 0.01  # a Hessian from no further below the top can tell when that is reached


class Design(NamedTuple):
    """A model's statistics and their observed means."""

    indicators: Ints
    statistics: Ints
    observed: Floats


class _Model(NamedTuple):
    """What a kernel needs to find the likelihood."""

    tree: CellTree
    plan: Plan
    places: Ints
    observed: Floats
    tables: Floats
    scratch: Floats


class Ascent:
    """A climb to the maximum of a design's likelihood.

    Parameters
    ----------
    design
        The model.
    tree, levels
        A junction tree that holds the discrete neighbours of each connected group of continuous
        variables in one clique, and each discrete variable's number of levels.
    groups, borders
        If covariances depend on the cell, the number of each continuous variable's group, and each
        group's discrete neighbours. Otherwise zeros, and none.

    Attributes
    ----------
    likelihood
        The mean log-likelihood but for the term in pi, or minus infinity without a distribution.
    """

    def __init__(
        self, design: Design, tree: JunctionTree, levels: Ints, groups: Ints, borders: Sequence[int]
    ) -> None:
        laid, indicators = cell_tree(tree, borders, levels), design.indicators
        plan = plan_integration(laid, indicators, design.statistics[len(indicators) - 1 :], groups)
        tables, scratch = np.empty(laid.starts[-1]), np.empty(len(laid.links))
        self._model = _Model(
            laid, plan, _places(laid, indicators), design.observed, tables, scratch
        )
        self.parameters, self._gradient = np.zeros((2, len(design.observed)))
        self.tree, self.likelihood = laid, -math.inf

    def start_at(self, parameters: Floats) -> bool:
        """Move to some parameters, and tell whether they give a distribution."""
        self.parameters = parameters
        self.likelihood = _evaluate(self._model, parameters, self._gradient)
        return self.likelihood > -math.inf

    def rule_out(self, parameters: Floats) -> None:
        """Keep for good without weight the cells that have none under some parameters."""
        self.start_at(parameters)
        self.tree.possible[:] = self.shares() > _LEAST_SHARE

    def shares(self) -> Floats:
        """Give the fitted share of each cell of the tree's tables."""
        return cell_shares(self.tree, self._model.tables)

    def reach_top(self, curvature: Callable[[int], Floats], tolerance: float) -> bool:
        """Climb until less than ``tolerance`` is left to gain, or tell that this never happens.

        ``curvature`` takes the number of the round, and gives a factor of minus the Hessian at the
        present parameters.
        """
        for number in range(_MOST_ROUNDS):
            self.likelihood, left = _climb(
                self._model,
                curvature(number),
                self.parameters,
                self._gradient,
                self.likelihood,
                _LEAST_STEPS
                + max(number - 4, 0) ** 2,  # Hessians that help little give way to BFGS
                tolerance,
            )
            if np.abs(self.parameters).max() > _LARGEST:
                break
            if not left >= tolerance:
                return left < tolerance
        return False


@kernel
def _places(tree: CellTree, indicators: Ints) -> Ints:
    places = np.zeros(len(indicators) - 1, np.int64)
    for number in range(len(places)):
        places[number] = place_of(tree, indicators[0], indicators[number + 1])
    return places


@subroutine
def _dot(one: Floats, other: Floats) -> float:
    even = odd = 0.0  # two sums, so that neither waits for the other
    for place in range(len(one) // 2):
        even += one[2 * place] * other[2 * place]
        odd += one[2 * place + 1] * other[2 * place + 1]
    return even + odd + (one[-1] * other[len(one) - 1] if len(one) % 2 else 0.0)


@subroutine
def _combine(result: Floats, one: Floats, weight: float, other: Floats) -> None:
    for place in range(len(result)):
        result[place] = one[place] + weight * other[place]


@kernel
def _evaluate(model: _Model, parameters: Floats, gradient: Floats) -> float:
    """Give the likelihood, and write its gradient."""
    tables, first = model.tables, len(model.places)
    for place in range(len(tables)):
        tables[place] = 0.0
    if not integrate(model.plan, parameters[first:], tables):
        return -np.inf
    for s in range(first):
        tables[model.places[s]] += parameters[s]
    likelihood = _dot(parameters, model.observed) - collect(model.tree, tables, model.scratch)
    distribute(model.tree, tables, model.scratch)
    for s in range(len(gradient)):
        gradient[s] = tables[model.places[s]] if s < first else 0.0
    add_means(model.plan, parameters[first:], tables, gradient[first:])
    _combine(gradient, model.observed, -1.0, gradient)
    return likelihood


@subroutine
def _aim(factor: Floats, moves: Floats, turns: Floats, weights: Floats, step: Floats) -> None:
    """Turn a gradient into a step, given earlier moves and how each turned the gradient."""
    for k in range(len(moves) - 1, -1, -1):
        weights[k] = _dot(moves[k], step)
        _combine(step, step, -weights[k], turns[k])
    for i in range(len(step)):
        step[i] = (step[i] - _dot(step[:i], factor[i])) / factor[i, i]
    for i in range(len(step) - 1, -1, -1):
        step[i] = value = step[i] / factor[i, i]
        line = factor[i]
        for j in range(i):
            step[j] -= value * line[j]
    for k in range(len(moves)):
        _combine(step, step, weights[k] - _dot(turns[k], step), moves[k])


@kernel
def _climb(
    model: _Model,
    factor: Floats,
    parameters: Floats,
    gradient: Floats,
    likelihood: float,
    patience: int,
    tolerance: float,
) -> tuple[float, float]:
    """Take steps with one Hessian. Give the likelihood, and what is left to gain: NaN if stuck."""
    count, kept, at_first, before = len(parameters), 0, 0.0, np.inf
    most = min(5 * patience, _MOST_STEPS)
    moves, turns = np.zeros((most, count)), np.zeros((most, count))
    step, trial, slopes = np.zeros(count), np.zeros(count), np.zeros(count)
    weights = np.zeros(most)
    for number in range(most):
        _combine(step, gradient, 0.0, gradient)
        _aim(factor, moves[:kept], turns, weights, step)
        left, noise = _dot(step, gradient) / 2, 1e-13
        at_first = at_first if number else left
        if not left >= tolerance:
            return likelihood, left if at_first < _CLOSE else at_first
        if number >= patience and (left > 0.3 * before or at_first >= _CLOSE):
            break
        largest = longest = 1.0
        for s in range(count):
            largest, longest = max(largest, abs(parameters[s])), max(longest, abs(step[s]))
            noise += 1e-14 * abs(parameters[s])  # near the top, rounding hides what a step gains
        length = 2 * min(1.0, _BOLDEST * largest / longest)
        while True:
            length /= 2
            if length * longest < 1e-9:
                return likelihood, np.nan
            _combine(trial, parameters, length, step)
            reached = _evaluate(model, trial, slopes)
            if reached > likelihood - noise + 0.2 * length * left:
                break
        _combine(turns[kept], gradient, -1.0, slopes)
        bend = length * _dot(step, turns[kept])
        if bend > 0:
            for s in range(count):  # scaled so that the product of the two is 1
                moves[kept, s] = length * step[s] / math.sqrt(bend)
                turns[kept, s] /= math.sqrt(bend)
            kept += 1
        for s in range(count):
            parameters[s], gradient[s] = trial[s], slopes[s]
        likelihood, before = reached, left
    return likelihood, before
