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
from evograph.foundation.overtime import overtime_check
from evograph.graphs.chordal import JunctionTree
from evograph.scores.undirected.ascent.cell_tree import cell_shares, cell_tree
from evograph.scores.undirected.ascent.integration import plan_integration
from evograph.scores.undirected.ascent.likelihood import Likelihood, climb

__all__ = ["Ascent", "Design"]

_MOST_ROUNDS = 40
_LEAST_STEPS = 14  # with one Hessian, which costs about as much as these
_LARGEST = 1e8  # beyond such parameters, rounding would hide that a likelihood is unbounded
_STEEPEST = 1e5  # more than the variance of any statistic of standardised data
_LEAST_SHARE = 1e-14


class Design(NamedTuple):
    """A model's statistics and their observed means."""

    indicators: Ints
    statistics: Ints
    observed: Floats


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
        hosts = (laid.homes * (indicators[1:] > 0)).max(axis=1, initial=0)
        places = laid.starts[hosts] + (laid.strides[hosts] * indicators[1:]).sum(axis=1)
        self._model = Likelihood(laid, plan, places, design.observed, tables, scratch)
        self.parameters, self._gradient = np.zeros((2, len(design.observed)))
        self.tree, self.likelihood = laid, -math.inf

    def start_at(self, parameters: Floats) -> bool:
        """Move to some parameters, and tell whether they give a distribution."""
        self.parameters, self.likelihood = parameters, math.nan
        self._climb(np.ones((1, 1)), 0, 0.0)
        return self.likelihood > -math.inf

    def _climb(self, factor: Floats, patience: int, tolerance: float) -> float:
        here = self.parameters, self._gradient, self.likelihood
        self.likelihood, left = climb(self._model, factor, *here, patience, tolerance)
        return left

    def rule_out(self, parameters: Floats) -> None:
        """Keep for good without weight the cells that have none under some parameters."""
        self.start_at(parameters)
        self.tree.possible[:] = self.shares() > _LEAST_SHARE

    def shares(self) -> Floats:
        """Give the fitted share of each cell of the tree's tables."""
        return cell_shares(self.tree, self._model.tables)

    def reach_top(
        self, curvature: Callable[[int], Floats], tolerance: float, fixed: Ints | None = None
    ) -> bool:
        """Climb until less than ``tolerance`` is left to gain, or tell that this never happens.

        ``curvature`` takes the number of the round, and gives a factor of minus the Hessian at the
        present parameters. It must leave those that are ``fixed`` where they are.
        """
        check_time = overtime_check()
        for number in range(_MOST_ROUNDS):
            check_time()
            patience = _LEAST_STEPS + max(number - 4, 0) ** 2  # more, once Hessians help little
            left = self._climb(curvature(number), patience, tolerance)
            if np.abs(self.parameters).max() > _LARGEST:
                break
            if not left >= tolerance:
                # A climb can also jam where an all but empty cell is about to lose its covariance.
                slopes = self._gradient if fixed is None else np.delete(self._gradient, fixed)
                return left < tolerance and np.square(slopes).max() < _STEEPEST * tolerance
        return False
