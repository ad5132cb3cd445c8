"""Counting every level of every variable at once, over a list of rows.

A row is stored as one flag for each level, 256 flags to a block. Blocks are added up as in an
adding circuit (the Harley-Seal method): eight vectors hold the binary digits of 256 counters.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from evograph.foundation.arrays import Codes, Ints
from evograph.numerics.jit.compiled import kernel, subroutine
from evograph.numerics.jit.vectors import VectorType, address_as, repeated

__all__ = ["Flags", "flag_levels", "tally_rows"]

type Flags = NDArray[np.uint8]
"""By block, row and byte. Counter ``32 * b + i`` of a block is bit ``b`` of its byte ``i``."""

_BYTES = 32
_ROWS_AT_ONCE = 248  # whole steps of eight rows that eight digits can count
_BLOCK = VectorType(ir.IntType(8), _BYTES)
_VECTOR, _COUNTERS = _BLOCK.vector, ir.VectorType(ir.IntType(64), _BYTES)


@intrinsic  # type: ignore[untyped-decorator]
def _block_of(context: Any, flags: Any, row: Any) -> Any:
    def generate(target: Any, builder: Any, _: Any, values: Any) -> Any:
        index = [values[1], values[1].type(0)]
        return builder.load(address_as(_VECTOR, target, builder, flags, values[0], index), align=1)

    return _BLOCK(flags, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def _no_flags(context: Any) -> Any:
    return _BLOCK(), lambda *_: _VECTOR(None)


@intrinsic  # type: ignore[untyped-decorator]
def _add(context: Any, first: Any, second: Any, third: Any) -> Any:
    """Add three blocks bit by bit, and give the carries and the sums."""

    def generate(target: Any, builder: Any, signature: Any, values: Any) -> Any:
        digit, one, other = values
        odd = builder.xor(one, other)
        carry = builder.or_(builder.and_(one, other), builder.and_(odd, digit))
        return target.make_tuple(builder, signature.return_type, [carry, builder.xor(odd, digit)])

    return types.UniTuple(_BLOCK, 2)(first, second, third), generate


@intrinsic  # type: ignore[untyped-decorator]
def _read_out(context: Any, digits: Any, bit: Any, shift: Any, counts: Any, start: Any) -> Any:
    """Add the counters at one bit of each byte, shifted left, to ``counts`` from ``start``."""

    def generate(target: Any, builder: Any, _: Any, values: Any) -> None:
        byte = _VECTOR.element
        mask = repeated(builder, builder.shl(byte(1), builder.trunc(values[1], byte)), _VECTOR)
        total = _VECTOR(None)
        for digit in cgutils.unpack_tuple(builder, values[0]):
            is_set = builder.icmp_unsigned("==", builder.and_(digit, mask), mask)
            total = builder.sub(builder.add(total, total), builder.sext(is_set, _VECTOR))
        wide = builder.shl(builder.zext(total, _COUNTERS), repeated(builder, values[2], _COUNTERS))
        address = address_as(_COUNTERS, target, builder, counts, values[3], [values[4]])
        builder.store(builder.add(builder.load(address, align=8), wide), address, align=8)

    return types.void(digits, types.intp, types.intp, counts, types.intp), generate


@kernel
def _set_flags(codes: Codes, first_counters: Ints, flags: Flags) -> None:
    for start in range(0, codes.shape[1], 512):  # stay in the cache
        for variable in range(len(codes)):
            if first_counters[variable + 1] > first_counters[variable]:
                for row in range(start, min(start + 512, codes.shape[1])):
                    counter = first_counters[variable] + codes[variable, row]
                    flags[counter >> 8, row, counter & 31] |= 1 << (counter >> 5 & 7)


def flag_levels(codes: Codes, first_counters: Ints) -> Flags:
    """Flag the levels of the variables that have counters. A last row without flags is added."""
    shape = (-(-int(first_counters[-1]) // 256), codes.shape[1] + 1, _BYTES)
    memory = np.zeros(shape[0] * shape[1] * _BYTES + _BYTES, np.uint8)
    flags = memory[-memory.ctypes.data % _BYTES :][: len(memory) - _BYTES].reshape(shape)
    _set_flags(codes, first_counters, flags)
    return flags


@subroutine
def tally_rows(flags: Flags, rows: Ints, n_rows: int, shift: int, counts: Ints) -> None:
    """Add ``2 ** shift`` to the counter of each level in each row. ``rows`` needs 8 to spare."""
    for spare in range(n_rows, n_rows + 8):
        rows[spare] = flags.shape[1] - 1
    for block in range(len(flags)):
        table, none = flags[block], _no_flags()
        for start in range(0, n_rows, _ROWS_AT_ONCE):
            d0 = d1 = d2 = d3 = d4 = d5 = d6 = d7 = none
            for step in range(start, min(start + _ROWS_AT_ONCE, n_rows), 8):
                eight = rows[np.uint64(step) :]
                twos, d0 = _add(d0, _block_of(table, eight[0]), _block_of(table, eight[1]))
                more, d0 = _add(d0, _block_of(table, eight[2]), _block_of(table, eight[3]))
                fours, d1 = _add(d1, twos, more)
                twos, d0 = _add(d0, _block_of(table, eight[4]), _block_of(table, eight[5]))
                more, d0 = _add(d0, _block_of(table, eight[6]), _block_of(table, eight[7]))
                more, d1 = _add(d1, twos, more)
                carry, d2 = _add(d2, fours, more)
                carry, d3 = _add(d3, carry, none)
                carry, d4 = _add(d4, carry, none)
                carry, d5 = _add(d5, carry, none)
                carry, d6 = _add(d6, carry, none)
                carry, d7 = _add(d7, carry, none)
            for bit in range(min(8, len(counts) // _BYTES - 8 * block)):
                first = _BYTES * (8 * block + bit)
                _read_out((d7, d6, d5, d4, d3, d2, d1, d0), bit, shift, counts, first)
