"""One model that stands for many, so that the search is compiled once for all of them.

Numba optimises a function again inside every function that calls it, however indirectly. Behind
an address, a family's code is compiled once, and the search passes around three values for it.
"""

import weakref
from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.extending import intrinsic

from evograph.foundation.arrays import Ints
from evograph.numerics.jit.compiled import lean_kernel
from evograph.scores.dag.local import Changes, local_terms, scan_changes
from evograph.scores.dag.score import DagScore
from evograph.scores.score import Penalties

__all__ = ["LinkedModel", "LinkedScore"]

_IMAGE_WORDS = 512
_NODES = types.int64[::1]


def _bridge(method: Callable[..., Any], result: Any, *arguments: Any) -> tuple[Any, Any]:
    """Make two intrinsics: one gives the address of a model's method, the other calls it."""
    packed = types.Tuple(arguments)
    passed = (types.intp, *arguments)

    def address_of(context: Any, model: Any) -> Any:
        callee = context.resolve_value_type(method)
        signature = context.resolve_function_type(callee, (model, *arguments), {})

        def generate(target: Any, builder: Any, *_: Any) -> Any:
            convention, name = target.call_conv, builder.module.get_unique_name(method.__name__)
            entry = ir.Function(builder.module, convention.get_function_type(result, passed), name)
            entry.linkage = "internal"
            inner = ir.IRBuilder(entry.append_basic_block())
            image, *values = convention.decode_arguments(inner, passed, entry)
            stored = inner.load(inner.inttoptr(image, target.get_value_type(model).as_pointer()))
            answer = target.get_function(callee, signature)(inner, [stored, *values])
            answer = target.cast(inner, answer, signature.return_type, result)
            convention.return_value(inner, target.get_return_value(inner, result, answer))
            return builder.ptrtoint(entry, cgutils.intp_t)

        return types.intp(model), generate

    def call(context: Any, address: Any, image: Any, given: Any) -> Any:
        def generate(target: Any, builder: Any, _: Any, values: Any) -> Any:
            convention = target.call_conv
            kind = convention.get_function_type(result, passed)
            entry = builder.inttoptr(values[0], kind.as_pointer())
            spread = [values[1], *cgutils.unpack_tuple(builder, values[2])]
            status, answer = convention.call_function(builder, entry, result, passed, spread)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return answer

        return result(types.intp, types.intp, packed), generate

    return intrinsic(address_of), intrinsic(call)


_terms_address, _call_terms = _bridge(
    local_terms, types.UniTuple(types.float64, 2), types.int64, _NODES
)
_scan_address, _call_scan = _bridge(
    scan_changes,
    types.Tuple((types.float64, types.int64)),
    *(typeof(Penalties(0.0, 0.0)), types.int64, types.int64, _NODES, typeof(Changes.allocate(0))),
)


@intrinsic  # type: ignore[untyped-decorator]
def _store(context: Any, model: Any, image: Any) -> Any:
    def generate(target: Any, builder: Any, _: Any, values: Any) -> None:
        if target.get_abi_sizeof(values[0].type) > 8 * _IMAGE_WORDS:
            raise TypeError(f"{model} is too large to link.")
        builder.store(values[0], builder.inttoptr(values[1], values[0].type.as_pointer()))

    return types.void(model, types.intp), generate


@lean_kernel
def _link(model: Any, image: int) -> tuple[int, int]:
    _store(model, image)
    return _terms_address(model), _scan_address(model)


class LinkedModel(NamedTuple):
    """The addresses of another model's methods, and a copy of that model as kernels see it."""

    terms: int
    scan: int
    image: Ints

    @classmethod
    def to(cls, model: Any) -> LinkedModel:
        """Link to a model, whose arrays then live as long as the link."""
        image = np.zeros(_IMAGE_WORDS, np.int64)
        weakref.finalize(image, id, model)  # a finaliser holds on to its arguments
        return cls(*_link(model, image.ctypes.data), image)

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        terms: tuple[float, float] = _call_terms(
            self.terms, self.image.ctypes.data, (node, parents)
        )
        return terms

    def scan_changes(
        self, penalties: Penalties, node: int, size: int, candidates: Ints, changes: Changes
    ) -> tuple[float, int]:
        """Rate every one-parent change."""
        arguments = penalties, node, size, candidates, changes
        answer: tuple[float, int] = _call_scan(self.scan, self.image.ctypes.data, arguments)
        return answer


class LinkedScore(DagScore):
    """A score whose model the search reaches through a `LinkedModel`."""

    @abstractmethod
    def build_own_model(self) -> Any:
        """Make the family's own named tuple."""

    @cached_property
    def own_model(self) -> Any:
        """The family's own named tuple. Fitting nodes through it compiles no scan."""
        return self.build_own_model()

    def build_model(self) -> LinkedModel:
        """Make the named tuple that kernels read."""
        return LinkedModel.to(self.own_model)
