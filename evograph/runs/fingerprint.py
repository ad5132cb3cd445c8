"""Digests of what defines a search, by which a file made for another one is recognised."""

import dataclasses
import functools
import hashlib
import types
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from deap import base

from evograph.foundation.errors import EvographError, quote
from evograph.genomes.binding import is_built_in, slots_of
from evograph.genomes.choice import OneOf
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.graphs.graph import Graph
from evograph.numerics.masks import masks_from_arcs, symmetrised

__all__ = ["check_same", "fingerprint", "problem_fingerprints"]

_PLAIN = (type(None), bool, int, float, str, bytes)
_SUPPLIED = ("problem", "toolbox", "rng", "budget")


def fingerprint(value: Any) -> str:
    """Digest settings, graphs and operators, the same in every process.

    A user's function counts with its code, so that an edit shows. What it calls does not.
    """
    return hashlib.sha256(repr(_describe(value)).encode()).hexdigest()[:16]


def problem_fingerprints(problem: Problem) -> dict[str, str]:
    """Digest the data, the score and the knowledge, each apart."""
    score, space = problem.score, problem.space
    # A score of the user's own shows its settings only in its values.
    nodes = np.arange(len(space))
    chain = masks_from_arcs(len(space), np.column_stack([nodes[:-1], nodes[1:]]))
    probe = score.evaluate((chain if space.directed else symmetrised(chain)) & space.allowed)
    rules = space.directed, space.allowed, space.required, space.max_parents, space.decomposable
    return {
        "data": problem.dataset.fingerprint,
        "knowledge": fingerprint(rules),
        "score": fingerprint([score.family, score.name, score.penalty, f"{probe[0]:.8g}"]),
    }


def check_same(stored: Mapping[str, str], present: Mapping[str, str], file: str) -> None:
    """Refuse a file whose fingerprints are not the present ones, and say which differ."""
    if aspects := [key for key in {**present, **stored} if stored.get(key) != present.get(key)]:
        raise EvographError(
            f"{file} was made for another definition, which differs in {quote(aspects)}. "
            "Delete it or choose another path."
        )


def _describe(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, _PLAIN):
        return value
    if isinstance(value, list | tuple):
        return [_describe(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(repr(_describe(item)) for item in value)
    if isinstance(value, Mapping):
        return sorted(repr(_describe(pair)) for pair in value.items())
    if isinstance(value, np.ndarray):
        content = str(value.tolist()).encode() if value.dtype.hasobject else value.tobytes()
        return value.shape, hashlib.sha256(content).hexdigest()
    if isinstance(value, pd.DataFrame | pd.Series):
        return _describe(pd.util.hash_pandas_object(value).to_numpy())
    if isinstance(value, Genome):
        return _describe(value.masks())
    if isinstance(value, Graph):
        return sorted(map(str, value.directed)), sorted(map(str, value.undirected))
    if isinstance(value, base.Toolbox):
        slots = slots_of(value)
        return _describe({name: slots[name] for name in slots.keys() - {"map", "clone"}})
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        settings = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return _describe([type(value), settings])
    return _describe_code(value)


def _describe_code(value: Any) -> Any:
    if isinstance(value, functools.partial):
        options = {key: item for key, item in value.keywords.items() if key not in _SUPPLIED}
        function = _describe(value.func)
        return [function, _describe([value.args, options])] if value.args or options else function
    if isinstance(value, OneOf):
        return _describe(list(value.weights.items()))
    if isinstance(value, types.CodeType):
        return _describe([value.co_code, value.co_consts, value.co_names])
    if isinstance(value, types.FunctionType) and not is_built_in(value):
        # What can change, such as a list that collects results, is no part of a definition.
        enclosed = [cell.cell_contents for cell in value.__closure__ or ()]
        fixed = [item for item in enclosed if isinstance(item, _PLAIN)]
        defaults, wrapped = (
            [value.__defaults__, value.__kwdefaults__],
            vars(value).get("__wrapped__"),
        )
        return _describe([value.__code__, defaults, fixed, wrapped])
    if hasattr(value, "__wrapped__"):
        return type(value).__qualname__, _describe(value.__wrapped__)
    if isinstance(value, type) and not value.__module__.startswith("evograph."):
        methods = [item for item in vars(value).values() if isinstance(item, types.FunctionType)]
        return value.__qualname__, _describe([method.__code__ for method in methods])
    if hasattr(value, "__qualname__"):
        return value.__qualname__
    attributes = getattr(value, "__dict__", {})
    settings = {key: item for key, item in attributes.items() if isinstance(item, _PLAIN)}
    return _describe([type(value), settings])
