"""The short searches by which readings are compared and unknown cells are drawn."""

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.adaptive.design import Design
from evograph.families.adaptive.statistics import Statistics
from evograph.families.discrete.score import DiscreteScore
from evograph.foundation.arrays import Bools
from evograph.foundation.overtime import is_overtime
from evograph.graphs.kinds import DAG
from evograph.graphs.space import Space
from evograph.numerics.masks import empty_masks, unpack
from evograph.scores.dag.score import DagScore
from evograph.search.budget import Budget
from evograph.search.dag.descent import OrderSearch

__all__ = ["Pilots", "blankets_of"]

_GENEROUS = 0.5  # the penalty of a graph that should hold every edge that any answer has
_MANY = 50  # variables, beyond which long slides and cheap curves take most of a search's time


class _Watchful(Budget):
    """Ends a pilot when the time for setting the score up is over."""

    def out_of_time(self) -> str | None:
        return "time" if is_overtime() else None


class Pilots:
    """Searches of one table. Each gives, by node, which variables are its parents."""

    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset

    def of_design(
        self,
        design: Design,
        bends: Bools | None = None,
        has_shape: Bools | None = None,
        mixers: Bools | None = None,
        penalty: float = 1.0,
    ) -> Bools:
        """Search with the features as they are."""
        if is_overtime():
            return np.zeros((len(design), len(design)), np.bool_)
        statistics = Statistics.of(self._dataset, design, bends, has_shape, mixers)
        return self._descend(statistics.score("", "ebic", penalty))

    def generous(self, design: Design, bends: Bools | None = None) -> Bools:
        """Search at a low penalty."""
        return self.of_design(design, None if len(design) > _MANY else bends, penalty=_GENEROUS)

    def of_tables(self, table: Dataset, *, generous: bool = False) -> Bools:
        """Search with tables of probabilities."""
        return self._descend(DiscreteScore(table, "", "ebic", _GENEROUS if generous else 1.0))

    def _descend(self, score: DagScore) -> Bools:
        space = score.restrict(Space.unconstrained(self._dataset.names, kind=DAG))
        order, masks = score.promising_order(np.random.default_rng(0)), empty_masks(len(space))
        # The first order is a guess for straight lines, which anything else may overturn.
        is_straight = score.equivalent and not score.dataset.n_discrete
        kicks, stream = 0 if is_straight else len(space), np.zeros(1, np.uint64)
        reach = score.reach if len(space) > _MANY else np.inf
        OrderSearch(score, space, reach=reach).improve(
            order, masks, kicks=kicks, stream=stream, budget=_Watchful()
        )
        return unpack(masks)


def blankets_of(parents: Bools) -> Bools:
    """Give each node's parents, children and children's parents."""
    blankets = np.zeros_like(parents)
    for node, row in enumerate(parents):
        family = np.append(np.flatnonzero(row), node)
        blankets[family[:, None], family] = True
    np.fill_diagonal(blankets, False)
    return blankets
