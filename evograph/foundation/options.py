"""Checking options that one function passes on to another."""

import functools
import inspect
from annotationlib import Format
from collections.abc import Callable, Iterable
from typing import Any

from evograph.foundation.errors import EvographError, quote, suggest

__all__ = ["check_options", "options_of"]


def check_options(given: Iterable[str], *takers: Callable[..., Any]) -> None:
    """Refuse a name that none of the functions takes as a keyword-only option, and list those."""
    for name in given:
        valid = dict.fromkeys(option for taker in takers for option in options_of(taker))
        if name not in valid:
            choices = f"Choose from {quote(valid, 99)}." if valid else "There are none."
            raise EvographError(f"Unknown option {name!r}.{suggest(name, valid)} {choices}")


@functools.cache
def options_of(taker: Callable[..., Any]) -> list[str]:
    """List a function's keyword-only parameters."""
    parameters = inspect.signature(taker, annotation_format=Format.STRING).parameters.values()
    return [parameter.name for parameter in parameters if parameter.kind is parameter.KEYWORD_ONLY]
