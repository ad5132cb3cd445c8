"""How slow work that has no budget of its own learns that the search's time is up."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from evograph.foundation.stopwatches import COMPILATION

__all__ = ["OvertimeError", "is_overtime", "overtime_check", "watching"]

_GRACE_SECONDS = 0.25  # so that quick work is always finished, however late it begins
_IS_LATE: ContextVar[Callable[[], object]] = ContextVar("is_late", default=lambda: False)


class OvertimeError(Exception):
    """Leaves work whose result is no longer worth the wait."""


@contextmanager
def watching(is_late: Callable[[], object]) -> Iterator[None]:
    """Have the checks within this block ask a function whether time is up."""
    token = _IS_LATE.set(is_late)
    try:
        yield
    finally:
        _IS_LATE.reset(token)


def is_overtime() -> bool:
    """Tell whether time is up, for work that can make do with what it has."""
    return bool(_IS_LATE.get()())


def overtime_check() -> Callable[[], None]:
    """Begin some work, and give a function to call between its steps, which may end it."""
    began, is_late = time.perf_counter() - COMPILATION.seconds, _IS_LATE.get()

    def check() -> None:
        if time.perf_counter() - COMPILATION.seconds - began > _GRACE_SECONDS and is_late():
            raise OvertimeError

    return check
