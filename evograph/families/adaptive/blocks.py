"""The local score of the adaptive family: least squares among blocks of features.

A variable's block begins with its *lines*: its value on the chosen scale, or the indicators of its
levels. A node's fit is the log determinant of what its parents leave of its lines, which for
indicators is the degenerate Gaussian score [1]_. It is the same either way along an edge, so only
curves and the shape of the noise tell equivalent DAGs apart.

References
----------
.. [1] Andrews, Ramsey and Cooper (2019). Learning high-dimensional directed acyclic graphs with
   mixed data-types. PMLR 104.
.. [2] Hyvärinen (1998). New approximations of differential entropy for independent component
   analysis and projection pursuit. NIPS 10.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.numerics import bits
from evograph.numerics.cholesky import factorise, substitute_back, substitute_forward
from evograph.numerics.jit.algebra import add_scaled, dot
from evograph.numerics.jit.compiled import inline, subroutine
from evograph.scores.dag.local import Changes
from evograph.scores.score import Penalties

__all__ = ["CURVE_ODDS", "NOISE_PARAMETERS", "BlockModel", "contrasts", "departure"]

CURVE_ODDS = 1.0
"""What a curve costs beyond its coefficients, in parameters, for being chosen among many."""
NOISE_PARAMETERS = 2.0
_ALONE, _GIVEN_NODE, _INVERSE, _GRAM = range(4)
_ROOM = 2.0  # by how much a block may explain more than the sum of its features


def contrasts[Value: (float, Floats)](noise: Value) -> tuple[Value, Value]:
    """Give an odd and an even bounded function of standardised noise, for skew and for tails."""
    even = 1 / (1 + 0.5 * noise * noise)
    return noise * even, even


def _normal_moments() -> tuple[float, float, float]:
    """Give the even contrast's mean, and what of each one's variance lies beyond a parabola."""
    points, weights = np.polynomial.hermite_e.hermegauss(80)
    weights /= weights.sum()
    odd, even = contrasts(points)
    mean = weights @ even
    return (
        float(mean),
        float(weights @ odd**2 - (weights @ (odd * points)) ** 2),
        float(weights @ even**2 - mean**2 - (weights @ (even * (points**2 - 1))) ** 2 / 2),
    )


_EVEN_MEAN, _ODD_VARIANCE, _EVEN_VARIANCE = _normal_moments()


def departure[Value: (float, Floats)](odd: Value, even: Value) -> Value:
    """Approximate twice the negentropy from the means of the `contrasts` [2]_."""
    tails = (even - _EVEN_MEAN) / math.sqrt(_EVEN_VARIANCE)
    # The square alone makes a third of a uniform variable's, and too much of a long tail's.
    gain: Value = odd**2 / _ODD_VARIANCE + tails**2 / np.maximum(1 + 1.5 * tails, 0.35)
    return gain


inline(contrasts)
inline(departure)


class BlockModel(NamedTuple):
    """The features' covariances, with each variable's lines made orthonormal."""

    covariance: Floats
    firsts: Ints
    """Where each variable's block begins, and where the last one ends."""
    n_lines: Ints
    n_curves: NDArray[np.int8]
    """By node and parent, how many of the parent's curves may follow its line."""
    surcharges: NDArray[np.float32]
    """By pair, the parameters that an edge pays on top, as its evidence is overstated."""
    offsets: Floats
    n: float
    rows: Floats
    """Some rows of the features, from which to tell the shape of the noise."""
    has_shape: Bools
    """Whether a variable's noise may be other than normal."""
    mixers: Bools
    """By node, the variables with levels whose shifts are no part of its noise, parents or not."""
    chosen: Ints
    taken: Ints
    """How many curves each parent in hand has."""
    factors: Floats
    """Of the chosen features' covariances, alone and given the node. Then room for two more."""
    partials: Floats
    spare: Floats

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        fit, n_params, _ = _fit(self, node, parents)
        return fit, n_params

    def scan_changes(
        self, penalties: Penalties, node: int, size: int, candidates: Ints, changes: Changes
    ) -> tuple[float, int]:
        """Rate every one-parent change by least squares alone, and most additions by a bound."""
        fit, n_params, known = _fit(self, node, changes.parents[:size])
        if fit == np.inf:
            return np.inf, 0
        _find_losses(self, penalties, node, changes.parents[:size], known, changes.losses)
        found = _find_additions(self, penalties, node, known, candidates, changes)
        return fit + penalties.parameter * n_params + penalties.edge * size, found


