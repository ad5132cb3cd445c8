"""Edge lists and adjacency matrices, as CSV."""

import csv
import io
import math
import re
from collections.abc import Hashable, Iterable

from evograph.foundation.errors import EvographError, quote
from evograph.graphs.graph import Edge, Graph

__all__ = ["layout_of", "read_adjacency", "read_edges", "write_adjacency", "write_edges"]

# A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
_NEEDS_GUARD = re.compile(r"'*[-=+@\s]")
_ENDS = {
    "source": "target",
    "from": "to",
    "parent": "child",
    "cause": "effect",
    "node1": "node2",
    "var1": "var2",
    "src": "dst",
}
_DIRECTED = dict.fromkeys(("", "directed", "->", "-->"), True)
_DIRECTED |= dict.fromkeys(("undirected", "--", "---"), False)
_WORDS = {"": 0.0, "false": 0.0, "true": 1.0}


def write_edges(graph: Graph) -> str:
    """Write one edge a row. An unconnected node has a row without a target."""
    rows = [(_guarded(a), _guarded(b), "directed") for a, b in graph.directed]
    rows += [(_guarded(a), _guarded(b), "undirected") for a, b in graph.undirected]
    joined = {node for edge in graph.directed + graph.undirected for node in edge}
    rows += [(_guarded(node), "", "") for node in graph.nodes if node not in joined]
    return _to_csv([("source", "target", "kind"), *rows])


def read_edges(text: str) -> Graph:
    """Read pairs of names, under a header or not. A pair given both ways is undirected."""
    rows = _from_csv(text)
    places, start = [0, 1, 2], 0
    for number, row in enumerate(rows[:10], 1):
        words = [cell.lower() for cell in row]
        if found := [(a, b) for a, b in _ENDS.items() if a in words and b in words]:
            kinds = [words.index(word) for word in ("kind", "type", "edge") if word in words]
            places, start = [*map(words.index, found[0]), *kinds[:1]], number
            break
    if (
        not start
        and {cell.lower() for cell in rows[0]} & {"target", "source"}
        and "kind" in rows[0]
    ):
        raise EvographError("The header needs both 'source' and 'target'.")
    nodes: dict[Hashable, None] = {}
    edges: dict[bool, set[Edge]] = {True: set(), False: set()}
    for row in rows[start:]:
        if not start and len(row) == 3 and row[1] in _DIRECTED and row[1]:
            row = [row[0], row[2], row[1]]  # a -> b
        source, target, kind = [*(row[j] if j < len(row) else "" for j in places), ""][:3]
        if not source or kind.lower() not in _DIRECTED or (not start and any(row[3:])):
            raise EvographError(
                f"The row {quote(row)} is not a source, a target and 'directed' or 'undirected'. "
                "For other columns, add a header with 'source' and 'target'."
            )
        nodes |= dict.fromkeys(filter(None, (source, target)))
        if target:
            edges[_DIRECTED[kind.lower()]].add((source, target))
    return _joined(nodes, edges[True], edges[False])


def write_adjacency(graph: Graph) -> str:
    """Write 1 where the row's node points to the column's, and both ways for an undirected edge."""
    index = {node: place for place, node in enumerate(graph.nodes, 1)}
    rows = {node: [_guarded(node), *"0" * len(index)] for node in graph.nodes}
    for a, b in (*graph.directed, *graph.undirected, *((b, a) for a, b in graph.undirected)):
        rows[a][index[b]] = "1"
    return _to_csv([["", *map(_guarded, graph.nodes)], *rows.values()])


def read_adjacency(text: str) -> Graph:
    """Read a labelled matrix, in which any number but 0 is an edge from the row to the column."""
    if (matrix := _as_matrix(_from_csv(text))) is None:
        raise EvographError(
            "An adjacency matrix needs the same names on its rows and columns. A list of edges "
            "with further columns needs a header with 'source' and 'target'."
        )
    names, rows = matrix
    weights: dict[Edge, float] = {}
    for source, cells in rows.items():
        for target, cell in zip(names, cells, strict=True):
            if cell != "0" and (weight := _weight(cell)) and (source != target or weight != 1):
                if math.isnan(weight):
                    raise EvographError(f"Row {source!r}, column {target!r} holds {cell!r}.")
                weights[source, target] = weight
    for (a, b), weight in weights.items():
        if not math.isclose(weights.get((b, a), weight), weight):
            raise EvographError(
                f"This is no adjacency matrix: the two cells of {a!r} and {b!r} differ, and "
                "neither is 0."
            )
    return _joined(names, set(weights), set())


def layout_of(text: str) -> str:
    """Tell whether a table is an ``"adjacency"`` matrix or a list of ``"edges"``."""
    rows = _from_csv(text)
    headed = any(cell.lower() in _ENDS for row in rows[:10] for cell in row)
    return "adjacency" if _as_matrix(rows) or (not headed and len(rows[-1]) > 3) else "edges"


def _as_matrix(rows: list[list[str]]) -> tuple[list[str], dict[str, list[str]]] | None:
    """Give the names and each one's cells, if the rows end in a labelled square."""
    size = len(rows[-1]) if rows else 0
    if len(rows) > size and set(rows[-size - 1]).isdisjoint(_ENDS.keys() | {""}):
        header, body = rows[-size - 1], rows[-size:]
        square = all(len(row) == size for row in (header, *body))
        if square and not any(math.isnan(_weight(cell)) for cell in set().union(*body)):
            names = dict.fromkeys(header)  # rows without labels follow the columns
            if len(names) == size > 2 and not all(cell in names for cell in body[0]):
                return header, dict(zip(header, body, strict=True))
    if not 1 < size <= len(rows):
        return None
    header, body = rows[-size][1 - size :], rows[1 - size :]
    if sorted(header) != sorted(row[0] for row in body) or any(len(row) != size for row in body):
        return None
    if size <= 3 and any(math.isnan(_weight(cell)) for row in body for cell in row[1:]):
        return None  # a short chain of edges
    return header, {row[0]: row[1:] for row in body}


def _weight(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return _WORDS.get(cell.lower(), math.nan)


def _joined(nodes: Iterable[Hashable], arcs: set[Edge], links: set[Edge]) -> Graph:
    mutual = {(a, b) for a, b in arcs if (b, a) in arcs}
    return Graph(nodes, arcs - mutual, links | mutual)


def _guarded(name: Hashable) -> str:
    return f"'{name}" if _NEEDS_GUARD.match(str(name)) else str(name)


def _to_csv(rows: Iterable[Iterable[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _from_csv(text: str) -> list[list[str]]:
    """Give the rows that hold anything, cut by the separator that every one of them has."""
    lines = [line for line in re.sub(r'"[^"]*"', "x", text).splitlines() if line.strip(' ,;|\t"')]
    separator = max(",\t;|", key=lambda mark: sum(mark in line for line in lines))
    source: Iterable[str] = io.StringIO(text, newline=None)
    if 2 * sum(separator in line for line in lines) < len(lines):
        separator, source = " ", (" ".join(line.split()) for line in source)
    try:
        cut = list(csv.reader(source, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise EvographError(f"The file is not a table: {error}.") from error
    rows = [list(map(str.strip, row)) for row in cut]
    if "'" in text:
        rows = [list(map(_unguarded, row)) for row in rows]
    rows = [row for row in rows if any(row) and not row[0].startswith("```")]
    if not rows:
        raise EvographError("The file is empty.")
    while rows and not any(row[-1] for row in rows):
        rows = [row[:-1] for row in rows]  # a separator ends every line
    return rows


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell) else cell
