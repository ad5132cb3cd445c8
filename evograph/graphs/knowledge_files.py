"""Tetrad's knowledge files."""

import os
import re
from itertools import product
from typing import Any

from evograph.foundation.errors import EvographError, quote
from evograph.foundation.reading import read_text

__all__ = ["read_tetrad_knowledge"]

_SECTIONS = ("addtemporal", "forbiddirect", "requiredirect", "forbiddengroup", "requiredgroup")
_TIER = re.compile(r"(\d+)([*-]*)")
_WORD = re.compile(r'"([^"]*)"|([^\s,]+)')


def read_tetrad_knowledge(path: str | os.PathLike[str]) -> dict[str, Any]:
    """Give the arguments of `Knowledge` that a file states."""
    tiers: dict[int, list[str]] = {}
    flags: dict[int, str] = {}
    edges: dict[str, list[tuple[str, str]]] = {"required": [], "forbidden": []}
    section, sources = None, None
    for number, line in enumerate(read_text(path).splitlines(), 1):
        words = [quoted or bare for quoted, bare in _WORD.findall(line)]
        if not words or words[0].startswith(("//", "#")) or words[0].lower() == "/knowledge":
            continue
        place = f"Line {number} of {path}, {line.strip()!r},"
        if len(words) == 1 and words[0].lower() in _SECTIONS and sources is None:
            section = words[0].lower()
        elif section is None:
            raise EvographError(f"{place} comes before any of the sections {quote(_SECTIONS)}.")
        elif section == "addtemporal":
            if (tier := _TIER.fullmatch(words[0])) is None:
                raise EvographError(f"{place} is neither a numbered tier nor a section's name.")
            tiers.setdefault(int(tier[1]), []).extend(words[1:])
            flags[int(tier[1])] = flags.get(int(tier[1]), "") + tier[2]
        else:
            listed = edges["required" if section.startswith("require") else "forbidden"]
            if section.endswith("group"):
                # A group takes two lines: the sources, then the targets.
                listed += product(sources or (), words)
                sources = None if sources else words
            elif len(words) == 2:
                listed.append((words[0], words[1]))
            else:
                raise EvographError(
                    f"{place} should be two names. Put a name with spaces in double quotes."
                )
    if sources:
        raise EvographError(f"The last group of {path} lacks its line of targets.")
    if section is None:
        raise EvographError(f"{path} has none of the sections {quote(_SECTIONS)}.")
    numbers = sorted(tiers)
    for rank, number in enumerate(numbers):
        if "-" in flags[number]:  # this tier may cause the next one only
            beyond = [name for later in numbers[rank + 2 :] for name in tiers[later]]
            edges["forbidden"] += product(tiers[number], beyond)
    return {
        **edges,
        "tiers": [tiers[number] for number in numbers],
        "forbid_within": [rank for rank, number in enumerate(numbers) if "*" in flags[number]],
    }
