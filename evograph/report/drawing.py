"""Pictures of graphs, laid out by the Graphviz that comes inside pygraphviz."""

import html
import math
import os
import re
import textwrap
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

lazy import pygraphviz

from evograph.foundation.errors import EvographError, import_extra
from evograph.foundation.writing import write_atomically, writing
from evograph.graphs.graph import Edge, Graph, as_graph
from evograph.graphs.kinds.forms import EDGE_KINDS
from evograph.graphs.patterns import to_dag
lazy from evograph.results.firmness import FIRM
lazy from evograph.results.result import Result

__all__ = [
    "PICTURES",
    "Line",
    "check_drawable",
    "draw",
    "fits",
    "inline_svg",
    "legend",
    "lines_of",
    "node_keys",
    "printable",
]

PICTURES = (".svg", ".png", ".pdf")

_MOST_NODES, _MOST_EDGES = 1000, 2500
_MOST_LAYERED, _MOST_CURVED, _MOST_LABELLED = 400, 250, 30  # edges
_POSITIVE, _NEGATIVE, _UNSIGNED = "#1f6fb2", "#c8501e", "#4a5560"
_FONT = "Helvetica,Arial,sans-serif"
_SYMBOLS = {"directed": "→", "undirected": "—", "bidirected": "↔"}
_MARK_SHAPES = {"arrow": "normal", "circle": "odot"}
_NODE_STYLES: dict[str, dict[str, object]] = {
    "continuous": {},
    "discrete": {"style": "filled", "fillcolor": "#fdf3d7"},
    "set aside": {"style": "rounded,dashed", "fontcolor": "#6b7580"},
}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


class Line(NamedTuple):
    """An edge as it is shown. One that ``leans`` has an arrow that is not firm."""

    source: Hashable
    target: Hashable
    kind: str
    leans: bool
    measures: dict[str, float]

    @property
    def symbol(self) -> str:
        """The sign that stands between the two names."""
        return "⇢" if self.leans else _SYMBOLS.get(self.kind, EDGE_KINDS[self.kind].symbol)


def lines_of(subject: Graph | Result) -> list[Line]:
    """List the edges with the measures that exist, each leaning one in its likelier direction."""
    if isinstance(subject, Graph):
        return [Line(*edge, leans=False, measures={}) for edge in subject.edge_list()]
    lines, leaning = [], set(subject.leaning)
    rows: list[Any] = subject.edges.iloc[:, 3:].to_dict("records")
    for (a, b, kind), row in zip(subject.graph.edge_list(), rows, strict=True):
        measures = {name: value for name, value in row.items() if not math.isnan(value)}
        if leaning & {(a, b), (b, a)}:
            source, target = (a, b) if (a, b) in leaning else (b, a)
            lines.append(Line(source, target, "directed", leans=True, measures=measures))
        else:  # a named family draws its whole pattern, however doubtful
            leans = kind == "directed" and measures.get("p_direction", 1.0) < FIRM
            lines.append(Line(a, b, kind, leans, measures))
    return lines


def node_keys(graph: Graph) -> dict[Hashable, str]:
    """Give each node the class that it and its edges have in a drawing and in a table."""
    return {node: f"n{number}" for number, node in enumerate(graph.nodes)}


def printable(name: Hashable) -> str:
    """Give a name as text that XML can hold."""
    return _UNPRINTABLE.sub(" ", str(name))


def fits(graph: Graph) -> bool:
    """Tell whether a graph is small enough to be laid out."""
    return len(graph.nodes) <= _MOST_NODES and graph.n_edges <= _MOST_EDGES


def check_drawable(graph: Graph) -> None:
    """Refuse a graph that is too large, and any graph without the ``plot`` extra."""
    import_extra("pygraphviz", "plot")
    if not fits(graph):
        raise EvographError(
            f"A drawing holds at most {_MOST_NODES:,} nodes and {_MOST_EDGES:,} edges. "
            "Write the graph as GML or DOT for a tool that explores large networks."
        )


def draw(subject: Graph | Result, path: str | os.PathLike[str]) -> None:
    """Write a picture in the format that the path's ending names."""
    suffix = Path(path).suffix.lower()
    if suffix not in PICTURES:
        raise EvographError(f"Cannot draw to {path}. End the name in {', '.join(PICTURES)}.")
    caption = [] if isinstance(subject, Graph) else legend(subject)
    with writing(path):  # Graphviz takes its source through a scratch file
        write_atomically(path, _render(subject, suffix[1:], caption))


