"""Graphviz's DOT language."""

import html
import re
from collections.abc import Hashable

from evograph.foundation.errors import EvographError
from evograph.graphs.formats.assembly import Ends, assemble, kind_to_state, marked_edges
from evograph.graphs.formats.dot_grammar import DOT, Attributes, Parser
from evograph.graphs.graph import Graph
from evograph.graphs.kinds.forms import Mark

__all__ = ["read_dot", "write_dot"]

_STYLES = {
    ("tail", "arrow"): "",
    ("tail", "tail"): " [dir=none]",
    ("arrow", "arrow"): " [dir=both]",
    ("circle", "arrow"): " [dir=both, arrowtail=odot]",
    ("circle", "circle"): " [dir=both, arrowtail=odot, arrowhead=odot]",
}
_DRAWN = {"forward": (0, 1), "back": (1, 0), "both": (1, 1), "none": (0, 0)}
_SHAPES: dict[str, Mark] = {"none": "tail", "odot": "circle", "dot": "circle"}


def write_dot(graph: Graph) -> str:
    """Write a ``graph``, or a ``digraph`` whose edges have the attributes that draw their marks."""
    lines = [f"kind={kind}"] if graph.form.has_arrows and (kind := kind_to_state(graph)) else []
    for node in graph.nodes:
        # Graphviz reads escapes and entities in a label, and the name is the default label.
        label = str(node).replace("\\", "\\\\").replace("&", "&amp;")
        lines.append(_quoted(node) + ("" if label == node else f" [label={_quoted(label)}]"))
    for a, b, ends in marked_edges(graph):
        edge = "{} -> {}" + _STYLES[ends] if graph.form.has_arrows else "{} -- {}"
        lines.append(edge.format(_quoted(a), _quoted(b)))
    body = "".join(f"  {line};\n" for line in lines)
    return f"{'digraph' if graph.form.has_arrows else 'graph'} {{\n{body}}}\n"


def read_dot(text: str) -> Graph:
    """Read what Graphviz would draw: nodes by their labels, and visible edges by their ends."""
    parsed = Parser(text, DOT)
    operator, direction = ("->", "forward") if parsed.heading == "digraph" else ("--", "none")
    merged: dict[Hashable, tuple[str, str, Attributes]] = {}
    for number, (a, written, b, attributes) in enumerate(parsed.edges):
        if written != operator:
            raise EvographError(f"A {parsed.heading} takes {operator}, not {a} {written} {b}.")
        # In a strict graph, naming an edge again changes its attributes.
        pair = (a, b) if operator == "->" else frozenset((a, b))
        _, _, known = merged.setdefault(pair if parsed.strict else number, (a, b, {}))
        known.update(attributes)
    edges = [edge for edge in merged.values() if _is_visible(edge[2])]
    joined = {node for a, b, _ in edges for node in (a, b)}
    names = {
        node: _label(node, attributes)
        for node, attributes in parsed.nodes.items()
        if node in joined or _is_visible(attributes)
    }
    marked = [(names[a], names[b], _ends(attributes, direction)) for a, b, attributes in edges]
    kind = parsed.attributes.get("kind", "undirected" if operator == "--" else None)
    return assemble(names.values(), marked, kind)


def _quoted(name: Hashable) -> str:
    return '"' + str(name).replace('"', '\\"') + '"'


def _is_visible(attributes: Attributes) -> bool:
    return "invis" not in attributes.get("style", "")


def _label(node: str, attributes: Attributes) -> str:
    if attributes.get("label", "") in ("", "\\N"):
        return node
    escapes = {"N": node, "n": " ", "l": " ", "r": " "}
    label = re.sub(r"\\[nlr]\Z|\\(.)", lambda m: escapes.get(m[1], m[1] or ""), attributes["label"])
    return re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), label)


def _ends(attributes: Attributes, default: str) -> Ends:
    """Give the marks at the tail and the head. ``dir`` says which ends have a shape at all."""
    if (direction := attributes.get("dir") or default) not in _DRAWN:
        raise EvographError(f"dir={direction} is none of {', '.join(_DRAWN)}.")
    tail, head = (
        _SHAPES.get(attributes.get(end, ""), "arrow") if is_drawn else "tail"
        for end, is_drawn in zip(("arrowtail", "arrowhead"), _DRAWN[direction], strict=True)
    )
    return tail, head
