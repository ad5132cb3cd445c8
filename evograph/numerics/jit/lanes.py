"""Short vectors of floats that kernels keep in registers.

Numba vectorises a loop over a row by itself, but rows here are short and many are combined at
once. Spelling out the vectors saves the set-up of each loop and the trips through memory.

Lanes take ``+``, ``-``, ``*``, ``/``, ``max`` and ``min``, with other lanes or with a float.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, type_callable

from evograph.foundation.arrays import Floats
from evograph.numerics.jit.vectors import VectorType, address_as, pick, repeated

__all__ = [
    "LANES",
    "QUARTER",
    "filled",
    "load",
    "load_quarters",
    "padded",
    "product",
    "quarter_sums",
    "store",
]

LANES, QUARTER = 16, 4
_LANES = VectorType(ir.DoubleType(), LANES)
_VECTOR, _QUARTER = _LANES.vector, ir.VectorType(ir.DoubleType(), QUARTER)


def padded(n_rows: int, n_columns: int) -> Floats:
    """Give a matrix of zeros whose rows are widened to whole vectors and start on cache lines."""
    width = -(-n_columns // LANES) * LANES
    cells = np.zeros(n_rows * width + 8)
    skip = -cells.__array_interface__["data"][0] % 64 // 8
    return cells[skip : skip + n_rows * width].reshape(n_rows, width)


def _widened(builder: Any, value: Any) -> Any:
    return value if value.type == _VECTOR else repeated(builder, value, _VECTOR)


def _folded(builder: Any, combine: Any, lanes: Any, width: int) -> list[Any]:
    """Combine neighbouring lanes until so many are left."""
    while (count := lanes.type.count) > width:
        lanes = combine(*(pick(builder, lanes, lanes, range(odd, count, 2)) for odd in (0, 1)))
    return [builder.extract_element(lanes, ir.IntType(32)(place)) for place in range(width)]


@intrinsic  # type: ignore[untyped-decorator]
def load(context: Any, matrix: Any, row: Any, start: Any) -> Any:
    """Give the lanes that begin at a cell of a matrix."""

    def generate(target: Any, builder: Any, _: Any, values: Any) -> Any:
        address = address_as(_VECTOR, target, builder, matrix, values[0], values[1:])
        return builder.load(address, align=8)

    return _LANES(matrix, types.intp, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def store(context: Any, matrix: Any, row: Any, start: Any, lanes: Any) -> Any:
    """Write lanes from a cell of a matrix onwards."""

    def generate(target: Any, builder: Any, _: Any, values: Any) -> None:
        address = address_as(_VECTOR, target, builder, matrix, values[0], values[1:3])
        builder.store(values[3], address, align=8)

    return types.void(matrix, types.intp, types.intp, lanes), generate


@intrinsic  # type: ignore[untyped-decorator]
def load_quarters(context: Any, matrix: Any, rows: Any, start: Any) -> Any:
    """Give lanes whose quarters come from the same columns of four rows."""

    def generate(target: Any, builder: Any, _: Any, values: Any) -> Any:
        cells = [[row, values[2]] for row in cgutils.unpack_tuple(builder, values[1])]
        a, b, c, d = (
            builder.load(address_as(_QUARTER, target, builder, matrix, values[0], cell), align=8)
            for cell in cells
        )
        half = range(2 * QUARTER)
        return pick(builder, pick(builder, a, b, half), pick(builder, c, d, half), range(LANES))

    return _LANES(matrix, types.UniTuple(types.intp, 4), types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def filled(context: Any, number: Any) -> Any:
    """Give lanes that all hold one number."""
    return _LANES(types.float64), lambda target, builder, _, values: _widened(builder, values[0])


@intrinsic  # type: ignore[untyped-decorator]
def quarter_sums(context: Any, lanes: Any) -> Any:
    """Add up each quarter of the lanes."""

    def generate(target: Any, builder: Any, signature: Any, values: Any) -> Any:
        sums = _folded(builder, builder.fadd, values[0], 4)
        return target.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.float64, 4)(lanes), generate


@intrinsic  # type: ignore[untyped-decorator]
def product(context: Any, lanes: Any) -> Any:
    """Multiply the lanes together."""

    def generate(target: Any, builder: Any, _: Any, values: Any) -> Any:
        return _folded(builder, builder.fmul, values[0], 1)[0]

    return types.float64(lanes), generate


def _define(emit: Callable[[Any, Any, Any], Any], *symbols: Any) -> None:
    """Let an operator work lane by lane. Unlike an overload, this leaves nothing to compile."""
    operands = [(_LANES, _LANES), (_LANES, types.float64), (types.float64, _LANES)]

    def generate(target: Any, builder: Any, _: Any, values: Any) -> Any:
        return emit(builder, *(_widened(builder, value) for value in values))

    for symbol in symbols:
        type_callable(symbol)(lambda _: lambda a, b: _LANES if (a, b) in operands else None)
        for pair in operands:
            lower_builtin(symbol, *pair)(generate)


_FUSABLE = {"flags": ["contract"]}
_define(lambda builder, a, b: builder.fadd(a, b, **_FUSABLE), operator.add, operator.iadd)
_define(lambda builder, a, b: builder.fsub(a, b, **_FUSABLE), operator.sub, operator.isub)
_define(lambda builder, a, b: builder.fmul(a, b, **_FUSABLE), operator.mul, operator.imul)
_define(lambda builder, a, b: builder.fdiv(a, b), operator.truediv)
_define(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), max)
_define(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b), min)