@subroutine
def _add_feature(model: BlockModel, node: int, size: int, feature: int) -> float:
    """Put a feature after ``size`` chosen ones, and give the fall in the node's fit."""
    covariance, chosen, own = model.covariance, model.chosen, model.firsts[node]
    alone, given = model.factors[_ALONE], model.factors[_GIVEN_NODE]
    chosen[size] = feature
    for place in range(size + 1):
        alone[size, place] = entry = covariance[feature, chosen[place]]
        for line in range(own, own + model.n_lines[node]):
            entry -= covariance[line, feature] * covariance[line, chosen[place]]
        given[size, place] = entry
    factorise(alone, size, size + 1, 0.0)
    factorise(given, size, size + 1, 0.0)
    if alone[size, size] == 0 or given[size, size] == 0:
        return 0.0
    return 2 * model.n * math.log(given[size, size] / alone[size, size])


@subroutine
def _add_lines(model: BlockModel, node: int, size: int, parent: int) -> float:
    gain = 0.0
    for line in range(model.n_lines[parent]):
        gain += _add_feature(model, node, size + line, model.firsts[parent] + line)
    return gain


@subroutine
def _add_curves(model: BlockModel, node: int, size: int, parent: int) -> tuple[float, int]:
    """Give the gain and the number of the smoothest few of a parent's curves that pay best."""
    price = model.n_lines[node] * math.log(model.n)
    gain, best_gain, best_count, to_beat = 0.0, 0.0, 0, CURVE_ODDS * math.log(model.n)
    for curve in range(model.n_curves[node, parent]):
        gain += _add_feature(model, node, size + curve, model.firsts[parent] + 1 + curve)
        if gain - price * (curve + 1) > to_beat:
            best_gain, best_count, to_beat = gain, curve + 1, gain - price * (curve + 1)
    return best_gain, best_count


@inline
def _count_parameters(model: BlockModel, node: int, parent: int, n_curves: int) -> float:
    n_slopes = model.n_lines[node] * (model.n_lines[parent] + n_curves)
    return float(n_slopes + model.surcharges[node, parent] + CURVE_ODDS * (n_curves > 0))


@inline
def _has_room(model: BlockModel, node: int, size: int, parent: int) -> bool:
    """Tell whether a parent's features fit in the factors, and leave the rows some freedom."""
    size += model.n_lines[node] + model.n_lines[parent] + model.n_curves[node, parent]
    return bool(size <= min(model.factors.shape[1], max(model.n - 2, 2)))


@subroutine
def _regress(model: BlockModel, node: int, parents: Ints) -> tuple[float, float, int]:
    """Give the fall in the fit, the parameters that it takes, and the number of features."""
    gain, n_params, size, taken = 0.0, 0.0, 0, model.taken
    for place in range(len(parents)):
        if not _has_room(model, node, size, parents[place]):
            return -np.inf, 0.0, 0
        gain += _add_lines(model, node, size, parents[place])
        size, taken[place] = size + model.n_lines[parents[place]], 0
    place, untried = 0, len(parents)
    while untried:  # one curve can hide another, so go round until none is new
        if not taken[place] and _has_room(model, node, size, parents[place]):
            more, taken[place] = _add_curves(model, node, size, parents[place])
            gain, size, untried = (
                gain + more,
                size + taken[place],
                len(parents) if more else untried,
            )
        place, untried = (place + 1) % len(parents), untried - 1
    for place in range(len(parents)):
        n_params += _count_parameters(model, node, parents[place], taken[place])
    return gain, n_params, size


@subroutine
def _fit(model: BlockModel, node: int, parents: Ints) -> tuple[float, float, int]:
    gain, n_params, size = _regress(model, node, parents)
    if model.has_shape[node] and gain > -np.inf:
        shape = _gain_from_shape(model, node, size)
        if shape > NOISE_PARAMETERS * math.log(model.n):
            gain, n_params = gain + shape, n_params + NOISE_PARAMETERS
    return model.offsets[node] - gain, n_params + model.n_lines[node] + 1.0, size


