"""Choosing a format, and making sure that a graph survives it."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from evograph.foundation.errors import EvographError, check_choice, quote
from evograph.foundation.reading import read_text
from evograph.foundation.writing import write_atomically
from evograph.graphs.formats import dot, gml, r_models, tables, tetrad
from evograph.graphs.graph import Graph, GraphLike, as_graph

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
    read: Callable[[str], Graph] | None = None


FORMATS: Mapping[str, Format] = {
    "adjacency": Format(
        (".adj.csv", "adjacency.csv"), tables.write_adjacency, tables.read_adjacency
    ),
    "edges": Format((".csv", ".edges"), tables.write_edges, tables.read_edges),
    "dot": Format((".dot", ".gv"), dot.write_dot, dot.read_dot),
    "gml": Format((".gml",), gml.write_gml, gml.read_gml),
    "tetrad": Format((".txt", ".tetrad"), tetrad.write_tetrad, tetrad.read_tetrad),
    "dagitty": Format((".dagitty",), r_models.write_dagitty),
    "bnlearn": Format((".bnlearn",), r_models.write_bnlearn),
    "lavaan": Format((".lav", ".lavaan"), r_models.write_lavaan),
}
"""The formats by name. A path takes the first whose ending it has."""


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
        If the format cannot hold one of the names, or an undirected edge.

    Examples
    --------
    >>> print(graph_to_text(eg.Graph("abc", directed=[("a", "b")]), "bnlearn"))
    [a][b|a][c]
    """
    check_choice("graph format", format, FORMATS)
    as_graph(graph).check_edges(["directed", "undirected"], f"The {format} format")
    chosen, spelled = FORMATS[format], respelled(as_graph(graph))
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
    path: str | os.PathLike[str], format: str | None = None, *, names: Iterable[Hashable] = ()
) -> Graph:
    """Load an edge list, an adjacency matrix, DOT, GML or Tetrad's text graph.

    Parameters
    ----------
    path
        The file.
    format
        One of `FORMATS`. By default the ending decides, and for ``.csv``, ``.tsv`` and ``.txt``
        the content.
    names
        Names that are not text, such as an array's column numbers, to restore from their spelling.

    Examples
    --------
    >>> file = getfixture("tmp_path") / "graph.csv"
    >>> eg.Graph(directed=[(0, 1)]).write(file)
    >>> eg.read_graph(file).nodes, eg.read_graph(file, names=range(2)).nodes
    (('0', '1'), (0, 1))
    """
    text = read_text(path)
    try:
        if format is None and Path(path).suffix.lower() in (".csv", ".tsv", ".txt"):
            format = "tetrad" if tetrad.is_tetrad(text) else tables.layout_of(text)
        if (read := FORMATS[format_of(path, format)].read) is None:
            readable = quote(name for name, known in FORMATS.items() if known.read)
            raise EvographError(f"This format is only written. These are read: {readable}.")
        graph = read(text)
    except EvographError as error:
        raise EvographError(f"{path}: {error}") from None
    return respelled(graph, names)


def respelled(graph: Graph, names: Iterable[Hashable] = ()) -> Graph:
    """Call each node by the one of ``names`` that it spells, or else by its text."""
    spelled = {str(name): name for name in names}
    new = {node: spelled.get(str(node), str(node)) for node in graph.nodes}
    if all(name is node for node, name in new.items()):
        return graph
    arrows, links = ([(new[a], new[b]) for a, b in e] for e in (graph.directed, graph.undirected))
    return Graph(new.values(), arrows, links, kind=graph.kind)


def _survives(graph: Graph, text: str, format: Format) -> bool:
    try:
        back = graph if format.read is None else format.read(text)
    except EvographError:
        return False
    # A file holds the marks, but not always the kind.
    return (set(back.nodes), back.marks()) == (set(graph.nodes), graph.marks())
