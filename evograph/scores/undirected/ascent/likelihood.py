"""The likelihood of a conditional Gaussian model, and limited-memory BFGS steps up it."""

import math
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Floats, Ints
from evograph.numerics.jit.algebra import dot
from evograph.numerics.jit.compiled import kernel, subroutine
from evograph.numerics.lbfgs import History, find_step, remember
from evograph.scores.undirected.ascent.cell_tree import CellTree, collect, distribute
from evograph.scores.undirected.ascent.integration import Plan, add_means, integrate

__all__ = ["Likelihood", "climb"]

_MOST_STEPS = 200
_BOLDEST = 4  # the longest step, in units of the largest parameter
_CLOSE = 0.01  # a Hessian from no further below the top can tell when that is reached


class Likelihood(NamedTuple):
    """What it takes to find a model's likelihood and its gradient."""

    tree: CellTree
    plan: Plan
    places: Ints
    """Where each indicator but the constant lies in ``tables``."""
    observed: Floats
    tables: Floats
    scratch: Floats


@subroutine
def _evaluate(model: Likelihood, parameters: Floats, gradient: Floats) -> float:
    """Give the likelihood, and write its gradient."""
    tables, first = model.tables, len(model.places)
    for place in range(len(tables)):
        tables[place] = 0.0
    if not integrate(model.plan, parameters[first:], tables):
        return -np.inf
    for s in range(first):
        tables[model.places[s]] += parameters[s]
    likelihood: float = dot(parameters, model.observed, len(parameters))
    likelihood -= collect(model.tree, tables, model.scratch)
    distribute(model.tree, tables, model.scratch)
    for s in range(len(gradient)):
        gradient[s] = tables[model.places[s]] if s < first else 0.0
    add_means(model.plan, parameters[first:], tables, gradient[first:])
    for s in range(len(gradient)):
        gradient[s] = model.observed[s] - gradient[s]
    return likelihood


@kernel
def climb(
    model: Likelihood,
    factor: Floats,
    parameters: Floats,
    gradient: Floats,
    likelihood: float,
    patience: int,
    tolerance: float,
) -> tuple[float, float]:
    """Take steps with one Hessian. Give the likelihood, and what is left to gain: NaN if stuck.

    ``parameters`` and ``gradient`` are updated. A ``likelihood`` of NaN has it and the gradient
    found first. Beyond ``patience`` steps, the climb goes on only while it converges fast.
    """
    if math.isnan(likelihood):
        likelihood = _evaluate(model, parameters, gradient)
    count, kept, at_first, before = len(parameters), 0, 0.0, np.inf
    most = min(5 * patience, _MOST_STEPS)
    s, y = np.zeros((most, count)), np.zeros((most, count))
    history = History(s, y, np.zeros(most), np.zeros(most))
    step, trial, slopes = np.zeros(count), np.zeros(count), np.zeros(count)
    for number in range(most):
        left, noise = find_step(factor, history, kept, gradient, step, count) / 2, 1e-13
        at_first = at_first if number else left
        if not left >= tolerance:
            return likelihood, left if at_first < _CLOSE else at_first
        if number >= patience and (left > 0.3 * before or at_first >= _CLOSE):
            break
        largest = longest = 1.0
        for place in range(count):
            largest, longest = max(largest, abs(parameters[place])), max(longest, abs(step[place]))
            noise += 1e-14 * abs(parameters[place])  # near the top, rounding hides a gain
        length = 2 * min(1.0, _BOLDEST * largest / longest)
        while True:
            length /= 2
            if length * longest < 1e-9:
                return likelihood, np.nan
            for place in range(count):
                trial[place] = parameters[place] + length * step[place]
            reached = _evaluate(model, trial, slopes)
            if reached > likelihood - noise + 0.2 * length * left:
                break
        kept += remember(history, kept, length, step, gradient, slopes, count)
        for place in range(count):
            parameters[place], gradient[place] = trial[place], slopes[place]
        likelihood, before = reached, left
    return likelihood, before
