"""A run's own copy of the user's operators: fresh at its start, watched, and saved with it."""

import copy
import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import base

from evograph.foundation.errors import EvographError
from evograph.genomes.binding import innermost, is_built_in, problem_of, slots_of
from evograph.genomes.choice import AdaptiveOneOf, OneOf
from evograph.genomes.genome import Repaired
from evograph.runs.fingerprint import PLAIN

__all__ = ["Watched", "fresh_copy", "is_foreign", "memory_of", "recall", "unwatched"]


def is_foreign(algorithm: object, toolbox: base.Toolbox) -> bool:
    """Tell whether a search has any part that is not this package's own."""
    operators = (op for slot, op in slots_of(toolbox).items() if slot not in ("clone", "map"))
    return _has_foreign_part(algorithm) or not all(map(is_built_in, operators))


def _has_foreign_part(algorithm: object) -> bool:
    parts = getattr(algorithm, "__dict__", {}).values()
    return not type(algorithm).__module__.startswith("evograph.") or any(
        _has_foreign_part(part) if hasattr(part, "advance") else callable(part) for part in parts
    )


def fresh_copy[Parts](parts: Parts, toolbox: base.Toolbox) -> Parts:
    """Copy operators, algorithms or callbacks with their state. The problem stays shared."""
    problem = problem_of(toolbox)
    shared = [problem, problem.score, problem.space, problem.dataset]
    shared += [getattr(toolbox, slot, None) for slot in ("map", "clone")]
    try:
        return copy.deepcopy(parts, {id(item): item for item in shared})
    except TypeError as error:
        raise EvographError(
            f"Each run starts from a fresh copy of your operators and algorithm, but: {error}. "
            "Keep that outside the object, or give the object a __deepcopy__."
        ) from error


class Watched(functools.partial[Any]):
    """A slot of a run's toolbox. Calls to it go through the run, which counts them."""

    operator: Callable[..., Any]
    watcher: Callable[..., Any]

    @classmethod
    def by(cls, watcher: Callable[..., Any], operator: Callable[..., Any]) -> Watched:
        """Have a function called in the operator's place."""
        self = cls(operator)
        self.operator, self.watcher = operator, watcher
        return self

    @property
    def keywords(self) -> dict[str, Any]:
        """The operator's own options, which an algorithm may adapt."""
        return getattr(self.operator, "keywords", {})

    def __getattr__(self, name: str) -> Any:
        return getattr(self.operator, name)

    def __call__(self, /, *arguments: Any, **options: Any) -> Any:
        """Call the watcher."""
        return self.watcher(*arguments, **options)


def unwatched(operator: Any) -> Any:
    """Give the operator itself."""
    return operator.operator if type(operator) is Watched else operator


def _keepers(operator: Any) -> list[Any]:
    """List the objects in an operator that can remember something from call to call."""
    inner: Any = innermost(unwatched(operator))
    if isinstance(inner, OneOf):
        within = [keeper for choice in inner.weights for keeper in _keepers(choice)]
        return [inner, *within] if isinstance(inner, AdaptiveOneOf) else within
    if isinstance(inner, Repaired):
        return _keepers(inner.operator)
    inner = inner.__self__ if inspect.ismethod(inner) else inner
    is_object = hasattr(inner, "__dict__") and not (
        inspect.isroutine(inner) or inspect.isclass(inner)
    )
    return [inner] if is_object else []


def _all_keepers(toolbox: base.Toolbox) -> list[Any]:
    slots = sorted(slots_of(toolbox).items())
    return [each for slot, op in slots if slot not in ("clone", "map") for each in _keepers(op)]


def _is_plain(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return all(map(_is_plain, value.items() if isinstance(value, dict) else value))
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    return type(value) in PLAIN


def memory_of(toolbox: base.Toolbox) -> list[dict[str, Any]]:
    """Give those attributes of the operator objects that a file can hold."""
    return [
        {name: value for name, value in vars(keeper).items() if _is_plain(value)}
        for keeper in _all_keepers(toolbox)
    ]


def recall(toolbox: base.Toolbox, memory: list[dict[str, Any]]) -> None:
    """Undo `memory_of`."""
    for keeper, attributes in zip(_all_keepers(toolbox), memory, strict=False):
        vars(keeper).update(attributes)
