"""The levels of a discrete column, and which spellings are the same level."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evograph.foundation.arrays import Floats
from evograph.foundation.errors import quote

__all__ = ["Factor", "merge_spellings"]

_FEW_LEVELS = 12
_SHORT_WORDS = frozenset({"no", "ja", "si", "sí", "ok", "on", "up", "да"})
_INITIALS = ({"y", "n"}, {"m", "f"}, {"t", "f"})
_FULL_STOP = re.compile(r"(?<=[^\W\d_])\.$")
_GENOTYPE = re.compile(r"(([a-z])[/|]?\2\W?)+")


class Factor(NamedTuple):
    """A column as each row's place in ``levels``, or -1 where the cell is missing."""

    codes: NDArray[np.signedinteger[Any]]
    levels: Sequence[Any]

    def totals(self, weights: Floats | None) -> NDArray[Any]:
        """Count the observations at each level."""
        if weights is None and len(self.levels) <= _FEW_LEVELS:  # spares widening the codes
            return np.array([np.count_nonzero(self.codes == k) for k in range(len(self.levels))])
        shifted = np.add(self.codes, 1, dtype=np.intp)
        return np.bincount(shifted, weights, len(self.levels) + 1)[1:]

    def relabelled(self, labels: Sequence[Any], *, sort: bool = False) -> Factor:
        """Rename each level. Equal labels merge, and the label None makes cells missing."""
        levels = [label for label in dict.fromkeys(labels) if label is not None]
        if sort:
            levels.sort(key=_sorting_key)
        place = {level: code for code, level in enumerate(levels)}
        recoded = [place.get(label, -1) for label in labels]
        narrow = np.min_scalar_type(-len(labels) - 1)
        if recoded == list(range(len(labels))):
            return Factor(self.codes.astype(narrow, copy=False), levels)
        return Factor(np.array([*recoded, -1], narrow).take(self.codes), levels)

    def first_row(self, level: int) -> int:
        """Give the position of the first row at a level."""
        return int(np.argmax(self.codes == level))


def _sorting_key(level: Any) -> tuple[float, str]:
    return (level, "") if isinstance(level, int | float) else (np.inf, str(level))


def merge_spellings(name: Hashable, factor: Factor, notes: list[str]) -> Factor:
    """Merge levels that are one word typed in different ways, under its commonest spelling."""
    by_word: dict[str, list[str]] = defaultdict(list)
    for level in factor.levels:
        if isinstance(level, str):
            by_word[_bare(level).casefold()].append(level)
    clashes = {word: sorted(found) for word, found in by_word.items() if len(found) > 1}
    if not clashes:
        return factor
    totals = dict(zip(factor.levels, factor.totals(None), strict=True))
    initials = by_word.keys() in _INITIALS
    merged: dict[str, str] = {}
    unclear: list[str] = []
    for word, spellings in clashes.items():
        capitals = set(map(_bare, spellings))
        if len(capitals) > 1 and _GENOTYPE.fullmatch(word):
            continue
        if len(capitals) == 1 or initials or _is_one_word(word, capitals):
            merged |= dict.fromkeys(spellings, max(spellings, key=totals.__getitem__))
        else:
            unclear += spellings
    if merged:
        notes.append(
            f"In {name!r}, the spellings {quote(merged)} were read as "
            f"{quote(dict.fromkeys(merged.values()))}."
        )
    if unclear:
        notes.append(
            f"In {name!r}, it is unclear whether the capitals of {quote(unclear)} matter. They "
            "were kept as different levels; respell them if they are the same."
        )
    return factor.relabelled([merged.get(level, level) for level in factor.levels], sort=True)


def _bare(level: str) -> str:
    """Give a level in ordinary letters, not full-width ones, and without a final full stop."""
    return _FULL_STOP.sub("", unicodedata.normalize("NFKC", level))


def _is_one_word(word: str, spellings: set[str]) -> bool:
    letters = sum(map(str.isalpha, word))
    usual = {word, word.upper(), word.title(), word.capitalize()}.issuperset(spellings)
    return word in _SHORT_WORDS or word == "yes" or letters >= (3 if usual else 5)
