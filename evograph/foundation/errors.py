"""The one exception that users can mend, and the checks that raise it."""

import difflib
import importlib
import math
from collections.abc import Collection, Hashable, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from types import ModuleType

__all__ = [
    "EvographError",
    "check_choice",
    "check_count",
    "check_number",
    "import_extra",
    "plain_interrupts",
    "quote",
    "suggest",
]


class EvographError(ValueError):
    """A fault in the data, a graph or an option, which the message says how to mend.

    Examples
    --------
    >>> try:
    ...     eg.Stop(generations=-1)
    ... except eg.EvographError as error:
    ...     print(error)
    generations must be a whole number of at least 0, not -1.
    """


def quote(names: Iterable[Hashable], most: int = 12) -> str:
    """List names for a message, cutting a long list short."""
    shown = [repr(name) for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def suggest(name: Hashable, known: Iterable[Hashable]) -> str:
    """Give a sentence that offers the nearest known name, or nothing if none is near."""
    by_text = {str(candidate).casefold(): candidate for candidate in known}
    nearest = difflib.get_close_matches(str(name).casefold(), by_text, n=1, cutoff=0.5)
    return f" Did you mean {by_text[nearest[0]]!r}?" if nearest else ""


def check_choice(option: str, value: object, choices: Collection[str]) -> None:
    """Refuse a value that is not among the choices, and list them."""
    if not isinstance(value, str) or value not in choices:
        raise EvographError(f"Unknown {option} {value!r}. Choose from {quote(choices, 99)}.")


def check_number(option: str, value: object, least: float = 0, most: float = math.inf) -> None:
    """Refuse anything but a finite number from ``least`` to ``most``."""
    if not (isinstance(value, Real) and math.isfinite(value) and least <= float(value) <= most):
        span = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
        raise EvographError(f"{option} must be a number {span}, not {value!r}.")


def check_count(option: str, value: object, least: int = 0) -> None:
    """Refuse anything but a whole number of at least ``least``."""
    if not isinstance(value, Integral) or int(value) < least:
        raise EvographError(f"{option} must be a whole number of at least {least}, not {value!r}.")


@contextmanager
def plain_interrupts() -> Iterator[None]:
    """Undo the `SystemError` in which Numba wraps a Ctrl-C that comes as a kernel returns."""
    try:
        yield
    except SystemError as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        raise


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise EvographError(
            f"This needs {module.partition('.')[0]}, which comes with evograph's '{extra}' extra. "
            f'To add it, run: pip install "evograph[{extra}]"'
        ) from error
