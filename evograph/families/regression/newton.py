"""Fitting a multinomial logistic regression by Newton's method."""

from typing import NamedTuple

import numpy as np

from evograph.families.regression.multinomial import (
    Design,
    deviance_at,
    sum_information,
    sum_scores,
)
from evograph.foundation.arrays import Floats
from evograph.numerics.cholesky import (
    factorise,
)
from evograph.numerics.jit.algebra import add_scaled
from evograph.numerics.jit.compiled import subroutine
from evograph.numerics.lbfgs import History, find_step, remember

__all__ = ["Solver", "fit_logistic", "start_from"]

_MOST_STEPS, _MOST_HALVINGS = 1000, 20
_REACH = 4.0  # a longer step in one effect can round chances to 0 or 1, and never come back
_LARGEST_START = 128.0  # beyond, so few rows may carry information that the steps go astray
_DAMPING = 1e-14  # separation all but aliases some effects, which may yet have to move
_MEMORY = 24  # steps after which the information is renewed in any case
_GRADIENT, _STEP, _TRIAL, _BEFORE = range(4)


class Solver(NamedTuple):
    """Room to fit one regression."""

    effects: Floats
    factor: Floats
    """Of the information, as it was at some step of the fit."""
    vectors: Floats
    history: History
    """The steps since then."""
    is_meticulous: bool = False
    """Whether to go on until the effects are exact too, and to leave the information at them."""

    @classmethod
    def allocate(cls, unknowns: int, levels: int) -> Solver:
        """Make room for so many unknowns, and a response of so many levels."""
        room = unknowns + 4 * levels
        return cls(
            effects=np.zeros(room),
            factor=np.zeros((room, room)),
            vectors=np.zeros((4, room)),
            history=History(*np.empty((2, _MEMORY, room)), *np.empty((2, _MEMORY))),
        )


@subroutine
def start_from(solver: Solver, effects: Floats, n_known: int, n_unknowns: int) -> None:
    """Start from a smaller model's effects, shrunk if separation has made them huge."""
    largest = _LARGEST_START
    for unknown in range(n_known):
        largest = max(largest, abs(effects[unknown]))
    for unknown in range(n_unknowns):
        solver.effects[unknown] = 0.0
    add_scaled(solver.effects, effects, _LARGEST_START / largest, n_known)


@subroutine
def fit_logistic(design: Design, solver: Solver, response: int, m: int, size: int) -> float:
    """Improve the solver's effects, and give the least -2 log-likelihood.

    If the regressors separate the levels, that is a limit. The information costs as much as
    several steps, so it is renewed only when that many are taken and progress is slow.
    """
    effects, n_unknowns, chosen = solver.effects, size * m, design.chosen[:size]
    gradient, step, trial = solver.vectors[_GRADIENT], solver.vectors[_STEP], solver.vectors[_TRIAL]
    factor, history, old_gradient = solver.factor, solver.history, solver.vectors[_BEFORE]
    settled, patience = 1e-10 if solver.is_meticulous else 1e-4, (m + 1) * size // 12
    fit = deviance_at(design, response, m, size, effects)
    sum_scores(design, m, chosen, gradient, trial)
    age, promised = _MEMORY, np.inf
    for _ in range(_MOST_STEPS):
        before, promised = promised, np.inf
        if age < _MEMORY:
            promised = find_step(factor, history, age, gradient, step, n_unknowns)
        if age == _MEMORY or solver.is_meticulous or (age > patience and promised > 0.3 * before):
            sum_information(design, m, size, factor)
            factorise(factor, 0, n_unknowns, 0.0 if solver.is_meticulous else _DAMPING)
            age, promised = 0, find_step(factor, history, 0, gradient, step, n_unknowns)
        if promised < (settled / 20 if age else settled):  # the rest is taken on trust
            return max(fit - promised, 0.0)
        share = 1.0
        for unknown in range(n_unknowns):
            share = min(share, (_REACH + abs(effects[unknown])) / abs(step[unknown]))
        for halvings in range(_MOST_HALVINGS + 1):
            share = share if halvings < _MOST_HALVINGS else 0.0  # back to where the step began
            for unknown in range(n_unknowns):
                trial[unknown] = effects[unknown] + share * step[unknown]
            tried = deviance_at(design, response, m, size, trial)
            if tried < fit:
                break
            share /= 2
        if not tried < fit and not age:  # rounding has the last word
            break
        for unknown in range(n_unknowns):
            effects[unknown], old_gradient[unknown] = trial[unknown], gradient[unknown]
        sum_scores(design, m, chosen, gradient, trial)
        is_curved = remember(history, age, share, step, old_gradient, gradient, n_unknowns)
        fit, age = tried, age + 1 if is_curved else _MEMORY
    return fit
