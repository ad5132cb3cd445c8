"""Lists of names, tiers and orders of levels, as a flag's value spells them.

Commas part names, ``<`` parts tiers or levels, and ``=`` follows an ordinal column's name. A name
that holds such a sign stands in double quotes, as in CSV.
"""

import csv
import re
from collections.abc import Iterable, Mapping

__all__ = ["read_names", "read_orders", "read_tiers", "spell"]


def read_names(values: Iterable[str]) -> list[str]:
    """Read the values of a flag that takes ``a,b``."""
    return [name for row in csv.reader(values, skipinitialspace=True) for name in row]


def read_tiers(values: Iterable[str]) -> list[list[str]]:
    """Read the values of a flag that takes ``a,b < c``. Each value starts a new tier."""
    tiers = [tier for value in values for tier in _split(value, "<")]
    return [[_unquoted(name) for name in _split(tier, ",")] for tier in tiers]


def read_orders(values: Iterable[str]) -> list[str] | dict[str, list[str] | None]:
    """Read the values of a flag that takes ``a,b=low<high``, or for one column ``b=low,high``."""
    orders: dict[str, list[str] | None] = {}
    for column in (column for value in values for column in _ordinal_columns(value)):
        name, *rest = _split(column, "=") or [""]
        orders[_unquoted(name)] = list(map(_unquoted, _split("=".join(rest), "<"))) or None
    return orders if any(orders.values()) else list(orders)


def _ordinal_columns(value: str) -> list[str]:
    parts = _split(value, ",")
    has_order = [len(_split(part, "=")) > 1 for part in parts]
    lists_levels = has_order[:1] == [True] and sum(has_order) == len(_split(value, "<")) == 1
    return ["<".join(parts)] if lists_levels else parts


def spell(value: Mapping[object, list[object]] | list[object]) -> str:
    """Write the value that stands for a list of names, a list of tiers, or levels by column.

    Examples
    --------
    >>> print(spell([["a", "b"], "*"]), spell({"pay": ["<50K", "more"]}))
    a,b<* pay="<50K"<more
    """
    if isinstance(value, Mapping):
        orders = ((_quoted(name), "<".join(map(_quoted, order))) for name, order in value.items())
        return ",".join(map("=".join, orders))
    if any(isinstance(item, list) for item in value):
        return "<".join(spell(tier if isinstance(tier, list) else [tier]) for tier in value)
    return ",".join(map(_quoted, value))


def _split(text: str, sign: str) -> list[str]:
    parts = re.findall(rf'(?:"[^"]*"|[^{sign}])+', text)
    return [part.strip() for part in parts if part.strip()]


def _unquoted(text: str) -> str:
    return text[1:-1].replace('""', '"') if re.fullmatch(r'(?s)".*"', text) else text


def _quoted(name: object) -> str:
    text = str(name)
    return '"' + text.replace('"', '""') + '"' if re.search(r'[,<="]|^\s|\s$', text) else text
