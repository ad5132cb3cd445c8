"""Choosing a format, and making sure that a graph survives it."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from evograph.foundation.errors import EvographError, check_choice, quote
from evograph.foundation.reading import read_text
from evograph.foundation.writing import write_atomically
from evograph.graphs.formats import dot, edge_lists, matrices, networks, printed, r_models, tetrad
from evograph.graphs.formats.assembly import SYMBOLS, assemble, marked_edges
from evograph.graphs.formats.cells import from_csv
from evograph.graphs.graph import Graph, GraphLike, as_graph
from evograph.graphs.kinds.forms import EDGE_KINDS

__all__ = [
    "FORMATS",
    "Format",
    "format_of",
    "graph_to_text",
    "read_graph",
    "respelled",
    "write_graph",
]


class Format(NamedTuple):
    """The endings of a format's files, and how a graph whose names are text goes in and out."""

    endings: tuple[str, ...]
    write: Callable[[Graph], str]
    read: Callable[[str], Graph]
    edge_kinds: tuple[str, ...] = tuple(EDGE_KINDS)


FORMATS: Mapping[str, Format] = {
    "adjacency": Format(
        (".adj.csv", "adjacency.csv"), matrices.write_adjacency, matrices.read_adjacency
    ),
    "edges": Format((".csv", ".edges"), edge_lists.write_edges, edge_lists.read_edges),
    "dot": Format((".dot", ".gv"), dot.write_dot, dot.read_dot),
    "gml": Format((".gml",), networks.write_gml, networks.read_gml),
    "graphml": Format((".graphml",), networks.write_graphml, networks.read_graphml),
    "tetrad": Format((".txt", ".tetrad"), tetrad.write_tetrad, tetrad.read_tetrad),
    "dagitty": Format((".dagitty",), r_models.write_dagitty, r_models.read_dagitty),
    "bnlearn": Format((".bnlearn",), r_models.write_bnlearn, r_models.read_bnlearn, ("directed",)),
    "lavaan": Format(
        (".lav", ".lavaan"), r_models.write_lavaan, r_models.read_lavaan, ("directed", "bidirected")
    ),
    "text": Format((".text",), printed.write_printed, printed.read_printed),
}
"""The formats by name. A path takes the first whose ending it has."""

_TABLE_ENDINGS = (".csv", ".tsv", ".txt", ".edges", ".text")
_COMMENTS = r"(?:\s|//[^\n]*|#[^\n]*|/\*(?s:.*?)\*/)*+"
_OPENING = r"""(?:\s+(?:\w+|"[^"]*"))?\s*\{"""
_SIGNATURES = {
    "dot": rf"(?i){_COMMENTS}(strict\s+)?(di)?graph{_OPENING}",
    "dagitty": rf"(?i){_COMMENTS}(p?dag|mag|pag){_OPENING}",
    "gml": rf"{_COMMENTS}((Creator|Version)\s[^\n]*\s*)*graph\s*\[",
    "graphml": r"(\s*<[?!][^>]*>)*\s*<graphml\b",
    "tetrad": r"(?i)([^\n]*\n)*?[ \t]*Graph Nodes:",
    "bnlearn": r"(\s*\[[^][]+\])+\s*\Z",
    "lavaan": rf"{_COMMENTS}[\w.]+[\w.+ ]*=?~~?\s*[\w.]+[^,\t;\n]*(\n|;\s|\Z)",
}


def format_of(path: str | os.PathLike[str], format: str | None = None) -> str:
    """Name the format that is given, or else the one that the path's ending stands for.

    Examples
    --------
    >>> format_of("graph.GV"), format_of("graph.csv", "adjacency")
    ('dot', 'adjacency')
    """
    if format is not None:
        check_choice("graph format", format, FORMATS)
        return format
    for name, candidate in FORMATS.items():
        if Path(path).name.lower().endswith(candidate.endings):
            return name
    known = ", ".join(f"{name} ({known.endings[0]})" for name, known in FORMATS.items())
    raise EvographError(f"The name {path} does not tell a graph format. Choose from {known}.")


