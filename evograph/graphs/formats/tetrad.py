"""Tetrad's text graph, which causal-learn reads too."""

import re

from evograph.foundation.errors import EvographError
from evograph.graphs.formats.assembly import (
    SYMBOLS,
    MarkedEdge,
    assemble,
    kind_to_state,
    marked_edges,
)
from evograph.graphs.graph import Graph

__all__ = ["read_tetrad", "write_tetrad"]

_SECTIONS = re.compile(r"(?ims)^[ \t]*Graph Nodes:(.*?)^[ \t]*Graph Edges:(.*)")
_EDGE = re.compile(r"(?:\d+\.\s+)?(\S+)\s+([-<o]-[->o])\s+(\S+).*")
_KIND = re.compile(r"^Graph Attributes:\s+kind: (\w+)", re.MULTILINE)
_SYMBOL_OF = {ends: symbol for symbol, ends in SYMBOLS.items() if len(symbol) == 3}


def write_tetrad(graph: Graph) -> str:
    """Write the nodes, then the numbered edges."""
    edges = [f"{a} {_SYMBOL_OF[ends]} {b}" for a, b, ends in marked_edges(graph)]
    numbered = "".join(f"{number}. {edge}\n" for number, edge in enumerate(edges, 1))
    text = f"Graph Nodes:\n{';'.join(map(str, graph.nodes))}\n\nGraph Edges:\n{numbered}"
    kind = kind_to_state(graph)
    return f"{text}\nGraph Attributes:\nkind: {kind}\n" if kind else text


def read_tetrad(text: str) -> Graph:
    """Read the nodes and edges, and pass over the sections that follow."""
    if (sections := _SECTIONS.search(text)) is None:
        raise EvographError("A Tetrad graph needs the lines 'Graph Nodes:' and 'Graph Edges:'.")
    nodes = re.findall(r"[^\s;,]+", sections[1])
    latent = {node: node[1:-1] for node in nodes if re.fullmatch(r"\(.+\)", node)}
    edges: list[MarkedEdge] = []
    for line in filter(None, map(str.strip, sections[2].splitlines())):
        if (edge := _EDGE.fullmatch(line)) is not None:
            edges.append((edge[1], edge[3], SYMBOLS[edge[2]]))
        elif line.endswith(":"):
            break
        else:
            raise EvographError(f"The line {line!r} is not an edge such as '1. a --> b'.")
    # The list of nodes puts a latent one in brackets, and the edges do not.
    joined = {node for a, b, _ in edges for node in (a, b)} - set(nodes)
    nodes = [latent[node] if latent.get(node) in joined else node for node in nodes]
    kind = _KIND.search(sections[2])
    graph = assemble(nodes, edges, kind[1] if kind else None)
    graph.check_nodes(nodes, "the list of nodes")
    return graph
