"""A linear model with explicit hidden causes, in which any one equation can be drawn afresh.

Given all other equations, the hidden variables are normal about linear functions of the observed
ones. A node's equation is then a plain regression on those means, as in RICF, and one step of a
Kalman filter takes an equation out or puts it in. No step depends on the number of rows.
"""

import math
from typing import NamedTuple

from evograph.foundation.arrays import Floats, Ints
from evograph.numerics.cholesky import factorise, substitute_back
from evograph.numerics.jit.compiled import inline, subroutine
from evograph.numerics.randomness import Stream, draw_uniform

__all__ = ["Equations", "absorb", "draw_from_prior", "recompute", "weigh"]

SLOPE_SCALE = 0.5
"""The prior standard deviation of a slope between standardised variables."""
_RIDGE = 2.0  # rows, which keep the slope on a hidden cause finite where nothing else tells of it
_HIDDEN_SHAPE, _HIDDEN_RATE = 4, 5.0  # the gamma prior on a hidden variable's own variance
_SLACK = 4.0


class Equations(NamedTuple):
    """The observed nodes, then the hidden ones. Two further rows of equations hold drafts."""

    n_observed: int
    parents: Ints
    sizes: Ints
    slopes: Floats
    noise: Floats
    costs: Floats
    """By node and parent, minus the log of the prior odds on the edge."""
    moments: Floats
    """The covariances of the observed variables and the hidden ones' conditional means."""
    spread: Floats
    """The conditional covariances of the hidden variables."""
    factor: Floats
    spare: Floats
    stream: Stream


@subroutine
def draw_normal(stream: Stream) -> float:
    """Draw from the standard normal distribution."""
    radius = math.sqrt(-2 * math.log(1 - draw_uniform(stream)))
    return radius * math.cos(2 * math.pi * draw_uniform(stream))


@inline
def _of_residual(
    model: Equations, matrix: Floats, node: int, row: int, start: int, out: Floats
) -> float:
    """Write the covariances of an equation's residual, and give its variance."""
    for other in range(start, len(out)):
        out[other] = matrix[node, other]
    for place in range(model.sizes[row]):
        parent, slope = model.parents[row, place], model.slopes[row, place]
        if parent >= start:
            for other in range(start, len(out)):
                out[other] -= slope * matrix[parent, other]
    variance: float = out[node] if node >= start else 0.0
    for place in range(model.sizes[row]):
        if model.parents[row, place] >= start:
            variance -= model.slopes[row, place] * out[model.parents[row, place]]
    return variance


@subroutine
def absorb(model: Equations, node: int, row: int, sign: float) -> None:
    """Let the hidden variables learn from the equation in a row, or with sign -1 forget it."""
    first, highest = model.n_observed, node
    for place in range(model.sizes[row]):
        highest = max(highest, model.parents[row, place])
    if highest < first:
        return
    moments, spread, shared, observed = model.moments, model.spread, model.spare[0], model.spare[1]
    variance = sign * model.noise[row] + _of_residual(model, spread, node, row, first, shared)
    square = _of_residual(model, moments, node, row, 0, observed)
    for hidden in range(first, len(moments)):
        observed[hidden] -= square * shared[hidden] / (2 * variance)
    for hidden in range(first, len(moments)):
        gain = shared[hidden] / variance
        if gain * gain > 1e-26:
            for other in range(first, len(moments)):
                spread[hidden, other] -= gain * shared[other]
            for other in range(len(moments)):
                moments[hidden, other] -= gain * observed[other]
            for other in range(len(moments)):
                moments[other, hidden] -= gain * observed[other]


@subroutine
def restate_hidden(model: Equations, hidden: int) -> None:
    """Set the moments of a hidden variable that has learnt from no child."""
    moments = model.moments
    for other in range(len(moments)):
        total = 0.0
        for place in range(model.sizes[hidden]):
            total += model.slopes[hidden, place] * moments[model.parents[hidden, place], other]
        moments[hidden, other] = moments[other, hidden] = total
        model.spread[hidden, other] = model.spread[other, hidden] = 0.0
    model.spread[hidden, hidden] = model.noise[hidden]


@subroutine
def recompute(model: Equations) -> None:
    """Work out all moments from the equations, which clears rounding errors."""
    for hidden in range(model.n_observed, len(model.moments)):
        restate_hidden(model, hidden)
    for node in range(model.n_observed):
        absorb(model, node, node, 1.0)


@subroutine
def weigh(model: Equations, node: int, row: int, n: float, floor: float) -> float:
    """Give the log of prior × likelihood ÷ proposal density, for an equation that is taken out.

    A draft first gets its slopes and noise from that proposal, which is the regression's own
    posterior. One that cannot reach ``floor`` is given up early.
    """
    size, parents, slopes = model.sizes[row], model.parents[row], model.slopes[row]
    factor, first, weight, highest = model.factor, model.n_observed, 0.0, node
    for place in range(size + 1):
        variable = parents[place] if place < size else node
        for earlier in range(place):
            factor[place, earlier] = model.moments[variable, parents[earlier]]
        factor[place, place] = model.moments[variable, variable]
        if place < size:
            factor[place, place] += _RIDGE / n * (variable >= first)
            weight, highest = weight - model.costs[node, variable], max(highest, variable)
    if weight == -math.inf:
        return weight
    factorise(factor, 0, size + 1, 0.0)
    precision, volume = factor[size, size], 1.0
    for place in range(size):
        volume *= factor[place, place] / (SLOPE_SCALE * math.sqrt(n) * precision)
    if not volume * precision > 0:
        return -math.inf
    weight += (n - 2) * math.log(precision) + math.log(volume)
    if highest < first and weight + _SLACK < floor:
        return -math.inf
    variance = 1.0
    if row != node:
        # Wilson and Hilferty's cube is as good as chi-squared.
        root = 1 - 2 / (9 * n) + draw_normal(model.stream) * math.sqrt(2 / (9 * n))
        variance = 1 / (precision * precision * max(root, 0.1) ** 3)
        for place in range(size):
            slopes[place] = factor[size, place] + draw_normal(model.stream) * math.sqrt(
                variance / n
            )
        substitute_back(factor, slopes, size)
    unknown, on_hidden = model.spread[node, node], 0.0
    for place in range(size):
        weight -= (slopes[place] / SLOPE_SCALE) ** 2 / 2
        if parents[place] >= first:
            on_hidden += slopes[place] ** 2
            for other in range(size):
                unknown += (
                    slopes[place] * slopes[other] * model.spread[parents[place], parents[other]]
                )
    if row != node:
        model.noise[row] = variance - unknown
    noise = model.noise[row]
    if not noise > 1e-4 * unknown:
        return -math.inf
    if node >= first:
        weight += (_HIDDEN_SHAPE - 1) * math.log(noise) - _HIDDEN_RATE * noise
    variance = noise + unknown
    weight += (1 + size / 2) * math.log(variance * precision * precision)
    return float(weight + _RIDGE * on_hidden / (2 * variance))


@subroutine
def draw_from_prior(model: Equations, hidden: int) -> None:
    """Draw the slopes and noise of a hidden variable that has no child."""
    for place in range(model.sizes[hidden]):
        model.slopes[hidden, place] = SLOPE_SCALE * draw_normal(model.stream)
    product = 1.0
    for _ in range(_HIDDEN_SHAPE):
        product *= 1 - draw_uniform(model.stream)
    model.noise[hidden] = -math.log(product) / _HIDDEN_RATE
    restate_hidden(model, hidden)
