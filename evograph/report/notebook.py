"""What Jupyter shows for a graph or a result. Without the ``plot`` extra it shows their text."""

from importlib.util import find_spec

from evograph.graphs.graph import Graph, as_graph
from evograph.report.drawing import inline_svg, legend
lazy from evograph.report.tables import edge_table, paragraphs, text
lazy from evograph.results.description import headline, sentences, type_lines
lazy from evograph.results.result import Result

__all__ = ["inline_drawing", "result_html"]

_MOST_INLINE = 250  # nodes or edges; more would keep a cell waiting


def inline_drawing(subject: Graph | Result) -> str | None:
    """Give SVG that shrinks to the cell's width, or None if there is to be no drawing."""
    graph = as_graph(subject)
    if not find_spec("pygraphviz") or max(len(graph.nodes), graph.n_edges) > _MOST_INLINE:
        return None
    return inline_svg(subject).replace("<svg", '<svg style="max-width:100%;height:auto"', 1)


def result_html(result: Result) -> str | None:
    """Give the drawing, with the result's sentences and a folded table of edges."""
    if (drawing := inline_drawing(result)) is None:
        return None
    return (
        f"<div><p><strong>{text(headline(result))}</strong></p>{drawing}"
        f"<p><small>{text(' '.join(legend(result)))}</small></p>"
        f"{paragraphs([*sentences(result), *type_lines(result), *result.data.notes])}"
        f"<details><summary>Edges</summary>{edge_table(result)}</details></div>"
    )
