"""Deciding how to read columns with few values: in order or not, and whether the value acts."""

from collections.abc import Sequence

import numpy as np

from evograph.families.adaptive.columns import Columns
from evograph.families.adaptive.design import Design, filled_places, lines_of
from evograph.foundation.arrays import Bools, Floats
from evograph.scores.reading import Scale

__all__ = ["find_latent", "find_unordered"]

_MOST_PARTNERS = 8
_DISORDER = 0.25
_LEAST_LEFT = 0.1
_FEWEST_A_LEVEL = 8
_CLEAR = 9.0  # a chi-squared value from which a partial correlation counts as a whole edge


def find_unordered(columns: Columns, scales: Sequence[Scale], doubtful: Sequence[int]) -> list[int]:
    """List the doubtful variables whose order misses much of their ties to the others.

    An order is judged by the canonical correlation that it reaches
    with each partner, against the best that any scoring of the levels does. Where a parabola makes
    up the difference, the column stays ordered, as a curve is then enough.
    """
    pooled = {node: _pooled(columns, node) for node in doubtful}
    if not (doubtful := [node for node in doubtful if len(pooled[node][0]) > 1]):
        return []
    lines = [
        pooled[n][0] if n in doubtful else lines_of(columns, n, s) for n, s in enumerate(scales)
    ]
    design = Design.of(lines, columns.weights)
    covariance, n = design.whitened()[0], columns.n
    starts, widths = design.firsts[:-1], design.n_lines
    unordered = []
    for node in doubtful:
        links, own = covariance[design.lines(node)], widths[node]
        totals = n * np.add.reduceat(np.square(links).sum(axis=0), starts)
        chance = own * widths + 2 * np.sqrt(own * widths * np.log(n * len(design)))
        excess = totals - chance - np.log(n * len(design))
        excess[node] = 0
        partners = np.argsort(-excess)[:_MOST_PARTNERS]
        smooth = _polynomials(design.moments[0][design.lines(node)], pooled[node][1])
        reached = np.zeros(3)
        for partner in partners[excess[partners] > 0]:
            block = links[:, design.lines(partner)]
            nested = smooth[:1] @ block, smooth @ block, block
            reached += [n * _top_square(part) - len(part) for part in nested]
        line, parabola, best = reached
        is_bent = best - line > _DISORDER * best + (own - 1) * np.log(n)
        if is_bent and (own < 4 or best - parabola > _DISORDER / 2 * best + (own - 2) * np.log(n)):
            unordered.append(node)
    return unordered


def _pooled(columns: Columns, node: int) -> tuple[Floats, Floats]:
    """Give indicators of all levels but the first, and their scores. Rare ones join a neighbour."""
    margin = columns.margin(node)
    is_common = margin.counts * columns.n / margin.counts.sum() >= _FEWEST_A_LEVEL
    groups = (is_common.cumsum() - 1).clip(0)[filled_places(columns, node)]
    return np.asarray(groups == np.arange(1, is_common.sum())[:, None], float), margin.scores[
        is_common
    ]


def _polynomials(shares: Floats, scores: Floats) -> Floats:
    """Write a column's normal score and its square in terms of its orthonormal indicators."""
    spread, powers = np.diag(shares + 1e-12) - np.outer(shares, shares), scores[:, None] ** [1, 2]
    return np.linalg.qr(np.linalg.cholesky(spread).T @ (powers[1:] - powers[0])).Q.T


def _top_square(block: Floats) -> float:
    return float(np.square(block).sum() if 1 in block.shape else np.linalg.svdvals(block)[0] ** 2)


def find_latent(design: Design, columns: Columns, blankets: Bools, coarse: list[int]) -> list[int]:
    """List the coarse variables behind which a latent one acts, and not the value itself.

    One column seldom tells, so it goes with the rest of its sort unless its own evidence is strong.
    A yes/no column is more often a cause itself, and there a latent one would invent many edges.
    """
    nodes, evidence = np.array(coarse, np.int64), _evidence(design, columns, blankets, coarse)
    is_binary = np.array([columns.n_values(node) == 2 for node in coarse], np.bool_)
    is_latent = evidence > 15
    for group, lean, least in ((is_binary, -10, -15), (~is_binary, 50, -50)):
        if evidence[group].clip(-25).sum() + lean > 0:
            is_latent |= group & (evidence > least)
    return list(map(int, nodes[is_latent]))


def _evidence(design: Design, columns: Columns, blankets: Bools, coarse: Sequence[int]) -> Floats:
    """Give for each coarse variable how much sparser its blanket is if a latent one is what acts.

    The normal score is then that variable measured with a known error, which leaves its neighbours
    dependent on each other. Taking the error out either removes those dependences or invents some.
    """
    covariance, evidence = design.whitened()[0], np.zeros(len(coarse))
    for place, node in enumerate(coarse):
        others = design.features(np.flatnonzero(blankets[node]), curves=False)
        near = np.append(design.firsts[node], others)
        precision = np.linalg.inv(covariance[np.ix_(near, near)])
        error = 1 - columns.margin(node).reliability
        if (left := 1 - error * precision[0, 0]) < _LEAST_LEFT:
            evidence[place] = -2 * _CLEAR  # no measurement with that error is so well foretold
            continue
        change = error * np.outer(precision[0], precision[0])
        # The mended entries are noisier. But a test that trusted a tiny rest would pass anything.
        noisy = precision + change / max(left, 0.5)
        spreads = precision.diagonal(), np.vecdot(noisy @ covariance[np.ix_(near, near)], noisy)
        before, after = (
            np.triu(columns.n * entries**2 / np.outer(spread, spread), 1)[1:].clip(0, _CLEAR).sum()
            for entries, spread in zip((precision, precision + change / left), spreads, strict=True)
        )
        evidence[place] = before - after
    return evidence
