"""Models for the R packages dagitty, bnlearn and lavaan."""

import re

from evograph.foundation.errors import EvographError, quote
from evograph.graphs.graph import Graph

__all__ = ["write_bnlearn", "write_dagitty", "write_lavaan"]

_R_RESERVED = "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN|NA"


def write_dagitty(graph: Graph) -> str:
    """Write a ``dag``, a ``pdag`` or an undirected ``graph``."""
    _check_names(graph, "dagitty", r'[^"\\\r\n]+')
    heading = "graph" if not graph.form.has_arrows else "pdag" if graph.undirected else "dag"
    lines = [f'"{node}"' for node in graph.nodes]
    lines += [f'"{a}" -> "{b}"' for a, b in graph.directed]
    lines += [f'"{a}" -- "{b}"' for a, b in graph.undirected]
    return "\n".join([f"{heading} {{", *lines, "}\n"])


def write_bnlearn(graph: Graph) -> str:
    """Write the string that ``model2network`` takes."""
    _check_directed(graph, "bnlearn")
    _check_names(graph, "bnlearn", r"[^][|:\r\n]+")
    return "".join(
        f"[{node}|{':'.join(map(str, parents))}]" if parents else f"[{node}]"
        for node, parents in graph.parents().items()
    )


def write_lavaan(graph: Graph) -> str:
    """Write one regression for each node with parents, and the variance of each without."""
    _check_directed(graph, "lavaan")
    _check_names(graph, "lavaan", rf"(?!({_R_RESERVED})$)([^\W\d_]|\.(?!\d))[\w.]*")
    parents, sources = graph.parents(), {source for source, _ in graph.directed}
    lines = [f"{v} ~ {' + '.join(map(str, parents[v]))}" for v in graph.nodes if parents[v]]
    roots = [node for node in graph.nodes if not parents[node]]
    lines += [f"{root} ~~ {root}" for root in roots]
    # sem() would let the roots covary, and the errors of the sinks, though the graph does not.
    for group in (roots, [node for node in graph.nodes if parents[node] and node not in sources]):
        for place, node in enumerate(group[:-1], 1):
            lines.append(f"{node} ~~ {' + '.join(f'0*{other}' for other in group[place:])}")
    return "\n".join(lines) + "\n"


def _check_directed(graph: Graph, format: str) -> None:
    if graph.undirected:
        raise EvographError(
            f"The {format} format cannot hold the undirected edge {graph.undirected[0]}. "
            "Write a DAG, such as result.dag, or choose another format."
        )


def _check_names(graph: Graph, format: str, pattern: str) -> None:
    if unfit := [node for node in graph.nodes if not re.fullmatch(pattern, str(node))]:
        raise EvographError(
            f"The {format} format cannot hold the names {quote(unfit)}. "
            "Rename them, or choose another format."
        )
