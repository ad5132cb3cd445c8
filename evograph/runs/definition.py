"""What a file records of its search, and how that wins over arguments left at their defaults.

A search is recorded by aspect: the algorithm, and each slot of the toolbox. One that is wholly
built in has its ``value``, from which it can be built again, and what was ``asked`` for, which
leaves out the defaults. Any other has digests.
"""

import copy
import dataclasses
import functools
import importlib
import inspect
import math
import pkgutil
from annotationlib import Format
from collections.abc import Collection
from dataclasses import replace
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from deap import base

from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError, quote
from evograph.genomes.binding import genome_of, problem_of, rebound, slots_of
from evograph.genomes.choice import AdaptiveOneOf, OneOf
from evograph.genomes.problem import Problem
from evograph.genomes.toolbox import dag_problem, genome_name, problem_for
from evograph.graphs.space import Space
from evograph.numerics.masks import masks_from_arcs
from evograph.runs.fingerprint import (
    PLAIN,
    PYTHON,
    SUPPLIED,
    code_fingerprints,
    fingerprint,
    first_name,
)

__all__ = [
    "Record",
    "Resumed",
    "built",
    "chain",
    "check_same",
    "problem_record",
    "resumed_problem",
    "resumed_search",
    "search_record",
    "spelled",
    "unsaid",
]

type Record = dict[str, Any]
_HOMES = ("evograph.genomes", "evograph.algorithms")


def check_same(differing: Collection[str], file: str, advice: str) -> None:
    """Refuse a file if any aspects differ, and say which."""
    if differing:
        raise EvographError(
            f"{file} was made for another definition, which differs in {quote(list(differing))}. "
            + advice
        )


def chain(space: Space, steps: tuple[int, ...] = (1,)) -> Masks:
    """Give the graph that joins the variables so many steps apart, as far as that is allowed."""
    size = len(space)
    edges = [(a, a + step) for step in steps for a in range(size) if 0 <= a + step < size]
    arcs = np.array(space.kind.arcs(edges), np.int64).reshape(-1, 2)
    return masks_from_arcs(size, arcs) & space.allowed


def unsaid(problem: Problem) -> list[str]:
    """Name the options of the score that were left at their defaults."""
    posed, defaults = problem.posed, dag_problem.__kwdefaults__ or {}
    return [key for key in ("score", "penalty", "family") if posed.get(key, ...) == defaults[key]]


def problem_record(problem: Problem) -> Record:
    """Record the data, the knowledge and the score."""
    score, space = problem.score, problem.space
    model = {"score": score.name, "penalty": score.penalty, "family": score.family}
    rules = space.kind.name, space.allowed, space.required, space.max_parents, space.decomposable
    return {
        "data": problem.dataset.fingerprint,
        "knowledge": fingerprint(rules),
        "score": model,
        "unsaid": unsaid(problem),
        "edge_cost": score.edge_cost,
        # A score of the user's own shows its settings only in its values.
        "probes": [str(score.evaluate(chain(space, steps))[0]) for steps in ((1,), (-1,), (1, 2))],
    }


def resumed_problem(stored: Record, problem: Problem) -> tuple[Problem, list[str]]:
    """Give the problem under the defaults that it was stored with, and what still differs."""
    present = problem_record(problem)
    former = {key: stored["score"][key] for key in stored["unsaid"] if key in present["unsaid"]}
    if present["score"] != present["score"] | former == stored["score"]:
        try:
            problem = problem_for(**problem.posed | former)
        except EvographError:
            return problem, ["data"]
        present = problem_record(problem)
    differing = [key for key in ("data", "knowledge", "score") if stored[key] != present[key]]
    if not differing and stored["edge_cost"] != present["edge_cost"]:
        problem = replace(problem, score=problem.score.repriced(edge_cost=stored["edge_cost"]))
        present = problem_record(problem)
    probes = zip(stored["probes"], present["probes"], strict=True)
    alike = all(a == b or math.isclose(float(a), float(b), rel_tol=1e-7) for a, b in probes)
    return problem, differing or ([] if alike else ["score"])


