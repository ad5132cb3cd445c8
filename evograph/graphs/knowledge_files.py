"""Tetrad's knowledge files."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations, permutations, product
from typing import Any

from evograph.foundation.errors import EvographError, quote
from evograph.foundation.reading import read_text

__all__ = ["read_tetrad_knowledge", "wildcard"]

_SECTIONS = (
    "addtemporal", "tierstructure", "forbiddirect", "requiredirect", "forbiddengroup",
    "requiredgroup",
)  # fmt: skip
_START = re.compile(r"^[ \t]*/knowledge\b(.*)", re.IGNORECASE | re.MULTILINE)
_SECTION = re.compile(rf"(tierstructure)\s.*|({'|'.join(_SECTIONS)})[\s,]*", re.IGNORECASE)
_TIER = re.compile(r"(\d+)([*-]*)(?:[\s,]+(.*))?")
_WORD = re.compile(r'"([^"]*)"|([^\s,]+)')
_BETWEEN_COMMAS = re.compile(r'"([^"]*)"|([^\s,](?:[^,]*[^\s,])?)')


def wildcard(name: str) -> re.Pattern[str]:
    """Give the pattern of a name in which ``*`` stands for any text."""
    return re.compile(".*".join(map(re.escape, name.split("*"))), re.DOTALL)


@dataclass
class _Tiers:
    """The names and flags of each tier, by its number in the file."""

    names: dict[int, list[str]] = field(default_factory=dict)
    flags: dict[int, str] = field(default_factory=dict)

    def add(self, number: int, flags: str, names: list[str]) -> None:
        self.names.setdefault(number, []).extend(names)
        self.flags[number] = self.flags.get(number, "") + flags

    def skipping(self) -> Iterator[tuple[str, str]]:
        """Give the edges from a tier marked ``-`` to those beyond the next number."""
        for early, late in combinations(sorted(self.names), 2):
            if "-" in self.flags[early] and late > early + 1:
                yield from self._between(early, late)

    def forbidden(self) -> Iterator[tuple[str, str]]:
        """Give every edge that the tiers forbid."""
        yield from self.skipping()
        for early, late in combinations(sorted(self.names), 2):
            yield from self._between(late, early)
        for number in self.names:
            if "*" in self.flags[number]:
                pairs = self._between(number, number)
                yield from ((a, b) for a, b in pairs if a != b or "*" in a)

    def _between(self, source: int, target: int) -> Iterator[tuple[str, str]]:
        # In an edge, a wildcard would also take the names that another tier has claimed.
        for own, other in permutations(self.names, 2):
            patterns = [name for name in self.names[own] if "*" in name and own in (source, target)]
            for pattern, name in product(patterns, self.names[other]):
                if wildcard(pattern).fullmatch(name):
                    raise EvographError(
                        f"{pattern!r} in tier {own} also matches {name!r} in tier {other}. With "
                        "the flag '-' or in a tierstructure, list the names."
                    )
        return product(self.names[source], self.names[target])


def read_tetrad_knowledge(path: str | os.PathLike[str], encoding: str | None) -> dict[str, Any]:
    """Give the arguments of `Knowledge` that a file states, alone or below its data."""
    text = read_text(path, encoding)
    try:
        return _parse(text)
    except EvographError as error:
        raise EvographError(f"{path}: {error}") from None


def _parse(text: str) -> dict[str, Any]:
    start = _START.search(text)
    above = text.count("\n", 0, start.start()) + 1 if start else 0
    word = _BETWEEN_COMMAS if start and "comma" in start[1].lower() else _WORD

    def names_in(line: str) -> list[str]:
        return [quoted or bare for quoted, bare in word.findall(line)]

    main = tiers = _Tiers()
    further: list[_Tiers] = []
    edges: dict[str, list[tuple[str, str]]] = {"required": [], "forbidden": []}
    section, sources = "", None
    for number, line in enumerate(map(str.strip, text.split("\n")[above:]), above + 1):
        place = f"Line {number}, {line!r},"
        if not line.strip(", \t") or _is_comment(line, section):
            continue
        if heading := _SECTION.fullmatch(line):
            if sources:
                raise EvographError(f"{place} comes before the last group's line of targets.")
            section, tiers = (heading[1] or heading[2]).lower(), main
            if section == "tierstructure":
                further.append(tiers := _Tiers())
        elif not section:
            raise EvographError(f"{place} comes before any of the sections {quote(_SECTIONS)}.")
        elif section in ("addtemporal", "tierstructure"):
            if (tier := _TIER.fullmatch(line)) is None:
                raise EvographError(f"{place} is neither a numbered tier nor a section's name.")
            tiers.add(int(tier[1]), tier[2], names_in(tier[3] or ""))
        else:
            names = names_in(line)
            listed = edges["required" if section.startswith("require") else "forbidden"]
            if section.endswith("group"):
                # A group takes two lines: the sources, then the targets.
                listed += product(sources or (), names)
                sources = None if sources else names
            elif len(names) == 2:
                listed.append((names[0], names[1]))
            else:
                raise EvographError(
                    f"{place} should be two names. Put a name with spaces in double quotes."
                )
    if sources:
        raise EvographError("The last group lacks its line of targets.")
    if not section:
        raise EvographError(f"The file has none of the sections {quote(_SECTIONS)}.")
    edges["forbidden"] += [*main.skipping(), *(e for other in further for e in other.forbidden())]
    numbers = sorted(main.names)
    return {
        **edges,
        "tiers": [main.names[number] for number in numbers],
        "forbid_within": [rank for rank, number in enumerate(numbers) if "*" in main.flags[number]],
    }


def _is_comment(line: str, section: str) -> bool:
    """Tell a comment. Where a line can start with a name, ``#rooms`` is one, as in Tetrad."""
    if section.endswith(("direct", "group")):
        return re.match(r"//|#(?!\w)", line) is not None
    return line.startswith(("//", "#"))
