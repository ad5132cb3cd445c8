"""How a family that adapts to the table has read each column."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from evograph.foundation.errors import quote

__all__ = ["PHRASES", "Reading", "Scale"]

type Scale = Literal["values", "ranks", "latent", "levels"]

PHRASES: dict[Scale, str] = {
    "values": "as they stand",
    "ranks": "by their order",
    "latent": "as steps on a latent scale",
    "levels": "as levels",
}
_MOST_NAMED = 6


@dataclass(frozen=True)
class Reading:
    """What the adaptive family made of a table, as ``result.reading`` gives it.

    Attributes
    ----------
    scales
        By column: ``"values"`` (as they stand), ``"ranks"`` (as normal scores), ``"latent"`` (as
        intervals of a normal variable, which is what acts) or ``"levels"`` (without order).
    curved
        The columns whose effects could be curves.
    has_shape
        Whether noise could be other than normal.
    has_tables
        Whether each node has a table of probabilities, which allows any interaction.
    n_missing
        How many cells were missing.
    codes
        By column, the values that were taken for missing: codes such as -999, and one-off answers.
    fences
        By column with wild cells, its least and greatest tame value.
    wild
        The row's label, the column and the value of the first 10,000 cells beyond the fences.
    n_wild
        How many cells were beyond the fences.

    Examples
    --------
    >>> table = eg.example()
    >>> table.loc[7, "rainfall"] *= 100
    >>> eg.learn_dag(table).reading.discounted[["row", "column"]]
       row    column
    0    7  rainfall
    """

    scales: dict[Hashable, Scale]
    curved: tuple[Hashable, ...] = ()
    has_shape: bool = False
    has_tables: bool = False
    n_missing: int = 0
    codes: dict[Hashable, list[Any]] = field(default_factory=dict)
    fences: dict[Hashable, tuple[float, float]] = field(default_factory=dict)
    wild: tuple[tuple[Hashable, Hashable, float], ...] = ()
    n_wild: int = 0

    @property
    def discounted(self) -> pd.DataFrame:
        """The `wild` cells, which were treated as missing: ``row``, ``column`` and ``value``."""
        return pd.DataFrame(list(self.wild), columns=["row", "column", "value"])

    def sentences(self) -> list[str]:
        """Say how the columns were read, and which cells were not taken at face value."""
        groups = []
        for scale, count in Counter(self.scales.values()).most_common():
            names = [name for name, own in self.scales.items() if own == scale]
            who = quote(names) if count <= _MOST_NAMED else f"{count:,} columns"
            groups.append(f"{'all columns' if count == len(self.scales) else who} {PHRASES[scale]}")
        form = "curves where they pay" if self.curved else "straight effects"
        form += ", noise of any shape" if self.has_shape else ""
        lines = [f"Read {'; '.join(groups)}. Fitted {'tables' if self.has_tables else form}."]
        if self.n_missing:
            cells = f"{self.n_missing:,} missing cell{'s' * (self.n_missing > 1)}"
            lines[0] += f" No row was dropped for the {cells}."
        if self.codes:
            codes = [f"{quote(values, 4)} in {name!r}" for name, values in self.codes.items()]
            lines.append(f"Taken for missing, as codes or one-off answers: {_few(codes)}.")
        if self.wild:
            cells = _few([f"{value:g} in {name!r} (row {row})" for row, name, value in self.wild])
            lines.append(
                f"Discounted {self.n_wild:,} wild cell{'s' * (self.n_wild > 1)}: {cells}. "
                "See result.reading.discounted."
            )
        return lines

    def to_data(self, places: dict[Hashable, int]) -> dict[str, Any]:
        """Give plain data, in which each column stands as its place."""
        return vars(self) | {
            "scales": [[places[name], scale] for name, scale in self.scales.items()],
            "curved": [places[name] for name in self.curved],
            "codes": [[places[name], list(map(_plain, v))] for name, v in self.codes.items()],
            "fences": [[places[name], *ends] for name, ends in self.fences.items()],
            "wild": [[_plain(row), places[name], value] for row, name, value in self.wild],
        }

    @classmethod
    def from_data(cls, data: dict[str, Any], columns: list[Hashable]) -> Reading:
        """Undo `to_data`."""
        named: dict[str, Any] = {
            "scales": {columns[place]: scale for place, scale in data["scales"]},
            "curved": tuple(columns[place] for place in data["curved"]),
            "codes": {columns[place]: values for place, values in data["codes"]},
            "fences": {columns[place]: (low, high) for place, low, high in data["fences"]},
            "wild": tuple((row, columns[place], value) for row, place, value in data["wild"]),
        }
        return cls(**data | named)


def _few(items: list[str], most: int = 4) -> str:
    return "; ".join(items[:most]) + "; ..." * (len(items) > most)


def _plain(label: object) -> object:
    return label if isinstance(label, str | int | float) else str(label)