def graph_to_text(graph: GraphLike, format: str) -> str:
    """Give a graph in one of `FORMATS`. A name that is not text, such as 3, is written as text.

    Raises
    ------
    EvographError
        If the format cannot hold one of the names or edges.

    Examples
    --------
    >>> print(graph_to_text(eg.Graph("abc", directed=[("a", "b")]), "bnlearn"))
    [a][b|a][c]
    """
    check_choice("graph format", format, FORMATS)
    chosen, spelled = FORMATS[format], respelled(as_graph(graph))
    for a, b, kind in spelled.edge_list():
        if kind not in chosen.edge_kinds:
            raise EvographError(
                f"The {format} format cannot hold the {kind} edge {(a, b)}. "
                "Write a DAG, such as result.dag, or choose another format."
            )
    text = chosen.write(spelled)
    if not _survives(spelled, text, chosen):
        pairs = (Graph(directed=[(node, f"x{node}x")]) for node in spelled.nodes)
        lost = [pair.nodes[0] for pair in pairs if not _survives(pair, chosen.write(pair), chosen)]
        raise EvographError(
            f"The {format} format cannot hold the names {quote(lost or spelled.nodes)}. "
            "Rename them, or choose another format."
        )
    return text


def write_graph(graph: GraphLike, path: str | os.PathLike[str], format: str | None = None) -> None:
    """Save a graph, in the format that the path's ending stands for unless one is given.

    Examples
    --------
    >>> file = getfixture("tmp_path") / "graph.dot"
    >>> write_graph(eg.Graph(directed=[("rain", "wet")]), file)
    >>> print(read_graph(file))
    rain -> wet
    """
    write_atomically(path, graph_to_text(graph, format_of(path, format)))


def read_graph(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    names: Iterable[Hashable] = (),
    encoding: str | None = None,
) -> Graph:
    """Load a graph in any format that evograph writes, or a printed graph or result.

    Parameters
    ----------
    path
        The file.
    format
        One of `FORMATS`. By default the content decides, and failing that the ending.
    names
        The nodes of a matrix without labels, in order. In other files, names that are not text,
        such as an array's column numbers, to restore from their spelling.
    encoding
        The file's encoding. By default, text that is not Unicode is read as cp1252, with a warning.

    Examples
    --------
    >>> file = getfixture("tmp_path") / "graph.csv"
    >>> eg.Graph(directed=[(0, 1)]).write(file)
    >>> eg.read_graph(file).nodes, eg.read_graph(file, names=range(2)).nodes
    (('0', '1'), (0, 1))
    """
    text, names = read_text(path, encoding), list(names)
    try:
        graph = FORMATS[format_of(path, format or _format_in(text, path))].read(text)
        if names and graph.nodes and graph.nodes[0] == 0:  # no name from a file is a number
            if len(names) != len(graph.nodes):
                raise EvographError(
                    f"The matrix has {len(graph.nodes)} rows, but there are {len(names)} names."
                )
            return _renamed(graph, dict(enumerate(names)))
    except EvographError as error:
        raise EvographError(f"{path}: {error}") from None
    return respelled(graph, names)


def _format_in(text: str, path: str | os.PathLike[str]) -> str | None:
    """Name the format that the text announces or, in a file that may be a table, looks like."""
    ending = Path(Path(path).name.lower().removesuffix(".gz")).suffix
    if ending not in _TABLE_ENDINGS and any(ending in known.endings for known in FORMATS.values()):
        return format_of(f"graph{ending}")
    if "\0" in text:
        raise EvographError("The file is not text.")
    for format, signature in _SIGNATURES.items():
        if re.match(signature, text):
            return format
    if printed.is_result(text):
        return "text"
    if ending not in _TABLE_ENDINGS:
        return "text" if printed.starts_with_edge(text) else None
    rows = from_csv(text)
    if matrices.find_matrix(rows):
        return "adjacency"
    has_header = edge_lists.header_of(rows) and not any(cell in SYMBOLS for cell in rows[0])
    return "text" if printed.starts_with_edge(text) and not has_header else "edges"


def respelled(graph: Graph, names: Iterable[Hashable] = ()) -> Graph:
    """Call each node by the one of ``names`` that it spells, or else by its text."""
    spelled = {str(name): name for name in names}
    return _renamed(graph, {node: spelled.get(str(node), str(node)) for node in graph.nodes})


def _renamed(graph: Graph, new: Mapping[Any, Hashable]) -> Graph:
    if all(name is node for node, name in new.items()):
        return graph
    edges = [(new[a], new[b], ends) for a, b, ends in marked_edges(graph)]
    return assemble(new.values(), edges, graph.kind)


def _survives(graph: Graph, text: str, format: Format) -> bool:
    try:
        read = format.read(text)
    except EvographError:
        return False
    return set(read.nodes) == set(graph.nodes) and read.marks() == graph.marks()
