"""Least squares on blocks of regressors, from their covariances alone."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from evograph.families.gaussian.distribution import moments_of
from evograph.families.regression.features import Features
from evograph.foundation.arrays import Floats, Ints
from evograph.numerics import bits
from evograph.numerics.cholesky import (
    EXACT_FIT,
    factorise,
    substitute_back,
    substitute_forward,
    wald_test,
)
from evograph.numerics.jit.compiled import inline, subroutine
from evograph.numerics.jit.lanes import LANES, filled, load, padded, store
from evograph.scores.dag.local import Changes
from evograph.scores.score import Penalties

__all__ = ["LinearModel", "Regressors", "choose", "extend_factor"]

_SOLID = 1e-6  # a smaller variance is too uncertain to divide by


class Regressors(NamedTuple):
    """The moments of `Features`, and some of those regressors in hand."""

    means: Floats
    covariance: Floats
    """With its rows widened to whole lanes."""
    firsts: Ints
    chosen: Ints
    """The constant, and then the parents' blocks."""
    factor: Floats
    """Of the covariance matrix of the chosen regressors. The constant counts as aliased."""

    @classmethod
    def build(cls, features: Features, weights: Floats) -> Regressors:
        """Take the moments over rows with these weights."""
        size = len(features.values)
        covariance = padded(size, size)
        means, covariance[:, :size] = moments_of(features.values, weights)
        chosen = np.zeros(size + 3, np.int64)  # a logistic regression reads them in fours
        return cls(means, covariance, features.firsts, chosen, np.empty((size, size)))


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
    floors: Floats
    """For each variable, the least eigenvalue of its block's covariance matrix."""
    solved: Floats
    """The regression in hand, solved forward, and its coefficients."""
    partials: Floats
    """Each regressor's covariance with the residuals, and the variance of it that the chosen ones
    explain. Then its covariance with each of those, once they are made orthonormal."""
    spare: Floats

    @classmethod
    def build(cls, regressors: Regressors, offsets: Floats, n: float) -> LinearModel:
        """Make room for any regression on these regressors."""
        size, covariance = len(regressors.means), regressors.covariance
        blocks = (covariance[a:b, a:b] for a, b in itertools.pairwise(regressors.firsts))
        floors = np.array([np.linalg.eigvalsh(block)[0] for block in blocks])
        room = np.empty((2, size)), padded(size + 1, size), np.empty((2, size, size))
        return cls(regressors, offsets, n, floors, *room)

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        size, left = _regress(self, node, parents, -1)
        fit = self.offsets[node] + self.n * math.log(left) if left > EXACT_FIT else np.inf
        return fit, size + 1.0

    def scan_changes(
        self, penalties: Penalties, node: int, size: int, candidates: Ints, changes: Changes
    ) -> tuple[float, int]:
        """Rate the changes from the present regression, and most additions by a bound alone."""
        parents, regressors, partials = changes.parents[:size], self.regressors, self.partials
        known, variance = _regress(self, node, parents, -1)
        if not variance > EXACT_FIT:
            return np.inf, 0
        _partial_out(self, node, known)
        found, firsts = 0, regressors.firsts
        for other in changes.additions[: bits.list_members(candidates, changes.additions)]:
            width, squares, floor = firsts[other + 1] - firsts[other], 0.0, self.floors[other]
            for regressor in range(firsts[other], firsts[other + 1]):
                squares += partials[0, regressor] * partials[0, regressor]
                floor -= partials[1, regressor]
            # The block explains at most this much, and a single regressor just this much.
            explained = squares / floor if floor > _SOLID else variance
            price = penalties.parameter * width + penalties.edge
            if self.n * explained <= price * (variance - explained):
                continue
            if width > 1 or floor <= _SOLID:
                explained = _explain(self, node, known, choose(regressors, other, known))
            if variance - explained > EXACT_FIT:
                gain = self.n * math.log(variance / (variance - explained)) - price
                changes.additions[found], changes.gains[found] = other, gain
                found += gain > 0
        coefficients, start = self.solved[1], 1
        for row in range(known):
            coefficients[row] = self.solved[0, row]
        substitute_back(regressors.factor, coefficients, known)
        for place in range(size):
            stop = start + firsts[parents[place] + 1] - firsts[parents[place]]
            changes.losses[place] = wald_test(
                regressors.factor, coefficients, start, stop, known, self.spare
            )
            start = stop
        for place in range(size):
            parent, lost = parents[place], changes.losses[place]
            left = variance + lost if lost else _regress(self, node, parents, parent)[1]
            price = penalties.parameter * (firsts[parent + 1] - firsts[parent]) + penalties.edge
            changes.losses[place] = self.n * math.log(left / variance) - price
        fit = self.offsets[node] + self.n * math.log(variance)
        return fit + penalties.parameter * (known + 1) + penalties.edge * size, found


@subroutine
def _partial_out(model: LinearModel, node: int, size: int) -> None:
    """Fill in the partials of the regression in hand."""
    regressors, partials = model.regressors, model.partials
    covariance, chosen, factor = regressors.covariance, regressors.chosen, regressors.factor
    for start in range(0, covariance.shape[1], LANES):
        with_residuals, explained = load(covariance, regressors.firsts[node], start), filled(0.0)
        for row in range(1, size):
            entries = load(covariance, chosen[row], start)
            for earlier in range(1, row):
                entries -= load(partials, 1 + earlier, start) * factor[row, earlier]
            entries *= factor[row, row]
            store(partials, 1 + row, start, entries)
            with_residuals -= entries * model.solved[0, row]
            explained += entries * entries
        store(partials, 0, start, with_residuals)
        store(partials, 1, start, explained)


@subroutine
def _explain(model: LinearModel, node: int, known: int, size: int) -> float:
    """Extend a regression, and give the share of the node's variance that this explains."""
    regressors, response = model.regressors, model.regressors.firsts[node]
    extend_factor(regressors, known, size)
    for row in range(known, size):
        model.solved[0, row] = regressors.covariance[response, regressors.chosen[row]]
    return substitute_forward(regressors.factor, model.solved[0], known, size)


@subroutine
def _regress(model: LinearModel, node: int, parents: Ints, omitted: int) -> tuple[int, float]:
    """Give the number of regressors, and the share of the node's variance that they leave."""
    size = 1
    for parent in parents:
        size = size if parent == omitted else choose(model.regressors, parent, size)
    return size, 1 - _explain(model, node, 0, size)
