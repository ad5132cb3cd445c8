"""Pictures of graphs, laid out by the Graphviz that comes inside pygraphviz."""

import html
import math
import os
import re
import textwrap
from collections.abc import Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

lazy import pygraphviz

from evograph.foundation.errors import EvographError, import_extra
from evograph.foundation.writing import write_atomically, writing
from evograph.graphs.graph import Edge, Graph, as_graph
from evograph.graphs.kinds.forms import EDGE_KINDS
from evograph.graphs.patterns import to_dag
lazy from evograph.results.result import Result

__all__ = ["PICTURES", "check_drawable", "draw", "fits", "inline_svg", "legend", "printable"]

PICTURES = (".svg", ".png", ".pdf")

_MOST_NODES, _MOST_EDGES = 1000, 2500
_MOST_LAYERED, _MOST_CURVED, _MOST_LABELLED = 400, 250, 30  # edges
_POSITIVE, _NEGATIVE, _UNSIGNED = "#1f6fb2", "#c8501e", "#4a5560"
_FONT = "Helvetica,Arial,sans-serif"
_MARK_SHAPES = {"arrow": "normal", "circle": "odot"}
_NODE_STYLES: dict[str, dict[str, object]] = {
    "continuous": {},
    "discrete": {"style": "filled", "fillcolor": "#fdf3d7"},
    "set aside": {"style": "rounded,dashed", "fontcolor": "#6b7580"},
}
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")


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
    edges, lines = result.edges, []
    signed = edges["partial_correlation"].notna().any()
    if len(edges):
        lines.append("Thicker edges cost the score more to remove.")
    if signed:
        lines.append("Blue is positive and orange negative.")
    if result.stability is not None:
        lines.append("Paler edges recur in fewer resamples, and dashed ones in under half.")
    labels = ["partial correlation"] * bool(signed)
    labels += ["share of resamples"] * (result.stability is not None)
    if labels and len(edges) <= _MOST_LABELLED:
        lines.append(f"Labels: {' and '.join(labels)}.")
    if result.graph.form.has_arrows and result.graph.undirected:
        lines.append("The data cannot direct an edge without an arrowhead.")
    if "discrete" in result.data.types.values():
        lines.append("Square yellow nodes are discrete.")
    return lines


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


def _layout(graph: Graph) -> tuple[str, dict[str, object]]:
    """Choose layers where edges have a direction, and springs otherwise or for many edges."""
    if graph.form.has_arrows and graph.n_edges <= _MOST_LAYERED:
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
    rows: list[Any] = (graph if plain else subject).edges.to_dict("records")
    key = {node: f"n{number}" for number, node in enumerate(graph.nodes)}
    box = {"shape": "box", "style": "rounded,filled", "fillcolor": "#eef3f8", "color": "#8795a3"}
    box |= {"height": "0.34", "width": "0.5", "margin": "0.1,0.04"}
    length = min(1.2 + graph.n_edges / 80, 2.0)  # inches; more edges need room to pass the nodes
    line = {"color": _UNSIGNED, "len": length}
    lines = [
        f"graph {_attributes(layout | {'fontname': _FONT, 'pad': 0.15})}",
        f"node {_attributes({**box, 'fontname': _FONT, 'fontsize': 12})}",
        f"edge {_attributes({**line, 'fontname': _FONT, 'fontsize': 9})}",
    ]
    for node, name in key.items():
        label = textwrap.fill(printable(node), 24, max_lines=4, placeholder="…")
        style = _NODE_STYLES[types.get(node, "continuous")]
        lines.append(f"{name} {_attributes({'label': label, 'class': name} | style)}")
    losses = [row["score_lost"] for row in rows if 0 < row.get("score_lost", 0) < math.inf]
    downward = _downward(graph)
    for (a, b), row in zip(graph.pairs, rows, strict=True):
        style = {"class": f"{key[a]} {key[b]}"}
        if row["kind"] == "undirected":
            style["dir"] = "none"
        elif row["kind"] != "directed":
            tail_shape, head_shape = (_MARK_SHAPES[mark] for mark in EDGE_KINDS[row["kind"]][:2])
            style |= {"dir": "both", "arrowtail": tail_shape, "arrowhead": head_shape}
        if not plain:
            style |= _edge_style(row, max(losses, default=1), labelled=len(rows) <= _MOST_LABELLED)
        tail, head = (b, a) if (b, a) in downward else (a, b)
        lines.append(f"{key[tail]} -> {key[head]} {_attributes(style)}")
    return "digraph {\n" + "\n".join(lines) + "\n}"


def _downward(graph: Graph) -> set[Edge]:
    """Give directions along which a pattern's undirected edges fit into the layers."""
    with suppress(EvographError):
        if graph.form.has_arrows and graph.undirected:
            return set(to_dag(graph).directed)
    return set()


def _edge_style(row: dict[str, Any], greatest_loss: float, *, labelled: bool) -> dict[str, object]:
    partial, share = row["partial_correlation"], row.get("adjacency", 1.0)
    strength = math.sqrt(min(max(row["score_lost"] / greatest_loss, 0), 1))
    colour = _POSITIVE if partial > 0 else _NEGATIVE if partial < 0 else _UNSIGNED
    style: dict[str, object] = {
        "penwidth": round(0.7 + 3 * strength, 2),
        "arrowsize": round(0.8 - 0.3 * strength, 2),
        "color": f"{colour}{round(255 * (0.3 + 0.7 * share)):02x}",
        "style": "dashed" if share < 0.5 else "solid",
    }
    if labelled:
        parts = [] if math.isnan(partial) else [f"{partial:.2f}".replace("-", "−")]
        parts += [f"{share:.0%}"] * ("adjacency" in row)
        style |= {"label": "\n".join(f"  {part} " for part in parts), "fontcolor": colour}
    return style