@subroutine
def _gain_from_shape(model: BlockModel, node: int, size: int) -> float:
    """Give what a skewed or long- or short-tailed density would gain on the regression in hand."""
    rows, own, count = model.rows, model.firsts[node], model.rows.shape[1]
    slopes, noise, evens, ones = model.spare[0], model.spare[1], model.spare[2], model.spare[3]
    # Or else a mixture would gain from being the cause of the levels that it is mixed from.
    for other in range(len(model.n_lines)):
        is_new = model.mixers[node, other] and _has_room(model, node, size, other)
        for place in range(size if is_new else 0):
            is_new &= model.chosen[place] != model.firsts[other]
        if is_new:
            _add_lines(model, node, size, other)
            size += model.n_lines[other]
    for place in range(size):
        slopes[place] = model.covariance[own, model.chosen[place]]
    substitute_forward(model.factors[_ALONE], slopes, 0, size)
    substitute_back(model.factors[_ALONE], slopes, size)
    for row in range(count):
        noise[row] = rows[own, row]
    for place in range(size):
        add_scaled(noise, rows[model.chosen[place]], -slopes[place], count)
    scale = math.sqrt(count / max(dot(noise, noise, count), 1e-12))
    for row in range(count):
        noise[row], evens[row] = contrasts(scale * noise[row])
    odd, even = dot(noise, ones, count) / count, dot(evens, ones, count) / count
    gain: float = count * departure(odd, even)
    return gain


@subroutine
def _find_losses(
    model: BlockModel, penalties: Penalties, node: int, parents: Ints, size: int, losses: Floats
) -> None:
    """Write what the regression in hand loses without each parent, from the factors' inverses."""
    columns, gram = model.factors[_INVERSE], model.factors[_GRAM]
    for place in range(len(parents)):
        parent = parents[place]
        n_params = _count_parameters(model, node, parent, model.taken[place])
        losses[place] = -penalties.parameter * n_params - penalties.edge
        for side in range(2):
            width = 0
            for feature in range(size):
                if model.firsts[parent] <= model.chosen[feature] < model.firsts[parent + 1]:
                    for other in range(size):
                        columns[width, other] = other == feature
                    substitute_forward(model.factors[side], columns[width], feature, size)
                    for earlier in range(width + 1):
                        gram[width, earlier] = dot(columns[width], columns[earlier], size)
                    width += 1
            factorise(gram, 0, width, 0.0)
            for row in range(width):
                sign = 2.0 if side == _ALONE else -2.0
                losses[place] += sign * model.n * math.log(max(gram[row, row], 1e-30))


@subroutine
def _partial_out(model: BlockModel, node: int, size: int) -> None:
    """Find each feature's variance given the chosen ones, and given the node as well."""
    covariance, partials, width = model.covariance, model.partials, len(model.covariance)
    alone, given = partials[-1], partials[-2]
    for feature in range(width):
        alone[feature] = given[feature] = covariance[feature, feature]
    for row in range(size + model.n_lines[node]):
        pivot = model.chosen[row] if row < size else model.firsts[node] + row - size
        entries, scale = partials[row], 1 / math.sqrt(max(given[pivot], 1e-14))
        for feature in range(width):
            entries[feature] = scale * covariance[pivot, feature]
        for earlier in range(row):
            add_scaled(entries, partials[earlier], -scale * partials[earlier, pivot], width)
        for feature in range(width):
            given[feature] -= entries[feature] * entries[feature]
        if row == size - 1:
            for feature in range(width):
                alone[feature] = given[feature]


@subroutine
def _find_additions(
    model: BlockModel,
    penalties: Penalties,
    node: int,
    size: int,
    candidates: Ints,
    changes: Changes,
) -> int:
    _partial_out(model, node, size)
    alone, given, found = model.partials[-1], model.partials[-2], 0
    for other in changes.additions[: bits.list_members(candidates, changes.additions)]:
        first, width = model.firsts[other], model.n_lines[other] + model.n_curves[node, other]
        bound = 0.0
        for feature in range(first, first + width):
            bound += model.n * (alone[feature] / max(given[feature], 1e-14) - 1)
        price = penalties.parameter * _count_parameters(model, node, other, 0) + penalties.edge
        if bound * (_ROOM if width > 1 else 1.0) < price or not _has_room(model, node, size, other):
            continue
        gain = _add_lines(model, node, size, other)
        more, n_curves = _add_curves(model, node, size + model.n_lines[other], other)
        price = penalties.parameter * _count_parameters(model, node, other, n_curves)
        changes.additions[found], changes.gains[found] = other, gain + more - price - penalties.edge
        found += changes.gains[found] > 0
    return found
