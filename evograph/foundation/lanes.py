"""Short vectors of floats that kernels keep in registers.

Numba vectorises a loop over a row by itself, but rows here are short and many are combined at
once. Spelling out the vectors saves the set-up of each loop and the trips through memory.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from evograph.foundation.arrays import Floats
from evograph.foundation.compiled import LEAN

__all__ = ["LANES", "load", "padded", "store"]

LANES = 16
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


def padded(n_rows: int, n_columns: int) -> Floats:
    """Give a matrix of zeros whose rows are widened to whole vectors and start on cache lines."""
    width = -(-n_columns // LANES) * LANES
    cells = np.zeros(n_rows * width + 8)
    skip = -cells.__array_interface__["data"][0] % 64 // 8
    return cells[skip : skip + n_rows * width].reshape(n_rows, width)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _Lanes()
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(target: Any, builder: Any, signature: Any, values: Any) -> Any:
    matrix = target.make_array(signature.args[0])(target, builder, values[0])
    cell = cgutils.get_item_pointer(target, builder, signature.args[0], matrix, values[1:3])
    return builder.bitcast(cell, _VECTOR.as_pointer())


def _load(context: Any, matrix: Any, row: Any, start: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(target, builder, signature, values), align=8)

    return _LANES(matrix, types.intp, types.intp), generate


def _store(context: Any, matrix: Any, row: Any, start: Any, lanes: Any) -> Any:
    def generate(target: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(target, builder, signature, values), align=8)

    return types.void(matrix, types.intp, types.intp, lanes), generate


def _define(symbol: Any, instruction: str) -> None:
    def apply(context: Any, left: Any, right: Any) -> Any:
        def generate(target: Any, builder: Any, signature: Any, values: Any) -> Any:
            other = values[1]
            if right != _LANES:  # a scalar applies to every lane
                lane = ir.IntType(32)
                other = builder.insert_element(_VECTOR(ir.Undefined), other, lane(0))
                other = builder.shuffle_vector(other, other, ir.VectorType(lane, LANES)(None))
            return getattr(builder, instruction)(values[0], other, flags=["contract"])

        return _LANES(left, right), generate

    compiled = intrinsic(apply)

    def choose(left: Any, right: Any) -> Any:
        return (lambda left, right: compiled(left, right)) if left == _LANES else None

    overload(symbol, jit_options={**LEAN, "forceinline": True}, strict=False)(choose)


load = intrinsic(_load)
store = intrinsic(_store)
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
