"""Local search over undirected graphs, by adding and removing edges."""

import math
from collections.abc import Iterator

import numpy as np

from evograph.foundation.arrays import Masks
from evograph.foundation.overtime import OvertimeError
from evograph.graphs.chordal import Regions, Rows, rows_of
from evograph.graphs.kinds.undirected import can_flip, nearest_in_space
from evograph.graphs.space import Space
from evograph.numerics.masks import count_arcs, edges_of, flipped, unpack
from evograph.scores.cache import Cache
from evograph.scores.score import Score
from evograph.scores.undirected.pseudo import PseudoLikelihood
from evograph.scores.undirected.score import UndirectedScore
from evograph.search.budget import Budget
from evograph.search.preparation import Preparation
from evograph.search.ranking import MOST_UNRANKED, cheapest_first
from evograph.search.undirected.descent import LEAST_GAIN, Descent
from evograph.search.undirected.effort import EASY, effort, whole_effort
from evograph.search.undirected.forecasts import FEW_VARIABLES, Forecast, Forecaster
from evograph.search.undirected.neighbourhoods import Neighbourhoods, neighbour_limit, within_limit
from evograph.search.undirected.nodewise import NodewiseSearch

__all__ = ["FlipSearch", "flip_search"]

_HOPELESS = 8  # penalties of an edge


def flip_search(score: Score, space: Space) -> FlipSearch | NodewiseSearch:
    """Give the local search that suits a score."""
    if isinstance(score, PseudoLikelihood):
        return NodewiseSearch(score, space)
    return FlipSearch(score, space)


