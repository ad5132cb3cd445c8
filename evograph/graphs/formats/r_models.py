"""Models for the R packages dagitty, bnlearn and lavaan."""

import re

from evograph.foundation.errors import EvographError, quote
from evograph.graphs.formats.assembly import (
    SYMBOLS,
    MarkedEdge,
    assemble,
    kind_to_state,
)
from evograph.graphs.formats.dot_grammar import DAGITTY, Parser
from evograph.graphs.graph import Graph
from evograph.graphs.kinds.forms import EDGE_KINDS

__all__ = [
    "read_bnlearn",
    "read_dagitty",
    "read_lavaan",
    "write_bnlearn",
    "write_dagitty",
    "write_lavaan",
]

_R_RESERVED = (
    "if|else|repeat|while|function|for|in|next|break|TRUE|FALSE|NULL|Inf|NaN"
    r"|NA(_(integer|real|character|complex)_)?|\.\.(\.|\d+)"
)
_R_NAME = rf"(?!({_R_RESERVED})$)([^\W\d_]|\.(?!\d))[\w.]*"
# Beside its two keywords, dagitty trips over what every JavaScript object has.
_DAGITTY_RESERVED = (
    r"node|graph|constructor|to(Locale)?String|valueOf|hasOwnProperty|isPrototypeOf"
    r"|propertyIsEnumerable|__(proto|(define|lookup)[GS]etter)__"
)
_HEADINGS = {"undirected": "graph", "pattern": "pdag"}
_FAMILY = re.compile(r"\s*\[([^][|:]+)(?:\|([^][|]+))?\]")
_FORMULA = re.compile(r"([^~=]+?)\s*(~~?)\s*([^~]+)")


def write_dagitty(graph: Graph) -> str:
    """Write a ``dag``, ``pdag``, ``mag``, ``pag`` or undirected ``graph``."""
    _check_names(graph, "dagitty", rf'(?!({_DAGITTY_RESERVED})$)[^"\\\0-\x1f\x7f]+')
    lines = ['kind="pdag"'] if graph.kind == "pdag" else []
    lines += [f'"{node}"' for node in graph.nodes]
    for a, b, kind in graph.edge_list():
        lines.append(f'"{a}" {EDGE_KINDS[kind].symbol.replace("o", "@")} "{b}"')
    if graph.kind == "pattern" and graph.directed and graph.undirected and kind_to_state(graph):
        lines.insert(0, 'kind="pattern"')
    return "\n".join([f"{_HEADINGS.get(graph.kind, graph.kind)} {{", *lines, "}\n"])


def read_dagitty(text: str) -> Graph:
    """Read the nodes and edges. Roles, such as ``exposure`` and ``latent``, are passed over."""
    parsed = Parser(text, DAGITTY)
    edges = [(a, b, SYMBOLS[symbol.replace("@", "o")]) for a, symbol, b, _ in parsed.edges]
    nodes = [node for node in parsed.nodes if node not in ("graph", "node")]
    kind = {"graph": "undirected"}.get(parsed.heading, parsed.heading)
    if kind == "pdag":
        kind = "pdag" if assemble(nodes, edges).kind == "pdag" else "pattern"
    return assemble(nodes, edges, parsed.attributes.get("kind", kind))


def write_bnlearn(graph: Graph) -> str:
    """Write the string that ``model2network`` takes."""
    _check_names(graph, "bnlearn", r"[^][|:\r\n]+")
    return "".join(
        f"[{node}|{':'.join(map(str, parents))}]" if parents else f"[{node}]"
        for node, parents in graph.parents().items()
    )


def read_bnlearn(text: str) -> Graph:
    """Read the string that ``modelstring`` gives."""
    families = _FAMILY.findall(text)
    if (rest := _FAMILY.sub("", text).strip()) or not families:
        raise EvographError(f"{rest[:60]!r} is no part of a model such as [a][b][c|a:b].")
    nodes = [node for node, _ in families]
    arcs = [(a, node) for node, parents in families if parents for a in parents.split(":")]
    graph = Graph(nodes, arcs)
    graph.check_nodes(nodes, "brackets of its own")
    return graph


def write_lavaan(graph: Graph) -> str:
    """Write a regression for each node with parents, and a covariance for each double arrow."""
    _check_names(graph, "lavaan", _R_NAME)
    parents, sources = graph.parents(), {source for source, _ in graph.directed}
    lines = [f"{v} ~ {' + '.join(map(str, parents[v]))}" for v in graph.nodes if parents[v]]
    roots = [node for node in graph.nodes if not parents[node]]
    lines += [f"{root} ~~ {root}" for root in roots]
    lines += [f"{a} ~~ {b}" for a, b, kind in graph.edge_list() if kind == "bidirected"]
    # sem() would let the roots covary, and the errors of the sinks, though the graph does not.
    joined = graph.marks()
    for group in (roots, [node for node in graph.nodes if parents[node] and node not in sources]):
        for place, node in enumerate(group, 1):
            if zeros := [f"0*{other}" for other in group[place:] if (node, other) not in joined]:
                lines.append(f"{node} ~~ {' + '.join(zeros)}")
    return "\n".join(lines) + "\n"


def read_lavaan(text: str) -> Graph:
    """Read the regressions and covariances that a model states and does not fix to zero."""
    bare = re.sub(r"[#!].*", "", text)
    joined = re.sub(r"\n\s*\+", "+", re.sub(r"([+~])\s*\n", r"\1", bare))
    nodes: dict[str, None] = {}
    edges: list[MarkedEdge] = []
    for line in filter(None, map(str.strip, re.split(r"[;\n]", joined))):
        if "~" not in line and re.search(r":=|==|[<>]", line):
            continue  # a constraint on parameters
        fault = EvographError(f"{line!r} is no regression or covariance of observed variables.")
        if (formula := _FORMULA.fullmatch(line)) is None:
            raise fault
        lefts = list(map(str.strip, formula[1].split("+")))
        terms = [list(map(str.strip, term.split("*"))) for term in formula[3].split("+")]
        terms = [term for term in terms if term[-1] != "1"]  # an intercept
        names = [*lefts, *(term[-1] for term in terms)]
        if not all(re.fullmatch(_R_NAME, name) for name in names):
            raise fault
        nodes |= dict.fromkeys(names)
        ends = SYMBOLS["<-" if formula[2] == "~" else "<->"]
        free = [term[-1] for term in terms if not re.fullmatch(r"0(\.0*)?", term[0])]
        edges += [(a, b, ends) for a in lefts for b in free if a != b or formula[2] == "~"]
    if not nodes:
        raise EvographError("The file has no formula.")
    return assemble(nodes, edges)


def _check_names(graph: Graph, format: str, pattern: str) -> None:
    if unfit := [node for node in graph.nodes if not re.fullmatch(pattern, str(node))]:
        raise EvographError(
            f"The {format} format cannot hold the names {quote(unfit)}. "
            "Rename them, or choose another format."
        )
