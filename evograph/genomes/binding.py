"""Handing operators what they ask for by name: ``rng``, ``problem``, ``budget``, ``toolbox``."""

import functools
import inspect
from annotationlib import Format
from collections.abc import Callable
from typing import Any

import numpy as np
from deap import base

from evograph.foundation.errors import EvographError
from evograph.genomes.choice import OneOf
from evograph.genomes.genome import Genome, Repaired
from evograph.genomes.problem import Problem
from evograph.numerics.randomness import seeded
from evograph.search.budget import Budget

__all__ = [
    "bind",
    "genome_of",
    "innermost",
    "is_built_in",
    "is_deaps",
    "named_choices",
    "operator_name",
    "problem_of",
    "rebound",
    "slots_of",
]


_WHEELS = ("selRoulette", "selStochasticUniversalSampling")


def slots_of(toolbox: base.Toolbox) -> dict[str, Callable[..., Any]]:
    """Give a toolbox's operators by slot."""
    return {name: value for name, value in vars(toolbox).items() if callable(value)}


def problem_of(toolbox: base.Toolbox) -> Problem:
    """Find the problem that a toolbox was made for."""
    if not isinstance(toolbox, base.Toolbox):
        raise EvographError(
            f"Expected a toolbox, such as eg.dag_toolbox(data), not {type(toolbox).__name__}."
        )
    keywords = (getattr(slot, "keywords", {}) for slot in slots_of(toolbox).values())
    for candidate in (getattr(toolbox, "problem", None), *(k.get("problem") for k in keywords)):
        if isinstance(candidate, Problem):
            return candidate
    raise EvographError(
        "The toolbox has no problem. Make it with eg.dag_toolbox or eg.undirected_toolbox, or "
        'call toolbox.register("evaluate", eg.evaluate, problem=eg.dag_problem(data)).'
    )


def genome_of(toolbox: base.Toolbox, problem: Problem) -> type[Genome]:
    """Find the class of a toolbox's individuals, without touching a run's generator or budget."""
    kind = getattr(toolbox.individual, "keywords", {}).get("kind")
    if isinstance(kind, type) and is_built_in(toolbox.individual):
        return kind
    with seeded(0):
        return type(
            rebound(toolbox, problem, rng=np.random.default_rng(0), budget=Budget()).individual()
        )


def innermost(operator: Callable[..., Any]) -> Callable[..., Any]:
    """Give the function beneath any partial applications."""
    while isinstance(operator, functools.partial):
        operator = operator.func
    return operator


def is_built_in(operator: Callable[..., Any]) -> bool:
    """Tell whether an operator is this package's own, so keeps genomes valid and uses ``rng``."""
    function = innermost(operator)
    if isinstance(function, OneOf):
        return all(map(is_built_in, function.weights))
    if isinstance(function, Repaired):
        return is_built_in(function.operator)
    # Not __module__, which a user's decorator copies from the function that it wraps.
    home = getattr(function, "__globals__", {}).get("__name__", type(function).__module__)
    return str(home).startswith("evograph.")


def is_deaps(operator: Callable[..., Any]) -> bool:
    """Tell whether an operator is one of DEAP's stock."""
    return str(getattr(innermost(operator), "__module__", "")).startswith("deap.")


def named_choices(operator: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    """List the operators that a slot chooses among, each under a name of its own."""
    choices = _choices(operator)
    plain = [operator_name(choice) for choice in choices]
    named: dict[str, Callable[..., Any]] = {}
    for place, (name, choice) in enumerate(zip(plain, choices, strict=True)):
        if plain.count(name) > 1:
            options = getattr(choice, "keywords", {}).items()
            shown = [
                f"{key}={value}" for key, value in options if isinstance(value, float | int | str)
            ]
            name += f"({', '.join(shown)})" if shown else ""
        named[f"{name} #{place + 1}" if name in named else name] = choice
    return named


def _choices(operator: Callable[..., Any]) -> list[Callable[..., Any]]:
    if isinstance(operator, OneOf):
        return [leaf for choice in operator.weights for leaf in _choices(choice)]
    return [operator]


def operator_name(operator: Callable[..., Any]) -> str:
    """Give the name of the function or class behind an operator."""
    function = innermost(operator)
    return getattr(function, "__name__", type(function).__name__)


@functools.lru_cache(maxsize=256)
def _parameters(function: Callable[..., Any]) -> frozenset[str]:
    try:
        return frozenset(inspect.signature(function, annotation_format=Format.STRING).parameters)
    except TypeError, ValueError:  # some built-in functions have no signature
        return frozenset()


def bind(operator: Callable[..., Any], context: dict[str, Any]) -> Callable[..., Any]:
    """Give the operator each item of the context that it has a parameter for."""
    function = operator
    arguments: tuple[Any, ...] = ()
    options: dict[str, Any] = {}
    while isinstance(function, functools.partial):
        arguments, options = function.args + arguments, function.keywords | options
        function = function.func
    if isinstance(function, OneOf):
        return function.among(
            {
                bind(functools.partial(choice, *arguments, **options), context): weight
                for choice, weight in function.weights.items()
            }
        )
    if (
        getattr(function, "__name__", "") in _WHEELS
        and "fit_attr" not in options
        and is_deaps(function)
    ):
        raise EvographError(
            f"DEAP's {function.__name__} favours high values, and here lower is better. Use "
            "eg.select_roulette, with universal=True for stochastic universal sampling."
        )
    # DEAP's idiom for a population holds the individual's operator as an argument.
    arguments = tuple(
        bind(a, context) if isinstance(a, functools.partial) else a for a in arguments
    )
    # A user's callable object may not be hashable, and should not be kept alive by a cache.
    wanted = (_parameters if is_built_in(function) else _parameters.__wrapped__)(function)
    options |= {name: value for name, value in context.items() if name in wanted or name in options}
    return functools.partial(function, *arguments, **options)


def rebound(toolbox: base.Toolbox, problem: Problem, **context: Any) -> base.Toolbox:
    """Copy a toolbox for another problem, keeping whatever operators the user registered.

    Examples
    --------
    >>> toolbox = eg.dag_toolbox(eg.example())
    >>> rebound(toolbox, toolbox.problem.with_penalty(3)).problem.score.penalty
    3.0
    """
    other = object.__new__(base.Toolbox)
    context |= {"problem": problem, "toolbox": other}
    for name, operator in slots_of(toolbox).items():
        setattr(other, name, operator if name in ("clone", "map") else bind(operator, context))
    other.problem = problem
    return other
