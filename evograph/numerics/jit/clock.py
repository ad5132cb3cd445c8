"""A clock that kernels can read, for the price of a function call."""

import os
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

__all__ = ["nanoseconds"]

_TIMESPEC_GET = "_timespec64_get" if os.name == "nt" else "timespec_get"  # of standard C
_TIME_UTC = 1


def _nanoseconds(context: Any) -> Any:
    def generate(target: Any, builder: Any, *_: Any) -> Any:
        word, integer = ir.IntType(64), ir.IntType(32)
        time = cgutils.alloca_once(builder, ir.ArrayType(word, 2), zfill=True)
        kind = ir.FunctionType(integer, [time.type, integer])
        function = cgutils.get_or_insert_function(builder.module, kind, _TIMESPEC_GET)
        builder.call(function, [time, integer(_TIME_UTC)])
        seconds, rest = cgutils.unpack_tuple(builder, builder.load(time), 2)
        return builder.add(builder.mul(seconds, word(10**9)), rest)

    return types.int64(), generate


nanoseconds = intrinsic(_nanoseconds)
"""Give the time of day, which may jump when the system's clock is set."""