class FlipSearch:
    """Descends to a graph that no flip improves: by forecasts first, and then by exact fits.

    Parameters
    ----------
    score
        Any score of undirected graphs. Without forecasts, as for a user's own, all flips are tried.
    space
        The graphs that may be visited.

    Attributes
    ----------
    sketches
        Whether a descent begins with a *sketch*, by forecasts alone.
    """

    def __init__(self, score: Score, space: Space) -> None:
        self.score, self.space = score, space
        free = unpack(space.allowed & ~space.required)
        self._most_neighbours = len(space)
        self._neighbourhoods: Neighbourhoods | None = None
        self._efforts: Cache[int] = Cache()
        # Forecasts miss most where variances differ, and a small graph is cheap to check.
        self._distrusts_forecasts = not score.shared and len(space) <= FEW_VARIABLES
        self.forecaster: Forecaster | None = None
        self.sketches, self._is_easy = False, True
        # A small graph's rivals are reached by many ways, which makes up for a wrong order.
        self.lookahead = 2 if isinstance(score, UndirectedScore) and len(space) <= 12 else None
        if isinstance(score, UndirectedScore):
            self.forecaster, self._is_easy = Forecaster(score, free), whole_effort(score) <= EASY
            self.sketches = len(space) > FEW_VARIABLES
            self._most_neighbours = neighbour_limit(score)
        else:
            pairs = np.argwhere(np.triu(free)).tolist()
            self._every_flip = Forecast(pairs, [1.0] * len(pairs), [1.0] * len(pairs))

    def draw(self, rng: np.random.Generator, budget: Budget) -> Masks:
        """Give a graph that joins each variable to most of its best predictors."""
        if self._neighbourhoods is None:
            preparation = Preparation(budget)
            neighbourhoods = Neighbourhoods(self.score, self.space, preparation)
            if preparation.was_cut:
                pilot = self.score.pilot_graph
                return (
                    neighbourhoods.agreed()
                    if pilot is None
                    else nearest_in_space(pilot, self.space)
                )
            self._neighbourhoods = neighbourhoods
        return self._neighbourhoods.draw(rng)

    def improve(
        self, masks: Masks, optimum: Masks | None, budget: Budget, *, is_guess: bool = False
    ) -> Masks:
        """Descend from a graph, which may be a variant of the earlier result ``optimum``.

        The changes since then are held at first, or most descents would only undo them. The
        doubtful flips are checked unless the descent ends no better than ``optimum``. Any other
        graph is fitted so that the result is no worse than it, unless it ``is_guess`` alone.
        """
        if optimum is not None and self.effort(masks) > 2 * self.effort(optimum):
            return optimum  # a change made by chance is not worth a far costlier fit
        start = masks = within_limit(masks, self._most_neighbours, self.space)
        if self.sketches:
            budget.answered = True  # however soon the sketch is cut short, a fit follows
            masks = self._descend(Descent(self, masks, budget, exact=False), optimum)
            if optimum is not None and not self._is_worth_fitting(masks, optimum, budget):
                return optimum
            if optimum is None and is_guess and self._neighbourhoods and not self.is_cheap(masks):
                # Other guesses seldom repay a costly descent, while this one's fits are known.
                agreed = self._neighbourhoods.agreed()
                usual = self._descend(Descent(self, agreed, budget, exact=False), None)
                masks = masks if self._is_worth_fitting(masks, usual, budget) else usual
        descent = Descent(self, self._with_a_fit(masks, budget), budget, exact=True)
        if optimum is None and masks is not start and not is_guess:
            descent.move_to(start)
        return self._descend(descent, optimum)

    def _descend(self, descent: Descent, optimum: Masks | None) -> Masks:
        if optimum is None:
            descent.run()
        else:
            self._adapt(descent, optimum)
        trusted = self.sketches and self.forecaster is not None and self.forecaster.is_exact
        checks_doubtful_flips = (
            descent.exact != trusted
        )  # a surrogate that is exact is the cheaper to check
        if checks_doubtful_flips and (
            optimum is None or self._distrusts_forecasts or descent.gain(optimum) < -LEAST_GAIN
        ):
            descent.run(thorough=True)
        return descent.masks

    def _adapt(self, descent: Descent, optimum: Masks) -> None:
        """Descend from a variant of a local optimum, and take back what did not pay."""
        if self.sketches:
            descent.errors = self._forecast_errors(optimum)
        if not (self.sketches and descent.exact):
            descent.run(held={(a, b) for a, b in edges_of(descent.masks ^ optimum).tolist()})
            # Where a change has cost this much, the descent would only find its way back.
            hopeless = _HOPELESS * sum(self.score.penalties) or math.inf
            if not self._distrusts_forecasts and descent.gain(optimum) > hopeless:
                descent.take_better(descent.parts_of(optimum), hopeless)
        descent.run()
        reached, parts = descent.masks, descent.parts_of(optimum)
        if len(parts) > 1:
            descent.take_better(parts)
            if np.array_equal(descent.masks, optimum):  # another optimum is of more use
                descent.masks = reached
            elif descent.masks is not reached:
                descent.run()

    def _forecast_errors(self, optimum: Masks) -> dict[tuple[int, int], float]:
        """Give the gains that are forecast at a local optimum, which are known to be none."""
        rows, errors = rows_of(optimum), {}
        regions: Regions = {}
        for (a, b), gain, _ in zip(*self.forecast(optimum, thorough=False), strict=True):
            if self.permits(rows, a, b, regions):
                errors[a, b] = gain
        return errors

    def _is_worth_fitting(self, masks: Masks, optimum: Masks, budget: Budget) -> bool:
        if self.effort(masks) == EASY:
            return not np.array_equal(masks, optimum)
        least_gain = math.log2(self.effort(masks) / EASY)  # more, the costlier the fits
        return not budget.out_of_time() and self.gain(optimum, masks, exact=False) > least_gain

    def _with_a_fit(self, masks: Masks, budget: Budget) -> Masks:
        """Drop every other edge for as long as the graph has no fit and some can go."""
        budget.spend(1)
        while self.score.evaluate(masks)[0] == math.inf:
            optional = edges_of(masks & ~self.space.required)
            thinner = nearest_in_space(flipped(masks, optional[::2].tolist()), self.space)
            if count_arcs(thinner) >= count_arcs(masks):
                return masks
            masks = thinner
            budget.spend(1)
        budget.answered = True
        return masks

    def with_better_parts(self, masks: Masks, other: Masks, budget: Budget) -> Masks:
        """Take over each connected set of another graph's differences that lowers the score."""
        descent = Descent(self, masks, budget, exact=self.effort(masks) == EASY)
        descent.take_better(descent.parts_of(other))
        return descent.masks

    def permits(self, rows: Rows, a: int, b: int, regions: Regions | None = None) -> bool:
        """Tell whether a free pair's flip keeps to decomposability and the limit on neighbours."""
        degree = max(rows[a].bit_count(), rows[b].bit_count())
        if degree >= self._most_neighbours and not rows[a] >> b & 1:
            return False
        return can_flip(self.space, rows, a, b, regions)

    def neighbours(self, masks: Masks, count: int, _ties: int) -> Iterator[Masks]:
        """Yield the ``count`` graphs one flip away that have the best forecasts."""
        space, rows = self.space, rows_of(masks)
        if self.forecaster is not None:
            costs = -self.forecaster.gains(masks)
        else:
            costs, count = np.where(unpack(masks), -1.0, 0.0), MOST_UNRANKED
        for a, b in cheapest_first(costs, np.triu(unpack(space.allowed & ~space.required))):
            other = flipped(masks, [(a, b)])
            # An edge that pays nothing can multiply the cells of a fit many times over.
            if can_flip(space, rows, a, b) and self.effort(other) <= 2 * self.effort(masks):
                yield other
                if not (count := count - 1):
                    return

    def gain(self, masks: Masks, other: Masks, *, exact: bool) -> float:
        """Give the fall in the score from one graph to another, or its forecast."""
        if self.forecaster is not None and not exact:
            try:
                return self.forecaster.gain(masks, other)
            except OvertimeError:
                return -math.inf
        value = self.score.evaluate(other)[0]
        return self.score.evaluate(masks)[0] - value if math.isfinite(value) else -math.inf

    def is_cheap(self, masks: Masks) -> bool:
        """Tell whether a graph is worth fitting on the off chance."""
        return self.effort(masks) == EASY

    def near_misses(self, masks: Masks, budget: Budget) -> list[list[int]]:
        """List the flips that come closest to improving a graph, the closest first."""
        return [] if budget.out_of_time() else self.forecast(masks).pairs

    def least_score(self, least: Masks, greatest: Masks) -> float:
        """Bound the score of the graphs between two, by the one's fit and the other's size."""
        small, best_fit = self.score.evaluate(least), self.score.evaluate(greatest).fit
        if small.fit == math.inf or best_fit == math.inf:
            return math.inf if small.fit == math.inf else -math.inf
        return best_fit + self.score.penalty * small.complexity

    def effort(self, masks: Masks) -> int:
        """Say how costly a graph is to fit. All that are cheap count as `EASY`."""
        if self.forecaster is None or self._is_easy:
            return EASY
        key = masks.tobytes()
        return self._efforts.get(key) or self._efforts.keep(
            key, effort(self.forecaster.score, rows_of(masks)), len(key)
        )

    def forecast(self, masks: Masks, *, thorough: bool = True) -> Forecast:
        """List the flips that might improve a graph, or unless ``thorough`` those that should."""
        if self.forecaster is None:
            return self._every_flip
        try:
            return self.forecaster(masks, thorough=thorough)
        except OvertimeError:
            return Forecast([], [], [])
