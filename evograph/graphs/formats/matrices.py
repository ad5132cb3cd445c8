"""Adjacency matrices, of numbers or of marks."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from evograph.foundation.errors import EvographError
from evograph.graphs.formats.assembly import SYMBOLS, MarkedEdge, assemble, kind_to_state, paired
from evograph.graphs.formats.cells import from_csv, guarded, to_csv, weight_in
from evograph.graphs.formats.edge_lists import header_of
from evograph.graphs.graph import Edge, Graph
from evograph.graphs.kinds.forms import FORMS, Mark

__all__ = ["find_matrix", "read_adjacency", "write_adjacency"]

_MARKS: dict[str, Mark] = {"tail": "tail", "arrow": "arrow", "circle": "circle"}


class _Matrix(NamedTuple):
    names: Sequence[Hashable]
    rows: dict[Hashable, list[str]]
    corner: str = ""


def write_adjacency(graph: Graph) -> str:
    """Write `Graph.adjacency_matrix`, with marks if ones cannot tell the edges apart."""
    needs_marks = graph.n_edges > len(graph.directed) + len(graph.undirected)
    cells = graph.adjacency_matrix(marks=needs_marks).to_numpy().tolist()
    names = list(map(guarded, graph.nodes))
    rows = ([name, *row] for name, row in zip(names, cells, strict=True))
    return to_csv([[kind_to_state(graph) or "", *names], *rows])


def read_adjacency(text: str) -> Graph:
    """Read a matrix in which any number but 0 is an edge from the row to the column.

    Without labels, the nodes are the numbers from 0.
    """
    if (matrix := find_matrix(from_csv(text))) is None:
        raise EvographError(
            "An adjacency matrix is square, with the same names on its rows and columns or none."
        )
    cells = {
        (source, target): cell
        for source, row in matrix.rows.items()
        for target, cell in zip(matrix.names, row, strict=True)
        if cell not in ("0", "")
    }
    has_marks = any(cell in _MARKS for cell in cells.values())
    return assemble(matrix.names, _marked(cells) if has_marks else _weighted(cells), matrix.corner)


def _marked(cells: dict[Edge, str]) -> list[MarkedEdge]:
    for (a, b), cell in cells.items():
        if cell not in _MARKS or (b, a) not in cells:
            raise EvographError(f"The two cells of {a!r} and {b!r} need a mark each, or none.")
    return [(a, b, (_MARKS[cells[b, a]], _MARKS[cell])) for (a, b), cell in cells.items()]


def _weighted(cells: dict[Edge, str]) -> list[MarkedEdge]:
    weights: dict[Edge, float] = {}
    for (source, target), cell in cells.items():
        if (weight := weight_in(cell)) and (source != target or weight != 1):
            if math.isnan(weight):
                raise EvographError(f"Row {source!r}, column {target!r} holds {cell!r}.")
            weights[source, target] = weight
    for (a, b), weight in weights.items():
        if not math.isclose(weights.get((b, a), weight), weight):
            raise EvographError(
                f"This is no adjacency matrix: the two cells of {a!r} and {b!r} differ, and "
                "neither is 0."
            )
    return paired((a, b, SYMBOLS["->"]) for a, b in weights)


def find_matrix(rows: list[list[str]]) -> _Matrix | None:
    """Give the names and each one's cells, if the rows end in a square."""
    size = max(map(len, rows[-2:]))
    if size == len(rows) and rows[0][0] and _are_entries(rows, size):
        diagonal = {weight_in(row[j]) for j, row in enumerate(rows)}
        # Two rows of two whole numbers may be two edges.
        are_edges = size == 2 and any(c.isdecimal() and int(c) > 1 for r in rows for c in r)
        if diagonal in ({0}, {1}) and not are_edges:
            return _Matrix(range(size), dict(enumerate(rows)))
    if len(rows) > size > 1 and _are_entries(body := rows[-size:], size):
        header = rows[-size - 1]  # rows without labels follow the columns
        is_named = len(set(header) - {""}) == len(header) == size and not header_of([header])
        is_small = size == 2 and not all(cell in ("0", "1") for row in body for cell in row)
        if is_named and not is_small and not (size == 2 and all(map(str.isdecimal, header))):
            return _Matrix(header, dict(zip(header, body, strict=True)))
    if not 1 < size <= len(rows):
        return None
    top, body = rows[-size], rows[1 - size :]
    header = top[1 - size :]
    if sorted(header) != sorted(row[0] for row in body) or any(len(row) != size for row in body):
        return None
    has_corner = size > 2 or top[0] in ("", *FORMS)
    if size <= 3 and not (has_corner and _are_entries([row[1:] for row in body], size - 1)):
        return None  # a short chain of edges
    return _Matrix(header, {row[0]: row[1:] for row in body}, top[0] * (len(top) == size))


def _are_entries(rows: list[list[str]], size: int) -> bool:
    if any(len(row) != size for row in rows):
        return False
    return not any(math.isnan(weight_in(cell)) for cell in set().union(*rows) - _MARKS.keys())
