"""Tetrad's text graph, which causal-learn reads too."""

import re

from evograph.foundation.errors import EvographError
from evograph.graphs.graph import Edge, Graph

__all__ = ["is_tetrad", "read_tetrad", "write_tetrad"]

_SECTIONS = re.compile(r"^\s*Graph Nodes:(.*?)^\s*Graph Edges:(.*)", re.DOTALL | re.MULTILINE)
_EDGE = re.compile(r"(?:\d+\.\s+)?(\S+)\s+(-->|<--|---)\s+(\S+).*")


def is_tetrad(text: str) -> bool:
    """Tell whether the text has the heading of such a graph."""
    return text.lstrip().startswith("Graph Nodes:") or _SECTIONS.search(text) is not None


def write_tetrad(graph: Graph) -> str:
    """Write the nodes, then the numbered edges."""
    edges = [f"{a} --> {b}" for a, b in graph.directed]
    edges += [f"{a} --- {b}" for a, b in graph.undirected]
    numbered = "".join(f"{number}. {edge}\n" for number, edge in enumerate(edges, 1))
    return f"Graph Nodes:\n{';'.join(map(str, graph.nodes))}\n\nGraph Edges:\n{numbered}"


def read_tetrad(text: str) -> Graph:
    """Read the nodes and edges, and pass over any attributes that follow."""
    if (sections := _SECTIONS.search(text)) is None:
        raise EvographError("A Tetrad graph needs the lines 'Graph Nodes:' and 'Graph Edges:'.")
    nodes = re.findall(r"[^\s;,]+", sections[1])
    arcs: list[Edge] = []
    links: list[Edge] = []
    for line in filter(None, map(str.strip, sections[2].splitlines())):
        if (edge := _EDGE.fullmatch(line)) is not None:
            a, mark, b = edge.groups()
            (links if mark == "---" else arcs).append((b, a) if mark == "<--" else (a, b))
        elif line.endswith(":"):
            break
        else:
            raise EvographError(f"The line {line!r} is not an edge with --> or ---.")
    graph = Graph(nodes, arcs, links)
    graph.check_nodes(nodes, "the list of nodes")
    return graph
