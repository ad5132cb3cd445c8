"""Local scores one at a time, for operators written in Python."""

import math
from collections.abc import Hashable, Mapping
from functools import lru_cache
from numbers import Integral
from typing import Any

import numpy as np

from evograph.foundation.errors import EvographError, check_choice
from evograph.graphs.space import Space
from evograph.scores.dag.score import DagScore, terms_of
from evograph.scores.score import Score

__all__ = ["LocalScores"]

_REMEMBERED = 1 << 18


class LocalScores:
    """Remembers each answer as it was asked for, and again by its set of parents."""

    def __init__(self, score: Score, space: Space) -> None:
        if not isinstance(score, DagScore):
            raise EvographError("Only a DAG score that adds up over the nodes has local scores.")
        self._score, numbers = score, {number: number for number in range(len(space))}
        self._indexes: dict[str | None, Mapping[Any, int]] = {
            "name": space.index,
            "number": numbers,
            None: numbers | space.index,
        }
        if any(isinstance(name, Integral) and name != place for name, place in space.index.items()):
            del self._indexes[None]
        self.of = lru_cache(_REMEMBERED)(self._look_up)
        self._of_set = lru_cache(_REMEMBERED)(self._work_out)

    def _look_up(self, node: Hashable, parents: tuple[Hashable, ...], by: str | None) -> float:
        if by not in self._indexes:
            if by is not None:
                check_choice("value of by", by, ["name", "number"])
            raise EvographError(
                "The variables' names are numbers, but not their places in space.names. Say which "
                'you mean, with by="name" or by="number".'
            )
        index = self._indexes[by]
        try:
            return self._of_set(index[node], *sorted({index[parent] for parent in parents}))
        except KeyError as error:
            raise EvographError(f"The problem has no variable {error.args[0]!r}.") from None

    def _work_out(self, node: int, *parents: int) -> float:
        if node in parents:
            raise EvographError("A node cannot be its own parent.")
        score = self._score
        fit, n_params = terms_of(score.model, node, np.array(parents, np.int64))
        score.meter[0] += 1
        parameter, edge = score.penalties
        share = fit + parameter * n_params + edge * len(parents)
        return share if math.isfinite(share) else math.inf
