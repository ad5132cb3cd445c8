"""From the edges that a file lists to a `Graph` of the right kind."""

import unicodedata
from collections.abc import Hashable, Iterable

from evograph.foundation.errors import EvographError
from evograph.graphs.graph import Edge, Graph
from evograph.graphs.kinds.forms import EDGE_KINDS, FORMS, Mark
from evograph.graphs.patterns import to_dag, to_pattern

__all__ = [
    "SYMBOLS",
    "Ends",
    "MarkedEdge",
    "assemble",
    "check_spellings",
    "kind_to_state",
    "marked_edges",
    "paired",
]

type Ends = tuple[Mark, Mark]
type MarkedEdge = tuple[Hashable, Hashable, Ends]

SYMBOLS: dict[str, Ends] = {
    **{kind.mirrored: (kind.target, kind.source) for kind in EDGE_KINDS.values()},
    **{kind.symbol: (kind.source, kind.target) for kind in EDGE_KINDS.values()},
    "-->": ("tail", "arrow"),
    "<--": ("arrow", "tail"),
    "---": ("tail", "tail"),
    "--o": ("tail", "circle"),
    "o--": ("circle", "tail"),
}
"""The marks at the left and right ends of each way to write an edge, evograph's and Tetrad's."""

_KIND_OF = {(kind.source, kind.target): name for name, kind in EDGE_KINDS.items()}


def marked_edges(graph: Graph) -> list[MarkedEdge]:
    """List the edges, each with its two marks."""
    return [(a, b, (EDGE_KINDS[k].source, EDGE_KINDS[k].target)) for a, b, k in graph.edge_list()]


def paired(edges: Iterable[MarkedEdge]) -> list[MarkedEdge]:
    """Read an arrow that a table gives both ways as an edge without a direction."""
    listed = dict.fromkeys(edges)
    return [
        (a, b, ("tail", "tail") if ends == SYMBOLS["->"] and (b, a, ends) in listed else ends)
        for a, b, ends in listed
    ]


def check_spellings(nodes: Iterable[Hashable]) -> None:
    """Refuse two names that look the same, in a file that has no list of nodes to settle it."""
    seen: dict[str, Hashable] = {}
    for node in nodes:
        other = seen.setdefault(unicodedata.normalize("NFC", str(node).replace("\xa0", " ")), node)
        if other != node:
            raise EvographError(f"The names {other!a} and {node!a} look alike. Respell one.")


def assemble(
    nodes: Iterable[Hashable], edges: Iterable[MarkedEdge], kind: str | None = None
) -> Graph:
    """Make a graph of the stated kind if that can hold the edges, or else of the one they show."""
    pairs: dict[str, list[Edge]] = {name: [] for name in EDGE_KINDS}
    for a, b, ends in edges:
        if ends in _KIND_OF:
            pairs[_KIND_OF[ends]].append((a, b))
        elif ends[::-1] in _KIND_OF:
            pairs[_KIND_OF[ends[::-1]]].append((b, a))
        else:
            raise EvographError(
                f"The edge between {a!r} and {b!r} has a tail and a circle. That stands for "
                "selection bias, which evograph does not model."
            )
    names, present = list(nodes), {name for name in pairs if pairs[name]}

    def graph_of(kind: str | None) -> Graph:
        return Graph(
            names,
            pairs["directed"],
            pairs["undirected"],
            bidirected=pairs["bidirected"],
            circle_arrows=pairs["circle-arrow"],
            circles=pairs["circles"],
            kind=kind,
        )

    if kind in FORMS and present <= {*FORMS[kind].edge_kinds}:
        return graph_of(kind)
    graph = graph_of(None)
    return graph_of("pdag") if graph.kind == "pattern" and not _is_complete(graph) else graph


def kind_to_state(graph: Graph) -> str | None:
    """Give the graph's kind, if a reader would take its edges for those of another."""
    return None if assemble(graph.nodes, marked_edges(graph)).kind == graph.kind else graph.kind


def _is_complete(pattern: Graph) -> bool:
    """Tell whether a graph stands for some DAGs, and has every arrow that they all share."""
    try:
        return to_pattern(to_dag(pattern), known=pattern.directed) == pattern
    except EvographError:
        return False
