"""One descent over undirected graphs, judged by exact fits or by forecasts alone."""

import math
from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from evograph.foundation.arrays import Masks
from evograph.graphs.chordal import Regions, components, masks_of, rows_of
from evograph.graphs.kinds.undirected import keeps_decomposability
from evograph.numerics.masks import flipped
from evograph.search.budget import Budget
from evograph.search.undirected.effort import EASY
from evograph.search.undirected.forecasts import FEW_VARIABLES
lazy from evograph.search.undirected.flips import FlipSearch

__all__ = ["LEAST_GAIN", "Descent"]

LEAST_GAIN = 1e-6
"""A smaller fall in the score may be rounding."""

_LEAST_BATCH = 4
_MOST_CHANGES = 3  # of one pair by forecasts, whose gains could lead round in circles
_LEAST_CHECKS = 8
_MOST_WIDENING = 16  # by a set of flips that no forecast speaks for
_SAFETY = 2  # times the largest error of the forecasts that were checked


class _Flip(NamedTuple):
    expected: float
    """The forecast gain, less its error when the flip was last tried."""
    pair: tuple[int, int]
    forecast: float
    scale: float


class Descent:
    """A graph that only ever moves to a better one.

    Attributes
    ----------
    errors
        By how much each pair's forecast was too hopeful when its flip was last tried.
    """

    def __init__(self, search: FlipSearch, masks: Masks, budget: Budget, *, exact: bool) -> None:
        self.search, self.budget, self.exact = search, budget, exact
        self.masks = masks
        self.errors: dict[tuple[int, int], float] = {}
        self._changes: Counter[tuple[int, int]] = Counter()

    def gain(self, masks: Masks) -> float:
        """Say how much better than the present graph another one is."""
        return self.search.gain(self.masks, masks, exact=self.exact)

    def move_to(self, masks: Masks, least_gain: float = LEAST_GAIN) -> float:
        """Move to a graph if it is better by so much, and give its gain."""
        self.budget.spend(1)
        gain = self.gain(masks)
        if gain > least_gain:
            self.masks = masks
        return gain

    def parts_of(self, other: Masks) -> list[Masks]:
        """Split the differences from another graph into connected sets."""
        differences = rows_of(self.masks ^ other)
        differing = sum(1 << node for node, row in enumerate(differences) if row)
        return [
            masks_of([row & part for row in differences], len(differences))
            for part in components(differences, differing)
        ]

    def take_better(self, parts: list[Masks], least_gain: float = LEAST_GAIN) -> None:
        """Flip each set of edges that lowers the score."""
        for part in parts:
            if self.budget.exhausted():
                break
            trial = self.masks ^ part
            if keeps_decomposability(trial, self.search.space) and self.is_affordable(trial):
                self.move_to(trial, least_gain)

    def is_affordable(self, masks: Masks) -> bool:
        """Tell whether a graph's fit costs little more than the present one's."""
        return self.search.effort(masks) <= _MOST_WIDENING * self.search.effort(self.masks)

    def run(self, *, held: Collection[tuple[int, int]] = (), thorough: bool = False) -> None:
        """Flip until no flip that looks good is good, or if ``thorough``, no doubtful one."""
        while not self.budget.exhausted():
            promising: list[_Flip] = []
            doubtful: list[_Flip] = []
            regions: Regions = {}
            rows = rows_of(self.masks)
            forecast = self.search.forecast(self.masks, thorough=thorough)
            for (a, b), gain, scale in zip(*forecast, strict=True):
                if (a, b) in held or (self._changes[a, b] >= _MOST_CHANGES and not self.exact):
                    continue
                if self.search.permits(rows, a, b, regions):
                    expected = gain - self.errors.get((a, b), 0.0)
                    (promising if expected > 0 else doubtful).append(
                        _Flip(expected, (a, b), gain, scale)
                    )
            promising.sort(key=lambda flip: -flip.expected)
            moved = self._flip_many(promising) or self._flip_first(promising)
            if not (moved or (thorough and self._check(doubtful))):
                return

    def _is_worth_trying(self, masks: Masks, expected: float) -> bool:
        """Ask more of a forecast the more the fit would cost, once that is not next to nothing.

        A costly fit needs a gain in prospect, and one price of an edge for each doubling.
        """
        needed = self.search.effort(masks)
        if needed == EASY:
            return True
        doublings = math.log2(needed) - math.log2(self.search.effort(self.masks))
        toll = max(doublings, 0) * sum(self.search.score.penalties)
        return expected > toll

    def _flip_many(self, flips: list[_Flip]) -> bool:
        """Make flips that share no node all at once, since such flips hardly interact."""
        least = _LEAST_BATCH if self.exact else 2
        if len(flips) < least or self.search.forecaster is None:
            return False
        rows, touched, batch = rows_of(self.masks), 0, []
        for flip in flips:
            a, b = flip.pair
            if not touched & (1 << a | 1 << b) and self.search.permits(rows, a, b):
                rows[a] ^= 1 << b
                rows[b] ^= 1 << a
                batch.append(flip)
            touched |= 1 << a | 1 << b
        while len(batch) >= least:
            masks = flipped(self.masks, [flip.pair for flip in batch])
            if self._is_worth_trying(masks, sum(flip.expected for flip in batch)):
                made = self.move_to(masks) > LEAST_GAIN
                self._changes.update(flip.pair for flip in batch if made)
                return made
            del batch[len(batch) // 2 :]
        return False

    def _try(self, flip: _Flip) -> float:
        """Make a flip if it is good. Give its gain, or minus infinity if it is not worth a try."""
        masks = flipped(self.masks, [flip.pair])
        if not self._is_worth_trying(masks, flip.expected):
            self.errors[flip.pair] = flip.forecast
            return -math.inf
        gain = self.move_to(masks)
        made = gain > LEAST_GAIN
        self._changes[flip.pair] += made
        self.errors[flip.pair] = (gain - flip.forecast) if made else flip.forecast - min(gain, 0)
        return gain

    def _flip_first(self, flips: list[_Flip]) -> bool:
        """Make the first flip that is good, or tell that there is none."""
        before = self.masks
        for flip in flips:
            if self.masks is not before or self.budget.exhausted():
                break
            self._try(flip)
        return self.masks is not before

    def _check(self, flips: list[_Flip]) -> bool:
        """Try doubtful flips while errors leave them a chance, and tell whether any was made."""
        if self.search.effort(self.masks) > EASY:
            # A costly fit needs a gain in prospect, but an old error may have hidden one.
            return self._flip_first(
                [f._replace(expected=f.forecast) for f in flips if f.forecast > 0]
            )
        before, n_checked, surprise = self.masks, 0, 0.0
        for flip in sorted(flips, key=lambda flip: -flip.forecast / flip.scale):
            hopeless = (
                n_checked >= _LEAST_CHECKS and flip.forecast / flip.scale < -_SAFETY * surprise
            )
            if (hopeless and len(before) > FEW_VARIABLES) or self.budget.exhausted():
                break
            permitted = self.masks is before or self.search.permits(rows_of(self.masks), *flip.pair)
            if permitted and math.isfinite(gain := self._try(flip)):
                n_checked += 1
                surprise = max(surprise, abs(gain - flip.forecast) / flip.scale)
        return self.masks is not before
