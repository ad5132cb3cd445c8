"""The Bayesian Interchange Format, for networks of discrete variables."""

import math
import re
from collections.abc import Hashable, Iterator, Sequence
from itertools import product

import numpy as np

from evograph.families.discrete.distribution import ProbabilityTable
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError, quote
from evograph.models.mechanisms import in_causal_order
from evograph.models.network import MOST_LISTED, Model, Network
from evograph.models.variables import Variable

__all__ = ["from_bif", "to_bif"]

_QUOTED = r'"[^"]*"'
_REMARK = re.compile(
    rf"({_QUOTED})|(?<![^\s;{{}}])//[^\n]*|/\*.*?\*/|(?<=[;{{])\s*property\s(?:{_QUOTED}|[^;\"])*;",
    re.DOTALL,
)
_NETWORK = re.compile(r"\s*network\b[^{}]*\{[^{}]*\}")
_VARIABLE = re.compile(
    r"\s*variable\b([^{}]+)\{\s*type\s+discrete\s*\[\s*(\d+)\s*\]\s*\{([^{}]*)\}\s*;?\s*\}"
)
_PROBABILITY = re.compile(r"\s*probability\s*\(([^{}]+)\)\s*\{([^{}]*)\}")
_ENTRY = re.compile(r"\s*(?:(table|default)\b|\((.*)\))([^()]*)", re.DOTALL)
_WORD = re.compile(r'"([^"]*)"|([^\s,|"]+)')
_KEYWORDS = {"default", "discrete", "network", "probability", "property", "table", "type"}
_KEYWORDS |= {"variable"}


def from_bif(text: str) -> Network:
    """Read a network. A ``table`` has the node's levels slowest, and its last parent's fastest."""
    text = _REMARK.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text).rstrip()
    variables: dict[Hashable, Variable] = {}
    blocks: dict[Hashable, tuple[list[str], str]] = {}
    place = 0
    while place < len(text):
        if found := _VARIABLE.match(text, place):
            name, levels = found[1].strip().strip('"'), _words(found[3])
            if name in variables or not 0 < len(set(levels)) == len(levels) == int(found[2]):
                raise EvographError(f"Declare {name!r} once, with {found[2]} different levels.")
            variables[name] = Variable(name, levels)
        elif found := _PROBABILITY.match(text, place):
            name, *parents = [word for side in found[1].split("|") for word in _words(side)] or [""]
            if name in blocks:
                raise EvographError(f"The probabilities of {name!r} are given twice.")
            blocks[name] = parents, found[2]
        elif not (found := _NETWORK.match(text, place)):
            rest = text[place:].lstrip()
            line = text.count("\n", 0, len(text) - len(rest)) + 1
            raise EvographError(
                f"Line {line} does not begin a whole BIF block of a network, a discrete variable "
                f"or a probability: {rest[:40].splitlines()[0]!r}."
            )
        place = found.end()
    if not variables:
        raise EvographError("The file has no variables.")
    if unknown := {n for name, (ps, _) in blocks.items() for n in (name, *ps)} - variables.keys():
        raise EvographError(f"No variable is declared as {quote(sorted(unknown, key=str))}.")
    if bare := [name for name in variables if name not in blocks]:
        raise EvographError(f"No probabilities are given for {quote(bare)}.")
    parts = [
        (variables[name], parents, _table(variables[name], [variables[p] for p in parents], body))
        for name, (parents, body) in blocks.items()
    ]
    return Network.of(variables, "discrete", in_causal_order(parts))


def _words(text: str) -> list[str]:
    """Cut a list at its commas, or at spaces if it has none."""
    if "," in text and '"' not in text:
        return [word for part in text.split(",") if (word := part.strip())]
    return [quoted or bare for quoted, bare in _WORD.findall(text)]


