"""The user's own scores, written in plain Python."""

import inspect
import math
from annotationlib import Format
from collections.abc import Callable, Hashable
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any, NamedTuple, Protocol

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Ints, Masks
from evograph.foundation.errors import EvographError
from evograph.graphs.graph import Graph
from evograph.graphs.kinds.kind import Kind
from evograph.graphs.space import Space
from evograph.numerics.jit.callbacks import Callback, call_back
from evograph.scores.cache import Cache
from evograph.scores.dag.score import DagScore
from evograph.scores.score import Score

__all__ = ["CustomLocalScore", "CustomModel", "CustomScore", "LocalScore"]

_REMEMBERED_SETS = 1 << 21


class LocalScore(Protocol):
    """What a score of your own needs. It does not have to inherit from this.

    Give it ``equivalent = True`` if DAGs with the same pattern always score the same, and the
    result's ``graph`` will be the pattern.

    Examples
    --------
    >>> class Wanted:
    ...     def local_score(self, node, parents):
    ...         return len(set(parents) ^ ({"pests"} if node == "harvest" else set()))
    >>> eg.learn_dag(eg.example(), score=Wanted()).graph.directed
    (('pests', 'harvest'),)
    """

    def local_score(self, node: Any, parents: tuple[Any, ...]) -> float:
        """Score a column given its parents, all by name. Lower is better, and NaN never wins."""


def _name_of(score: object) -> str:
    # Brackets keep a function called "bic" from passing for the built-in criterion.
    return f"<{getattr(score, '__name__', type(score).__name__)}>"


def _check_arguments(function: Callable[..., Any], count: int, message: str) -> None:
    try:
        inspect.signature(function, annotation_format=Format.STRING).bind(*range(count))
    except TypeError:
        raise EvographError(message) from None
    except ValueError:  # some built-in functions have no signature
        return


def _checked(value: object, case: Callable[[], str]) -> float:
    if not isinstance(value, Real) or value == -math.inf:
        raise EvographError(
            f"Your score gave {value!r} for {case()}. It must give a number above -inf: lower is "
            "better, and inf or NaN rules a model out."
        )
    return math.inf if math.isnan(value) else float(value)


class CustomModel(NamedTuple):
    """The way from the compiled search to a local score in Python."""

    token: int
    parents: Ints

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's score, and its number of parents for its parameters."""
        for place in range(len(parents)):
            self.parents[place] = parents[place]
        return call_back(self.token, node, len(parents))


class CustomLocalScore(DagScore):
    """The sum of a `LocalScore` over the nodes."""

    def __init__(self, dataset: Dataset, score: LocalScore) -> None:
        super().__init__(dataset, "custom", _name_of(score), 1.0)
        self.choice, self._score = None, score
        self.equivalent = bool(getattr(score, "equivalent", False))
        _check_arguments(
            score.local_score,
            2,
            "score must be an object, not a class, whose method is local_score(node, parents).",
        )

    @cached_property
    def _link(self) -> tuple[Callback, Ints]:
        names, local_score = self.dataset.names, self._score.local_score
        column_of = {name: place for place, name in enumerate(self.dataset.columns)}
        asked = np.empty(len(names), np.int64)

        @lru_cache(_REMEMBERED_SETS)
        def terms(node: int, *numbers: int) -> tuple[float, float]:
            named: list[Hashable] = [names[number] for number in numbers]
            parents = tuple(sorted(named, key=column_of.__getitem__))
            value = local_score(names[node], parents)
            return _checked(value, lambda: f"{names[node]!r} given {parents}"), float(len(parents))

        return Callback(lambda node, size: terms(node, *asked[:size].tolist())), asked

    def build_model(self) -> CustomModel:
        """Make the family's own named tuple."""
        callback, asked = self._link
        return CustomModel(callback.token, asked)


class CustomScore(Score):
    """A function of the whole graph."""

    def __init__(self, dataset: Dataset, function: Callable[[Graph], float], kind: Kind) -> None:
        super().__init__(dataset, "custom", _name_of(function), 1.0)
        self.choice, self._function = None, function
        self.equivalent = bool(getattr(function, "equivalent", False))
        self._space = Space.unconstrained(dataset.names, kind=kind, columns=dataset.columns)
        self._known: Cache[tuple[float, float, int]] = Cache()
        _check_arguments(
            function,
            1,
            "A function given as score takes one argument, the graph. For a score of a node and "
            "its parents, give an object with a method local_score(node, parents).",
        )

    def measure(self, masks: Masks) -> tuple[float, float, int]:
        """Give a graph's score, and its number of edges for its parameters too."""
        if (known := self._known.get(key := masks.tobytes())) is None:
            graph = self._space.decode(masks)
            value = _checked(self._function(graph), lambda: repr(graph))
            known = self._known.keep(key, (value, graph.n_edges, graph.n_edges), len(key))
        return known
