"""Decorators that compile the hot loops with Numba and keep its disk cache honest."""

import hashlib
import logging
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from numba import njit
from numba.core import event
from numba.extending import overload, register_jitable

try:
    from evograph.numerics.jit.deferred import DEFERRED
except ImportError, AttributeError:  # a Numba without those hooks compiles the ordinary way
    DEFERRED = {}
try:
    from evograph.numerics.jit import cache
except ImportError, AttributeError:
    cache = None  # type: ignore[assignment]

__all__ = ["LEAN", "dispatched", "inline", "kernel", "lean_kernel", "subroutine"]


# Fused multiply-add is the only liberty taken: infinity marks an invalid model, so must survive.
# Inlining is refused outright because a function would otherwise inherit it from its caller.
_ARITHMETIC = {"error_model": "numpy", "fastmath": {"contract"}, "forceinline": False}
# Counting references to arrays costs more than the work of a small function.
_UNCOUNTED = {**_ARITHMETIC, "_nrt": False}
LEAN = _UNCOUNTED | DEFERRED
"""The options of a function that only kernels call."""


def _digest_sources() -> str:
    sources = sorted(Path(__file__).parents[2].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:12]


_DIGEST = _digest_sources()


def _compile[Function: Callable[..., Any]](function: Function, options: dict[str, Any]) -> Function:
    # Numba checks only the caller's file for changes, but names its cache files after this.
    function.__qualname__ += f"_{_DIGEST}"
    options = options | {"nogil": True, "no_cfunc_wrapper": True}
    dispatcher = njit(**options)(function)
    if cache and hasattr(dispatcher, "_cache"):
        dispatcher._cache = cache.KernelCache(function, _DIGEST)
    elif dispatcher is not function:
        with suppress(RuntimeError):  # there is nowhere to write a cache
            dispatcher.enable_caching()
    return cast(Function, dispatcher)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that Python or other kernels call, and that may allocate arrays."""
    return _compile(function, {**_ARITHMETIC, "_nrt": True})


def lean_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile like `kernel`, for a function that works only in the arrays it is given."""
    return _compile(function, _UNCOUNTED)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a function that only kernels call, and that allocates nothing."""
    return cast(Function, register_jitable(**LEAN)(function))


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """Mark a `subroutine` small or hot enough to be copied into its callers."""
    return cast(Function, register_jitable(**LEAN | {"forceinline": True})(function))


def dispatched[Function: Callable[..., Any]](function: Function) -> Function:
    """Let kernels call the method of this name on the named tuple that is their first argument.

    The method is compiled as a `subroutine`. Where the tuple's class has no such method, the
    decorated function's own body stands in.
    """

    def choose(*types: Any) -> Any:
        return getattr(types[0].instance_class, function.__name__, function)

    overload(function, jit_options=LEAN, strict=False)(choose)
    return function


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once that the one-off compilation is happening."""

    announced = False

    def on_start(self, compilation: Any) -> None:
        if not self.announced and compilation.data["dispatcher"].__module__.startswith("evograph"):
            self.announced = True
            logging.getLogger("evograph").warning(
                "evograph is compiling for this kind of problem. Later runs will skip this."
            )

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
