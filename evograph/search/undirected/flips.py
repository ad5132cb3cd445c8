"""Local search over undirected graphs, by adding and removing edges."""

import math
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np

from evograph.foundation.arrays import Masks
from evograph.foundation.masks import arcs_of, pack, unpack
from evograph.graphs.chordal import (
    components,
    flip_keeps_decomposable,
    is_decomposable,
    masks_of,
    rows_of,
)
from evograph.graphs.space import Space
from evograph.scores.score import Score
from evograph.scores.undirected.cache import Cache
from evograph.scores.undirected.families import UndirectedScore
from evograph.search.budget import Budget
from evograph.search.undirected.effort import EASY, effort
from evograph.search.undirected.forecasts import FEW_VARIABLES, Forecast, Forecaster
from evograph.search.undirected.repair import nearest_in_space

__all__ = ["LEAST_GAIN", "FlipSearch", "flipped"]

LEAST_GAIN = 1e-6
"""A smaller fall in the score may be rounding."""

_LEAST_BATCH = 4
_HOPELESS = 8  # prices of an edge

_Flip: TypeAlias = tuple[float, int, int, float]
"""The gain now expected, the two nodes, and the gain that was forecast."""


def flipped(masks: Masks, pairs: Iterable[Sequence[int]]) -> Masks:
    """Give a copy of a graph with some edges added or removed."""
    masks = masks.copy()
    words = masks.view(np.uint64).data
    for a, b in pairs:
        words[a, b >> 6] ^= 1 << (b & 63)
        words[b, a >> 6] ^= 1 << (a & 63)
    return masks


class FlipSearch:
    """Descends to a graph that no flip improves. Forecasts rank the flips and exact fits decide.

    Parameters
    ----------
    score
        Any score of undirected graphs. Without forecasts, as for a user's own, all flips are tried.
    space
        The graphs that may be visited.
    """

    def __init__(self, score: Score, space: Space) -> None:
        self.score, self.space = score, space
        free = unpack(space.allowed & ~space.required)
        self.most_neighbours = len(space)
        self._efforts: Cache[int] = Cache()
        # Forecasts miss most where variances differ, and a small graph is cheap to check.
        self.is_wary = score.family == "heterogeneous" and len(space) <= FEW_VARIABLES
        if isinstance(score, UndirectedScore):
            self.forecaster: Forecaster | None = Forecaster(score, free)
            # As a node's neighbours approach the rows in number, noise alone fits perfectly.
            if (n := score.dataset.n) <= len(space) - space.n_discrete:
                self.most_neighbours = max(
                    2, int(n / (2 if score.name == "ebic" else 2 * math.log(n)))
                )
        else:
            pairs = np.argwhere(np.triu(free)).tolist()
            self.forecaster, self._every_flip = None, Forecast(pairs, [1.0] * len(pairs))

    def improve(self, masks: Masks, settled: Masks | None, budget: Budget) -> Masks:
        """Descend from a graph, which may be a variant of the earlier result ``settled``.

        The changes since then are held at first, or most descents would only undo them. The
        doubtful flips are checked unless the descent ends no better than ``settled``.
        """
        if settled is not None and self.effort(masks) > 2 * self.effort(settled):
            return settled  # a change made by chance is not worth a far costlier fit
        descent = _Descent(self, self._within_limit(masks), budget)
        bar = math.inf
        if settled is not None:
            bar = self.score.evaluate(settled)[0] - LEAST_GAIN
            descent.run(held={(a, b) for a, b in arcs_of(masks ^ settled).tolist()})
            # Where a change has cost this much, the descent would only find its way back.
            hopeless = _HOPELESS * sum(self.score.prices) or math.inf
            if descent.value > bar + hopeless and not self.is_wary:
                mended = self.with_better_parts(descent.masks, settled, budget, hopeless)
                descent.move_to(mended)
        descent.run()
        if settled is not None:
            mixed = self.with_better_parts(descent.masks, settled, budget)
            if mixed is not descent.masks and not np.array_equal(mixed, settled):
                descent.move_to(mixed)
                descent.run()
        if descent.value < bar or self.is_wary:
            descent.run(thorough=True)
        return descent.masks

    def effort(self, masks: Masks) -> int:
        """Say how costly a graph is to fit. All that are cheap count as `EASY`."""
        if self.forecaster is None or not self.space.n_discrete:
            return EASY
        key = masks.tobytes()
        return self._efforts.get(key) or self._efforts.keep(
            key, effort(self.score.dataset, rows_of(masks)), len(key)
        )

    def _within_limit(self, masks: Masks) -> Masks:
        """Drop the last edges of any node that has too many."""
        if self.most_neighbours >= len(masks):
            return masks
        adjacent = unpack(masks)
        adjacent &= adjacent.cumsum(axis=1, dtype=np.int32) <= self.most_neighbours
        return nearest_in_space(pack(adjacent & adjacent.T), self.space)

    def with_better_parts(
        self, masks: Masks, other: Masks, budget: Budget, least_gain: float = LEAST_GAIN
    ) -> Masks:
        """Take over each connected set of another graph's differences that lowers the score."""
        space, differences = self.space, rows_of(masks ^ other)
        differing = sum(1 << node for node, row in enumerate(differences) if row)
        parts, best = list(components(differences, differing)), self.score.evaluate(masks)[0]
        for part in parts:
            if budget.exhausted():
                break
            trial = masks ^ masks_of([row & part for row in differences], len(space))
            if not space.decomposable or is_decomposable(rows_of(trial), space.n_discrete):
                budget.spend(1)
                if (value := self.score.evaluate(trial)[0]) < best - least_gain:
                    best, masks = value, trial
        return masks

    def forecast(self, masks: Masks) -> Forecast:
        """List the flips that might improve a graph, the most promising first."""
        return self._every_flip if self.forecaster is None else self.forecaster(masks)