def spelled(value: Any, *, defaults: bool) -> Any:
    """Give what is wholly built in as JSON, with or without its defaults. Else raise TypeError."""
    spell = functools.partial(spelled, defaults=defaults)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, PLAIN) and value not in (math.inf, -math.inf):
        return value
    if isinstance(value, list | tuple):
        return list(map(spell, value))
    given: Record = {}
    while isinstance(value, functools.partial) and not value.args:
        given, value = value.keywords | given, value.func
    given = {key: item for key, item in given.items() if key not in SUPPLIED}
    if type(value) in (OneOf, AdaptiveOneOf) and not given:
        return {"one of": spell(list(value.weights.items())), **value.options}
    usual = dict(getattr(value, "__kwdefaults__", None) or {})
    if is_made := dataclasses.is_dataclass(type(value)):
        usual = {field.name: field.default for field in dataclasses.fields(value)}
        given, value = {key: getattr(value, key) for key in usual}, type(value)
        given = {key: item for key, item in given.items() if not _equal(item, usual[key])}
    home = value.__module__ if isinstance(value, type) else None
    home = value.__globals__.get("__name__") if inspect.isfunction(value) else home
    if not str(home).startswith(_HOMES) or "<" in value.__qualname__:
        raise TypeError
    options = usual | given if defaults else given
    options = {key: spell(item) for key, item in options.items() if key not in SUPPLIED}
    return {"make" if is_made else "call": first_name(value), "with": options}


def _equal(value: Any, default: Any) -> bool:
    return isinstance(value, (*PLAIN, tuple)) and bool(value == default)


@functools.cache
def _built_ins() -> dict[str, Any]:
    found: Record = {}
    for home in _HOMES:
        for module in pkgutil.walk_packages(importlib.import_module(home).__path__, f"{home}."):
            members = vars(importlib.import_module(module.name)).values()
            found |= {
                first_name(member): member
                for member in members
                if isinstance(member, type | FunctionType) and member.__module__ == module.name
            }
    return found


def built(data: Any) -> Any:
    """Undo `spelled`, but for options that are no more. Raise KeyError for what is gone."""
    if isinstance(data, list):
        return tuple(map(built, data))
    if not isinstance(data, dict):
        return data
    if "one of" in data:
        weights = {functools.partial(choice): weight for choice, weight in built(data["one of"])}
        options = {key: data[key] for key in data.keys() - {"one of"}}
        return AdaptiveOneOf(weights, **options) if options else OneOf(weights)
    maker = _built_ins()[data.get("make") or data["call"]]
    known = inspect.signature(maker, annotation_format=Format.STRING).parameters
    options = {key: built(item) for key, item in data["with"].items() if key in known}
    if "make" in data:
        return maker(**options)
    return functools.partial(maker, **options) if options else maker


def _aspects(algorithm: Any, toolbox: base.Toolbox) -> Record:
    slots = slots_of(toolbox)
    return {"algorithm": algorithm} | {k: slots[k] for k in sorted(slots.keys() - {"map", "clone"})}


def search_record(algorithm: Any, toolbox: base.Toolbox, *, with_mutable: bool = True) -> Record:
    """Record an algorithm and its operators, by aspect."""
    problem, improves = problem_of(toolbox), hasattr(toolbox, "improve")
    genome = genome_of(toolbox, problem)
    usual, record = _aspects(None, algorithm.default_toolbox(problem, genome, improves)), {}
    for aspect, part in _aspects(algorithm, toolbox).items():
        try:
            value, asked = spelled(part, defaults=True), spelled(part, defaults=False)
            is_usual = value == spelled(usual.get(aspect), defaults=True)
            default = [genome_name(genome), improves] if is_usual else None
            record[aspect] = {"value": value, "asked": asked, "default for": default}
        except TypeError:
            record[aspect] = code_fingerprints(part, with_mutable=with_mutable)
    return record


class Resumed(NamedTuple):
    """A search as a file ran it, the aspects that differ, and those that may."""

    algorithm: Any
    toolbox: base.Toolbox
    differing: list[str]
    unsure: list[str]


def resumed_search(
    stored: Record, present: Record, algorithm: Any, toolbox: base.Toolbox, problem: Problem
) -> Resumed:
    """Put the stored settings in place of the defaults of a search, whose record is ``present``."""
    parts, unsure = _aspects(algorithm, toolbox), list[str]()
    differing = sorted(stored.keys() ^ present.keys())
    for aspect in sorted(stored.keys() & present.keys()):
        then, now = stored[aspect], present[aspect]
        key = next((key for key in ("value", PYTHON, "source") if key in then and key in now), None)
        if key is None:
            (differing if then and "value" in then | now else unsure).append(aspect)
        elif key == "value" and then[key] != now[key]:
            same_call = any(then[k] and then[k] == now[k] for k in ("asked", "default for"))
            try:
                parts[aspect] = built(then[key])
                if not same_call and spelled(parts[aspect], defaults=True) != now[key]:
                    differing.append(aspect)
            except KeyError:
                (unsure if same_call else differing).append(aspect)
        elif then[key] != now[key]:
            differing.append(aspect)
    algorithm, toolbox = parts.pop("algorithm"), copy.copy(toolbox)
    vars(toolbox).update(parts)
    return Resumed(algorithm, rebound(toolbox, problem), differing, unsure)
