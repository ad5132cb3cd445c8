"""Least squares on blocks of regressors, from their covariances alone."""

import math
from typing import NamedTuple

import numpy as np

from evograph.foundation import bits
from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.compiled import inline, subroutine
from evograph.scores.dag.elimination import ALIASED, factorise, substitute_forward
from evograph.scores.dag.local import Changes
from evograph.scores.score import Prices

__all__ = ["LinearModel", "Regressors", "choose", "extend_factor"]


class Regressors(NamedTuple):
    """The moments of `Features`, and some of those regressors in hand."""

    means: Floats
    covariance: Floats
    firsts: Ints
    chosen: Ints
    """The constant, and then the parents' blocks."""
    factor: Floats
    """Of the covariance matrix of the chosen regressors. The constant counts as aliased."""


@inline
def choose(regressors: Regressors, parent: int, size: int) -> int:
    """Put a parent's block after ``size`` chosen regressors, and give their new number."""
    for regressor in range(regressors.firsts[parent], regressors.firsts[parent + 1]):
        regressors.chosen[size] = regressor
        size += 1
    return size


@subroutine
def extend_factor(regressors: Regressors, known: int, size: int) -> None:
    """Extend the factor from ``known`` chosen regressors to ``size``."""
    chosen = regressors.chosen
    for row in range(known, size):
        for column in range(row + 1):
            regressors.factor[row, column] = regressors.covariance[chosen[row], chosen[column]]
    factorise(regressors.factor, known, size, 0.0)


class LinearModel(NamedTuple):
    """A regression for each continuous node."""

    regressors: Regressors
    offsets: Floats
    """Each node's fit without parents."""
    n: float
    solved: Floats

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        size, left = _regress(self, node, parents, -1)
        return self.offsets[node] + self.n * math.log(
            left
        ) if left > ALIASED else np.inf, size + 1.0

    def scan_changes(
        self, prices: Prices, node: int, size: int, candidates: Ints, changes: Changes
    ) -> tuple[float, int]:
        """Rate each removal by a regression, and each addition by extending the present one."""
        parents, firsts = changes.parents[:size], self.regressors.firsts
        for place in range(size):
            changes.losses[place] = _regress(self, node, parents, parents[place])[1]
        known, variance = _regress(self, node, parents, -1)
        if not variance > ALIASED:
            return np.inf, 0
        for place in range(size):
            price = prices.parameter * (firsts[parents[place] + 1] - firsts[parents[place]])
            loss = self.n * math.log(changes.losses[place] / variance)
            changes.losses[place] = loss - price - prices.edge
        found = 0
        for other in changes.additions[: bits.list_members(candidates, changes.additions)]:
            wider = choose(self.regressors, other, known)
            price = prices.parameter * (wider - known) + prices.edge
            explained = _explain(self, node, known, wider)
            left = variance - explained
            if self.n * explained > price * left and left > ALIASED:  # spares most logarithms
                gain = self.n * math.log(variance / left) - price
                changes.additions[found], changes.gains[found] = other, gain
                found += gain > 0
        fit = self.offsets[node] + self.n * math.log(variance)
        return fit + prices.parameter * (known + 1) + prices.edge * size, found


@subroutine
def _explain(model: LinearModel, node: int, known: int, size: int) -> float:
    """Extend a regression, and give the share of the node's variance that this explains."""
    regressors = model.regressors
    extend_factor(regressors, known, size)
    for row in range(known, size):
        model.solved[row] = regressors.covariance[regressors.firsts[node], regressors.chosen[row]]
    return substitute_forward(regressors.factor, model.solved, known, size)


@subroutine
def _regress(model: LinearModel, node: int, parents: Ints, omitted: int) -> tuple[int, float]:
    """Give the number of regressors, and the share of the node's variance that they leave."""
    size = 1
    for parent in parents:
        size = size if parent == omitted else choose(model.regressors, parent, size)
    return size, 1 - _explain(model, node, 0, size)
