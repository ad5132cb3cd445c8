"""Tables with an edge in each row."""

import math
import re
from collections.abc import Hashable

from evograph.foundation.errors import EvographError, quote
from evograph.graphs.formats.assembly import (
    SYMBOLS,
    MarkedEdge,
    assemble,
    check_spellings,
    kind_to_state,
    paired,
)
from evograph.graphs.formats.cells import from_csv, guarded, to_csv, weight_in
from evograph.graphs.graph import Graph
from evograph.graphs.kinds.forms import EDGE_KINDS

__all__ = ["header_of", "read_edges", "write_edges"]

_ENDS = {
    "source": "target",
    "from": "to",
    "parent": "child",
    "cause": "effect",
    "node1": "node2",
    "nodea": "nodeb",
    "var1": "var2",
    "variable1": "variable2",
    "src": "dst",
    "tail": "head",
}
_KINDS = SYMBOLS | {name: SYMBOLS[kind.symbol] for name, kind in EDGE_KINDS.items()}
_KIND_COLUMNS = ("kind", "type", "edge", "interaction")
_UNNAMED_COLUMNS = (["V1", "V2"], ["X1", "X2"], ["0", "1"], ["Column1", "Column2"])
_NO_NAME = re.compile(r"\W*|.*([{}<>=]|--).*|[-+]?\d*[.,]\d+([eE][-+]?\d+)?")
_ADVICE = "If the file is a list of edges, head it with 'source' and 'target'."


def write_edges(graph: Graph) -> str:
    """Write one edge a row. An unconnected node has a row without a target."""
    rows = [[guarded(a), guarded(b), kind] for a, b, kind in graph.edge_list()]
    joined = {node for edge in graph.pairs for node in edge}
    rows += [[guarded(node), "", ""] for node in graph.nodes if node not in joined]
    if kind := kind_to_state(graph):
        return to_csv([["source", "target", "kind", "graph"], *([*row, kind] for row in rows)])
    return to_csv([["source", "target", "kind"], *rows])


def header_of(rows: list[list[str]]) -> tuple[int, list[str]] | None:
    """Find the row that names both ends. Give its place, and its words with those two renamed."""
    for place, row in enumerate(rows[:10]):
        words = [re.sub(r"[\W_]", "", cell).lower() for cell in row]
        for a, b in _ENDS.items():
            if a not in words or b not in words:
                continue
            ends = {words.index(a): "source", words.index(b): "target"}
            others = (cell for other in rows if other is not row for cell in other)
            if place == 0 or {row[j] for j in ends}.isdisjoint(others):  # or else they are nodes
                return place, [ends.get(j, word) for j, word in enumerate(words)]
    return None


def read_edges(text: str) -> Graph:
    """Read pairs of names, under a header or not. A pair given both ways is undirected."""
    rows = from_csv(text)
    if (header := header_of(rows)) is None:
        words, body = ["source", "target", "kind"], _bare_edges(rows)
    else:
        words, body = header[1], rows[header[0] + 1 :]
        body = [row[1:] for row in body] if _has_row_numbers(words, body) else body
    kind_column = next((word for word in _KIND_COLUMNS if word in words), "kind")
    # A table that gives each edge's kind lists edges alone, however weak.
    weights = ["weight", *(() if kind_column in words else ("value", "strength", "freq"))]
    weight_column = next((word for word in weights if word in words), "weight")
    nodes: dict[Hashable, None] = {}
    edges: list[MarkedEdge] = []
    cells: dict[str, str] = {}
    for row in body:
        cells = dict(zip(words, row, strict=False))
        source, target = cells.get("source"), cells.get("target")
        ends = _KINDS.get(cells.get(kind_column, "").lower() or "directed")
        weight = weight_in(cells.get(weight_column) or "1")
        if not source or any(row[len(words) :]) or (cells.get(weight_column) and not target):
            raise EvographError(f"The row {quote(row)} does not fit the header {quote(words)}.")
        if ends is None:
            raise EvographError(f"The row {quote(row)} has none of the kinds {quote(EDGE_KINDS)}.")
        if math.isnan(weight):
            raise EvographError(f"The row {quote(row)} has a {weight_column} that is no number.")
        nodes |= dict.fromkeys(filter(None, (source, target)))
        if target and weight:
            edges.append((source, target, ends))
    check_spellings(nodes)
    return assemble(nodes, paired(edges), cells.get("graph"))


def _has_row_numbers(header: list[str], body: list[list[str]]) -> bool:
    """Tell whether each row starts with a number that has no cell in the header, as R writes."""
    is_wider = all(len(row) == len(header) + 1 and row[-1] and row[0].isdecimal() for row in body)
    return is_wider and len({row[0] for row in body}) == len(body)


def _bare_edges(rows: list[list[str]]) -> list[list[str]]:
    """Give the rows of a table without a known header, if nothing but edges could look so."""
    if len(rows) > 1 and _has_row_numbers([cell for cell in rows[0] if cell], rows[1:]):
        rows = [[cell for cell in rows[0] if cell], *(row[1:] for row in rows[1:])]
    rows = [[r[0], r[2], r[1]] if len(r) == 3 and r[1] in SYMBOLS else r for r in rows]
    for row in rows:
        is_edge = len(row) > 1 and " ".join(row[2:]).strip().lower() in ("", *_KINDS)
        if not is_edge or any(map(_NO_NAME.fullmatch, row[:2])):
            raise EvographError(
                f"The row {quote(row)} is not a source, a target and perhaps a kind of edge, nor "
                f"is the file in another format that evograph reads. {_ADVICE} A matrix needs the "
                "same names on its rows and columns."
            )
    if len(set(map(tuple, rows))) < len(rows):
        raise EvographError(f"Rows repeat, as those of data do. {_ADVICE}")
    first, later = rows[0][:2], {name for row in rows[1:] for name in row[:2]}
    stems = {name.rstrip("0123456789") for name in later}
    is_alike = all(name.rstrip("0123456789") in stems for name in first)
    if not later or not later.isdisjoint(first) or is_alike or any(rows[0][2:]):
        return rows
    if first in _UNNAMED_COLUMNS:
        return rows[1:]
    raise EvographError(f"The first row, {quote(first)}, may be a header or an edge. {_ADVICE}")