class _Descent:
    """The state of one descent."""

    def __init__(self, search: FlipSearch, masks: Masks, budget: Budget) -> None:
        self.search, self.space, self.budget = search, search.space, budget
        self.masks, self.rows, self.value = masks, rows_of(masks), math.inf
        # By how much each forecast was too hopeful when its flip was last tried.
        self.errors: dict[tuple[int, int], float] = {}
        self.move_to(masks)
        while self.value == math.inf and (thinner := self._thinned(masks)) is not None:
            self.move_to(masks := thinner)
        budget.answered |= self.value < math.inf

    def _thinned(self, masks: Masks) -> Masks | None:
        """Drop every other edge of a graph that has no fit, or give None if none can go."""
        pairs = arcs_of(masks & ~self.space.required)
        thinner = flipped(masks, pairs[pairs[:, 0] < pairs[:, 1]][::2].tolist())
        thinner = nearest_in_space(thinner, self.space)
        return thinner if len(arcs_of(thinner)) < len(arcs_of(masks)) else None

    def move_to(self, masks: Masks) -> float:
        """Move to a graph if it is better, and give its gain."""
        value = self.search.score.evaluate(masks)[0]
        self.budget.spend(1)
        gain = self.value - value
        if gain > LEAST_GAIN:
            self.masks, self.rows, self.value = masks, rows_of(masks), value
        return gain if math.isfinite(value) else -math.inf

    def _permits(self, rows: list[int], a: int, b: int) -> bool:
        degree = max(rows[a].bit_count(), rows[b].bit_count())
        if degree >= self.search.most_neighbours and not rows[a] >> b & 1:
            return False
        space = self.space
        return not space.decomposable or flip_keeps_decomposable(rows, space.n_discrete, a, b)

    def run(self, *, held: Iterable[tuple[int, int]] = (), thorough: bool = False) -> None:
        """Flip until no flip that looks good is good, or if ``thorough``, no doubtful one."""
        while not self.budget.exhausted():
            forecast = self.search.forecast(self.masks)
            promising: list[_Flip] = []
            doubtful: list[_Flip] = []
            for (a, b), gain in zip(*forecast, strict=True):
                if gain <= 0 and not thorough:
                    break
                if (a, b) not in held and self._permits(self.rows, a, b):
                    expected = gain - self.errors.get((a, b), 0.0)
                    (promising if expected > 0 else doubtful).append((expected, a, b, gain))
            promising.sort(key=lambda flip: -flip[0])
            if self._flip_many(promising) or self._flip_each(promising, once=True):
                continue
            if not (thorough and self._flip_each(doubtful, once=False)):
                return

    def _is_worth_fitting(self, masks: Masks, expected: float) -> bool:
        """Ask more of a forecast the more the fit would cost, once that is not next to nothing.

        A costly fit needs a gain in prospect, and one price of an edge for each doubling.
        """
        needed = self.search.effort(masks)
        if needed == EASY:
            return True
        doublings = math.log2(needed) - math.log2(self.search.effort(self.masks))
        return expected > max(doublings, 0) * sum(self.search.score.prices)

    def _flip_many(self, flips: list[_Flip]) -> bool:
        """Make flips that share no node all at once, since such flips hardly interact."""
        if len(flips) < _LEAST_BATCH or self.search.forecaster is None:
            return False
        rows, touched, batch = list(self.rows), 0, []
        for _, a, b, _ in flips:
            if not touched & (1 << a | 1 << b) and self._permits(rows, a, b):
                rows[a] ^= 1 << b
                rows[b] ^= 1 << a
                batch.append((a, b))
            touched |= 1 << a | 1 << b
        masks = masks_of(rows, len(rows))
        if len(batch) < _LEAST_BATCH or not self._is_worth_fitting(masks, 1.0):
            return False
        return self.move_to(masks) > LEAST_GAIN

    def _flip_each(self, flips: list[_Flip], *, once: bool) -> bool:
        """Try flips in turn, and tell whether any was made."""
        moved = False
        for expected, a, b, forecast in flips:
            if self.budget.exhausted() or (moved and once):
                break
            if moved and not self._permits(self.rows, a, b):
                continue
            if self._is_worth_fitting(masks := flipped(self.masks, [(a, b)]), expected):
                gain = self.move_to(masks)
                made = gain > LEAST_GAIN
                self.errors[a, b] = (gain - forecast) if made else forecast - min(gain, 0)
                moved |= made
        return moved