def inline_svg(subject: Graph | Result) -> str:
    """Give an ``<svg>`` element. Node ``i`` has the class ``n{i}``, as has each edge at it."""
    document = _render(subject, "svg", []).decode()
    return re.sub(r"<title>.*?</title>|<!--.*?-->", "", document[document.index("<svg") :])


def legend(result: Result) -> list[str]:
    """Say how to read a result's picture."""
    lines, form = lines_of(result), result.graph.form
    measured = {name for line in lines for name in line.measures}
    signed = any(_strength(line) is not None for line in lines)
    arrows = [line for line in lines if line.kind == "directed" and "p_direction" in line.measures]
    labels = ["strength, as a partial correlation"] * signed
    labels += ["share of resamples"] * ("adjacency" in measured)
    sentences = {
        "A solid arrow is firm, if there is no hidden common cause.": any(
            not line.leans for line in arrows
        ),
        "A dashed arrow with a hollow head is not firm: it only leans that way.": any(
            line.leans for line in arrows
        ),
        "An edge without an arrowhead may point either way.": (
            form.has_arrows and any(line.kind == "undirected" for line in lines)
        ),
        "Two arrowheads stand for a hidden cause, and a circle for an end that is left open.": (
            form.has_hidden and lines
        ),
        "Thicker edges cost the score more to remove.": lines,
        "Fainter edges are less probable.": "p_edge" in measured,
        "Fainter edges recur in fewer resamples, and dotted ones in under half.": (
            "adjacency" in measured
        ),
        "Blue is positive and orange negative.": signed,
        f"Labels: {', and '.join(labels)}.": labels and _is_labelled(result.graph),
        "Square yellow nodes are discrete.": "discrete" in result.data.types.values(),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _render(subject: Graph | Result, picture: str, caption: list[str]) -> bytes:
    check_drawable(graph := as_graph(subject))

    program, layout = _layout(graph)
    if caption:
        layout |= {"label": "\n".join(["", *caption]), "fontsize": 9, "fontcolor": "#59636e"}
    if picture == "png":
        layout |= {"dpi": 144, "size": 40}
    source = _dot(subject, graph, layout)
    rendered: bytes = pygraphviz.AGraph(string=source).draw(format=picture, prog=program)
    return rendered


def _is_layered(graph: Graph) -> bool:
    # Layers read as an order of causes, which a graph with few arrows does not claim.
    is_ordered = graph.form.has_arrows and 2 * len(graph.undirected) <= graph.n_edges
    return is_ordered and graph.n_edges <= _MOST_LAYERED


def _is_labelled(graph: Graph) -> bool:
    """Tell whether the edges' labels fit. Springs, unlike layers, make no room for them."""
    return graph.n_edges <= _MOST_LABELLED / (1 if _is_layered(graph) else 2)


def _layout(graph: Graph) -> tuple[str, dict[str, object]]:
    """Choose layers where most edges have a direction, and springs otherwise or for many edges."""
    if _is_layered(graph):
        # Names are wider than tall, so many of them fit better in columns than in rows.
        if len(graph.nodes) > 20:
            return "dot", {"rankdir": "LR", "nodesep": 0.14, "ranksep": 0.7, "ratio": 0.65}
        return "dot", {"nodesep": 0.25, "ranksep": 0.35 + graph.n_edges / 400}
    curved = graph.n_edges <= _MOST_CURVED
    return "neato", {
        "overlap": "vpsc" if len(graph.nodes) <= 200 else "true",
        "sep": "+14",
        "maxiter": 200 if curved else 40,
        "splines": str(curved).lower(),
        "outputorder": "edgesfirst",
    }


def _quoted(value: object) -> str:
    # Graphviz reads backslash escapes and HTML entities even inside quotes.
    text = html.escape(str(value), quote=False).replace("\\", "\\\\").replace('"', '\\"')
    # An empty line in a label makes it free memory that it never took, and crash.
    return '"' + "\\n".join(line or " " for line in text.split("\n")) + '"'


def _attributes(values: dict[str, object]) -> str:
    return f"[{' '.join(f'{name}={_quoted(value)}' for name, value in values.items())}]"


def _dot(subject: Graph | Result, graph: Graph, layout: dict[str, object]) -> str:
    """Write DOT in which names are only ever labels, so that none can be read as syntax."""
    plain = isinstance(subject, Graph)
    types = {} if isinstance(subject, Graph) else subject.data.types
    edges, key = lines_of(subject), node_keys(graph)
    box = {"shape": "box", "style": "rounded,filled", "fillcolor": "#eef3f8", "color": "#8795a3"}
    box |= {"height": "0.34", "width": "0.5", "margin": "0.1,0.04"}
    length = min(1.2 + graph.n_edges / 50, 2.0)  # inches; more edges need room to pass the nodes
    # A large graph is seen shrunk, so its names grow to stay legible.
    fontsize = round(min(max(6 + len(graph.nodes) / 6, 12), 22))
    line = {"color": _UNSIGNED, "len": length}
    lines = [
        f"graph {_attributes(layout | {'fontname': _FONT, 'pad': 0.15})}",
        f"node {_attributes({**box, 'fontname': _FONT, 'fontsize': fontsize})}",
        f"edge {_attributes({**line, 'fontname': _FONT, 'fontsize': 9})}",
    ]
    for node, name in key.items():
        label = textwrap.fill(printable(node), 24, max_lines=4, placeholder="…")
        look = _NODE_STYLES[types.get(node, "continuous")]
        lines.append(f"{name} {_attributes({'label': label, 'class': name} | look)}")
    losses = [loss for e in edges if 0 < (loss := e.measures.get("score_lost", 0)) < math.inf]
    downward = _downward(graph)
    for edge in edges:
        a, b = edge[:2]
        style: dict[str, object] = {"class": f"{key[a]} {key[b]}"}
        if edge.kind == "undirected":
            style["dir"] = "none"
            a, b = (b, a) if (b, a) in downward else (a, b)
        elif edge.kind != "directed":
            tail_shape, head_shape = (_MARK_SHAPES[mark] for mark in EDGE_KINDS[edge.kind][:2])
            style |= {"dir": "both", "arrowtail": tail_shape, "arrowhead": head_shape}
        if not plain:
            style |= _edge_style(
                edge, max(losses, default=1), fontsize / 12, labelled=_is_labelled(graph)
            )
        lines.append(f"{key[a]} -> {key[b]} {_attributes(style)}")
    return "digraph {\n" + "\n".join(lines) + "\n}"


def _downward(graph: Graph) -> set[Edge]:
    """Give directions along which a pattern's undirected edges fit into the layers."""
    with suppress(EvographError):
        if graph.form.has_arrows and graph.undirected:
            return set(to_dag(graph).directed)
    return set()


def _strength(edge: Line) -> float | None:
    return edge.measures.get("strength", edge.measures.get("partial_correlation"))


def _edge_style(
    edge: Line, greatest_loss: float, scale: float, *, labelled: bool
) -> dict[str, object]:
    measures, strength = edge.measures, _strength(edge)
    share = measures.get("adjacency", 1.0)
    weight = math.sqrt(min(max(measures.get("score_lost", 0) / greatest_loss, 0), 1))
    colour = _UNSIGNED if not strength else _POSITIVE if strength > 0 else _NEGATIVE
    opacity = 0.2 + 0.8 * min(share, measures.get("p_edge", 1.0)) ** 2
    style: dict[str, object] = {
        "penwidth": round(scale**0.5 * (0.8 + 2.4 * weight), 2),
        "arrowsize": round(scale * (0.85 - 0.2 * weight), 2),
        "color": f"{colour}{round(255 * opacity):02x}",
        "style": "dotted" if share < 0.5 else "dashed" if edge.leans else "solid",
    }
    if edge.leans:
        style |= {"arrowhead": "empty", "arrowsize": round(scale, 2)}
    if labelled:
        parts = [] if strength is None else [f"{strength:.2f}".replace("-", "−")]
        parts += [f"{share:.0%}"] * ("adjacency" in measures)
        style |= {"label": "\n".join(f"  {part} " for part in parts), "fontcolor": colour}
    return style