def _table(node: Variable, parents: Sequence[Variable], body: str) -> ProbabilityTable:
    shape = [len(variable.levels) for variable in (*parents, node)]
    _check_size(node, shape)
    table, default = np.full(shape, np.nan), np.full(shape[-1], np.nan)
    for entry in filter(str.strip, body.split(";")):
        try:
            if not (found := _ENTRY.fullmatch(entry)):
                raise ValueError(entry)
            numbers = np.array(found[3].replace(",", " ").split(), np.float64)
            if found[1] == "table":
                table[:] = np.moveaxis(numbers.reshape(shape[-1], *shape[:-1]), 0, -1)
            elif found[1] == "default":
                default = numbers.reshape(shape[-1])
            else:
                pairs = zip(parents, _words(found[2]), strict=True)
                table[*(p.levels.index(level) for p, level in pairs)] = numbers.reshape(shape[-1])
        except ValueError:
            raise EvographError(
                f"The entry {entry.strip()[:60]!r} of {node.name!r} does not suit its "
                f"{shape[-1]} levels, or its parents' levels."
            ) from None
    rows: Floats = np.where(np.isnan(table), default, table).reshape(-1, shape[-1])
    given = [(parent.name, parent.levels) for parent in parents]
    return ProbabilityTable.over((node.name, node.levels), given, rows)


def _check_size(node: Variable, shape: Sequence[int]) -> None:
    if math.prod(shape) > 4 * MOST_LISTED:
        raise EvographError(f"The table of {node.name!r} has over {4 * MOST_LISTED:,} cells.")


def to_bif(model: Model) -> str:
    """Write every node's distribution as a full table, whatever its family."""
    variables = [mechanism.variable for mechanism in model.mechanisms]
    if measured := [variable.name for variable in variables if not variable.levels]:
        raise EvographError(
            f"BIF holds only discrete variables, which {quote(measured)} are not. Save as .json."
        )
    names = _identifiers([variable.name for variable in variables], are_levels=False)
    labels = [_identifiers(variable.levels, are_levels=True) for variable in variables]
    places = {variable.name: place for place, variable in enumerate(variables)}
    order = [places[name] for name in model.graph.nodes if name in places]
    lines = ["network unknown {", "}"]
    for node in order:
        declaration = f"  type discrete [ {len(labels[node])} ] {{ {', '.join(labels[node])} }};"
        lines += [f"variable {names[node]} {{", declaration, "}"]
    for node in order:
        variable, parents, distribution = model.mechanisms[node]
        shape = [len(labels[each]) for each in (*parents, node)]
        _check_size(variable, shape)
        *given, own = np.indices(shape).reshape(len(shape), -1)
        rows = np.exp(distribution.logpdf(own, given)).reshape(-1, shape[-1]).tolist()
        bar = f" | {', '.join(names[parent] for parent in parents)}" * bool(parents)
        entries = _entries([labels[parent] for parent in parents], rows)
        lines += [f"probability ( {names[node]}{bar} ) {{", *entries, "}"]
    return "\n".join(lines) + "\n"


def _entries(labels: Sequence[Sequence[str]], rows: list[list[float]]) -> Iterator[str]:
    for cell, row in zip(product(*labels), rows, strict=True):
        head = f"({', '.join(cell)})" if cell else "table"
        yield f"  {head} {', '.join(f'{share:.15g}' for share in row)};"


def _identifiers(labels: Sequence[Hashable], *, are_levels: bool) -> list[str]:
    """Respell labels that other programs cannot parse, and keep them apart."""
    spelled: dict[str, None] = {}
    for label in labels:
        word = re.sub(r"[^\w.-]", "_", str(label), flags=re.ASCII)
        is_number = are_levels and re.fullmatch(r"\d+", word)
        if not is_number and (word in _KEYWORDS or not re.match(r"[A-Za-z_]", word)):
            word = f"_{word}"
        while word in spelled:
            word = f"_{word}"
        spelled[word] = None
    return list(spelled)
