"""Digests of data and of users' code, the same in every process."""

import ast
import functools
import hashlib
import inspect
import io
import re
import sys
import sysconfig
import textwrap
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.graphs.graph import Graph

__all__ = [
    "PLAIN",
    "PYTHON",
    "SUPPLIED",
    "code_fingerprints",
    "fingerprint",
    "first_name",
    "is_same_code",
]

FIRST_NAMES: dict[str, str] = {}
"""For each built-in operator or algorithm that has been renamed, the name that files know."""
PLAIN = (type(None), bool, int, float, str)
PYTHON = sys.implementation.cache_tag
SUPPLIED = ("problem", "toolbox", "rng", "budget")
_LIBRARIES = tuple(map(sysconfig.get_path, ("stdlib", "purelib", "platlib")))


def first_name(built_in: Any) -> str:
    """Give the name that a function or class of this package has in files."""
    name: str = built_in.__name__
    return FIRST_NAMES.get(name, name)


def fingerprint(value: Any, *, by_source: bool = False, with_mutable: bool = True) -> str:
    """Digest data, or a user's code with all that it holds, encloses or names as a global.

    Byte code shows what really runs, but only the source outlasts an upgrade of Python. Without
    ``with_mutable``, the lists, dicts and sets that a function can reach are taken for its logs.
    """
    described = _Description(by_source, with_mutable).of(value)
    return hashlib.sha256(repr(described).encode()).hexdigest()[:16]


def code_fingerprints(value: Any, *, with_mutable: bool) -> dict[str, str]:
    """Give the digests for this Python and for any other, as far as they can be had."""
    found = {}
    for key in (PYTHON, "source"):
        try:
            found[key] = fingerprint(value, by_source=key == "source", with_mutable=with_mutable)
        except OSError, SyntaxError, TypeError, RecursionError:  # no source, or hidden state
            continue
    return found


def is_same_code(then: Mapping[str, str], now: Mapping[str, str]) -> bool:
    """Tell whether two answers of `code_fingerprints` are known to be for the same."""
    return next(
        (then[key] == now[key] for key in (PYTHON, "source") if key in then and key in now), False
    )


def _is_users(module: types.ModuleType | None) -> bool:
    name = getattr(module, "__name__", "")
    if name.partition(".")[0] in ("evograph", *sys.stdlib_module_names):
        return False
    return not (getattr(module, "__file__", None) or "").startswith(_LIBRARIES)


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


class _Description:
    def __init__(self, by_source: bool, with_mutable: bool) -> None:
        self._by_source, self._with_mutable = by_source, with_mutable
        self._open: list[int] = []

    def of(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, (*PLAIN, bytes, complex)):
            return value
        if id(value) in self._open:
            return f"cycle {self._open.index(id(value))}"
        self._open.append(id(value))
        described = self._of_data(value)
        self._open.pop()
        return described

    def _of_data(self, value: Any) -> Any:
        if isinstance(value, list | tuple):
            return list(map(self.of, value))
        if isinstance(value, set | frozenset | Mapping):
            items = value.items() if isinstance(value, Mapping) else value
            return sorted(repr(self.of(item)) for item in items)
        if isinstance(value, np.ndarray):
            if value.dtype.hasobject:
                return self.of(value.tolist())
            return value.shape, hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, pd.DataFrame | pd.Series):
            return self.of([*map(list, value.axes[1:]), pd.util.hash_pandas_object(value).values])
        if isinstance(value, Genome):
            return self.of(value.masks())
        if isinstance(value, Graph):
            others = sorted(
                str(e) for e in value.edge_list() if e[2] not in ("directed", "undirected")
            )
            return sorted(map(str, value.directed)), sorted(map(str, value.undirected)), *others
        if isinstance(value, Problem):
            return self.of([value.dataset.fingerprint, value.score.name, value.score.penalties])
        return self._of_code(value)

    def _of_code(self, value: Any) -> Any:
        if isinstance(value, functools.partial):
            options = {key: item for key, item in value.keywords.items() if key not in SUPPLIED}
            return self.of([value.func, value.args, options])
        if isinstance(value, types.CodeType):
            return self.of([value.co_code, value.co_consts, value.co_names])
        if isinstance(value, types.FunctionType):
            return self._of_function(value)
        if hasattr(value, "py_func") or isinstance(value, staticmethod | classmethod):
            return self.of(value.__wrapped__)
        if isinstance(value, property):
            return self.of(value.fget)
        if isinstance(value, functools.cached_property):
            return self.of(value.func)
        if isinstance(value, type):
            if not _is_users(sys.modules.get(value.__module__)):
                return first_name(value)
            members = vars(value).items()
            own = {k: v for k, v in members if inspect.isfunction(v) or not _is_machinery(k, v)}
            return self.of([value.__name__, value.__bases__, own])
        if isinstance(value, types.ModuleType | io.IOBase | types.EllipsisType):
            return getattr(value, "__name__", type(value).__name__)
        if isinstance(value, types.BuiltinFunctionType) and not self._with_mutable:
            return value.__qualname__  # such as a log's append
        # As pickle would see it, which raises TypeError for what hides its state.
        parts = value.__reduce_ex__(4)
        if isinstance(parts, str):
            return self.of([parts, getattr(value, "__wrapped__", None)])
        return self.of([list(part) if isinstance(part, Iterator) else part for part in parts])

    def _of_function(self, function: types.FunctionType) -> Any:
        code, scope = function.__code__, function.__globals__
        enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
        if not _is_users(sys.modules.get(scope.get("__name__", ""))):
            return [first_name(function), self.of(enclosed)]
        if code.co_qualname.startswith("__create_fn__") or "__annotate" in code.co_name:
            return code.co_name  # written by Python itself, as for a dataclass
        names = sorted(set(_names_in(code)))
        reached = [*enclosed, *(scope[name] for name in names if name in scope)]
        for module in [item for item in reached if inspect.ismodule(item) and _is_users(item)]:
            reached += [vars(module)[name] for name in names if name in vars(module)]
        if not self._with_mutable:
            reached = [item for item in reached if not isinstance(item, list | dict | set)]
        body = _source_of(code) if self._by_source else code
        defaults = function.__defaults__, function.__kwdefaults__
        return self.of([body, defaults, vars(function), reached])


def _is_machinery(name: str, member: Any) -> bool:
    return bool(re.match("__|_abc_", name)) or inspect.ismemberdescriptor(member)


def _source_of(code: types.CodeType) -> str:
    """Give the source without comments or layout. That of a lambda is its whole line."""
    source = textwrap.dedent(inspect.getsource(code))
    return source if code.co_name == "<lambda>" else ast.unparse(ast.parse(source))
