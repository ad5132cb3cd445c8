"""Graphs in other programs' files."""

from evograph.graphs.formats.files import (
    FORMATS,
    format_of,
    graph_to_text,
    read_graph,
    respelled,
    write_graph,
)

__all__ = ["FORMATS", "format_of", "graph_to_text", "read_graph", "respelled", "write_graph"]
