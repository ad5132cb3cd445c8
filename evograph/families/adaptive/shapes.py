"""Deciding between values and ranks, lines and curves, and normal or other noise."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from evograph.families.adaptive.blocks import CURVE_ODDS, NOISE_PARAMETERS
from evograph.families.adaptive.columns import Columns, shape_statistics, standardised
from evograph.families.adaptive.design import Design
from evograph.families.adaptive.likelihood import Likelihood, Trial
from evograph.families.adaptive.pilots import Pilots
from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.foundation.overtime import is_overtime
from evograph.scores.reading import Scale

__all__ = ["Shapes", "choose_shapes"]

# Evidence beyond the price of the parameters, as -2 log-likelihood.
_FOR_ANY_CURVE, _FOR_FURTHER_CURVES, _FOR_ANY_SHAPE, _FOR_OWN_SCALE = 6.0, -6.0, 12.0, 4.0
_BLOCK_CELLS = 1 << 23


class Shapes(NamedTuple):
    """What the rows show of each variable."""

    is_raw: Bools
    bends: Bools
    """By node and parent, whether a curve is worth trying."""
    has_shape: Bools
    parents: Bools
    """In the DAG on which the choices rest, where a variable with levels causes all it adjoins."""


def choose_shapes(
    design: Design, columns: Columns, scales: Sequence[Scale], coarse: list[int], pilots: Pilots
) -> Shapes:
    """Compare readings by one likelihood, Jacobians included: first whole, then column by column.

    The design has the columns on these scales, and its unknown cells drawn.
    """
    nodes = range(len(design))
    if is_overtime():
        no_pairs = np.zeros((len(design), len(design)), np.bool_)
        return Shapes(no_pairs[0], no_pairs, no_pairs[0], no_pairs)
    is_fine = np.array([scale != "levels" for scale in scales])
    has_order = is_fine & [scales[n] == "values" or columns.n_values(n) > 2 for n in nodes]
    is_fine[coarse] = False
    flexible = [node for node in nodes if is_fine[node] and scales[node] == "ranks"]
    ranked, raw = _both_scales(design, columns, flexible)
    trials = [
        _try(lines, design.n_lines, has_order, is_fine, pilots)
        for lines in (ranked, raw)[: 1 + bool(flexible)]
    ]
    likelihood, best = Likelihood(trials, flexible, is_fine), trials[0]
    is_raw, all_raw = np.zeros(len(design), np.bool_), np.isin(nodes, flexible)
    if not (flexible or best.bends.any()):
        return Shapes(is_raw, best.bends, is_fine & best.has_shape, best.parents)
    if flexible and likelihood.cost(nodes, trials[1].parents, all_raw) < likelihood.cost(
        nodes, best.parents, is_raw
    ):
        best, is_raw = trials[1], all_raw
    parents, bends = best.parents, best.bends.copy()
    for node in flexible:
        family, other = [node, *np.flatnonzero(parents[:, node])], is_raw.copy()
        other[node] ^= True
        fall = likelihood.cost(family, parents, is_raw) - likelihood.cost(family, parents, other)
        near = parents[:, node] | parents[node]
        # Ranks are safe from long tails, so they also take a column that has no edge.
        if fall > _FOR_OWN_SCALE or (is_raw[node] and not near.any()):
            is_raw = other
            bends[near, node] |= trials[int(is_raw[node])].bends[near, node]
    noise = [
        likelihood.regress(node, parents, is_raw)[0] for node in np.flatnonzero(is_fine).tolist()
    ]
    has_shape = _shows_shape(standardised(np.reshape(noise, (-1, len(design.weights)))))
    return Shapes(is_raw, bends, is_fine & has_shape, parents)


def _both_scales(design: Design, columns: Columns, flexible: list[int]) -> tuple[Floats, Floats]:
    """Give the standardised lines, with the flexible variables as ranks and as values."""
    ranked, rng = design.rows.copy(), np.random.default_rng(0)
    raw = ranked.copy() if flexible else ranked[:0]
    for node in flexible:
        margin, line = columns.margin(node), design.firsts[node]
        if margin.counts.max() > 1:  # ties are spread out, or they would pass for peaks
            known = (places := columns.places(node)) < len(margin.values)
            shares = ndtr(margin.bounds)
            ranked[line, known] = ndtri(
                rng.uniform(shares[places[known]], shares[places[known] + 1])
            )
        raw[line] = np.interp(ranked[line], margin.scores, margin.values)
    return standardised(ranked), standardised(raw)


def _try(rows: Floats, n_lines: Ints, has_order: Bools, is_fine: Bools, pilots: Pilots) -> Trial:
    """Find a DAG. Shapes come first, as an edge that points the wrong way would look curved."""
    design = Design(rows, np.ones(rows.shape[1]), np.append(0, n_lines.cumsum()), n_lines)
    is_level = ~(has_order | is_fine)

    def search(bends: Bools | None, has_shape: Bools | None, mixers: Bools | None) -> Bools:
        found = pilots.of_design(design, bends, has_shape, mixers)
        return found | (found.T & is_level & has_order[:, None])

    parents = search(None, None, None)
    if is_overtime():
        return Trial(design, parents, np.zeros_like(parents), has_shape=False)
    noise = _residuals(design, parents)
    if has_shape := _shows_shape(noise[design.firsts[:-1][is_fine]]):
        parents = search(None, is_fine, parents & is_level)
        noise = _residuals(design, parents)
    if (bends := _screen_curves(design, parents, noise, has_order)).any():
        design = Design.of(np.split(rows, design.firsts[1:-1]), design.weights, bends.any(axis=0))
        parents = search(bends, is_fine & has_shape, parents & is_level)
    return Trial(design, parents, bends, has_shape)


def _shows_shape(noise: Floats) -> bool:
    excess = shape_statistics(noise) - NOISE_PARAMETERS * np.log(noise.shape[1])
    return bool(excess.clip(0).sum() > _FOR_ANY_SHAPE + 0.05 * len(noise))


def _residuals(design: Design, parents: Bools) -> Floats:
    covariance = design.moments[1] + 1e-9 * np.eye(len(design.rows))
    noise = design.rows.copy()
    for node in np.flatnonzero(parents.any(axis=1)).tolist():
        given, lines = design.features(np.flatnonzero(parents[node])), design.lines(node)
        slopes = np.linalg.solve(covariance[given[:, None], given], covariance[given, lines])
        noise[lines] -= slopes.T @ design.rows[given]
    return standardised(noise)


def _screen_curves(design: Design, parents: Bools, noise: Floats, has_order: Bools) -> Bools:
    """Find by node and parent where a curve may pay, from what straight lines leave."""
    size, n, starts = len(design), len(design.weights), design.firsts[:-1]
    covariance = design.moments[1]
    excess, sources = np.full((size, size), -np.inf), np.flatnonzero(has_order)
    step = max(_BLOCK_CELLS // (8 * max(n, size)), 1)
    for chunk in np.split(sources, range(step, len(sources), step)):
        lines = [design.rows[design.lines(source)] for source in chunk.tolist()]
        bent = Design.of(lines, design.weights, np.ones(len(chunk), np.bool_)) if lines else design
        if not bent.n_curves.any():
            continue
        squares = np.add.reduceat(np.square(noise @ bent.rows.T) / n, starts)
        gains = squares.reshape(size, len(chunk), -1)[..., 1:]
        prices = np.log(n) * design.n_lines[:, None, None]
        excess[:, chunk] = (gains - prices).cumsum(axis=2).max(axis=2) - CURVE_ODDS * np.log(n)
        # A chance levels off at 0 and 1, which is no news: only a turn counts as its curve.
        straight = n * np.add.reduceat(np.square(covariance[:, starts[chunk]]), starts)
        is_mild = (gains.sum(axis=2) < straight) & ~has_order[:, None]
        excess[:, chunk] = np.where(is_mild, -np.inf, excess[:, chunk])
    excess -= 2 * np.log(size) * ~(parents | parents.T)
    np.fill_diagonal(excess, -np.inf)
    if excess.max() < _FOR_ANY_CURVE:
        return np.zeros((size, size), np.bool_)
    involved = ((excess > _FOR_FURTHER_CURVES) & has_order[:, None]).any(axis=0)
    involved |= (excess > _FOR_FURTHER_CURVES).any(axis=1) & has_order
    return (has_order[:, None] & involved) | (excess > 0)
