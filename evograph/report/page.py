"""One self-contained HTML page on a result."""

import base64
import html
import io
import os
from importlib.resources import files
from string import Template

import pandas as pd

from evograph.foundation.errors import import_extra
from evograph.foundation.writing import write_atomically, writing
from evograph.report.drawing import fits, inline_svg, legend
from evograph.report.plots import plot
from evograph.report.tables import edge_table, paragraphs, table, text
from evograph.results.description import headline, plural, sentences
lazy from evograph.results.result import Result

__all__ = ["write_page"]

_CAPTIONS = {
    "convergence": "Convergence: the best score as the search went on.",
    "frontier": "Frontier: the best model that the search met at each complexity.",
    "stages": "Stages: the penalty of each search, and the adjacencies open to it.",
}


def write_page(result: Result, path: str | os.PathLike[str]) -> None:
    """Write the page, which needs no other file and no network."""
    with writing(path):  # Graphviz and matplotlib use scratch files
        write_atomically(path, _page(result).encode(errors="xmlcharrefreplace"))


def _page(result: Result) -> str:
    folder = files(__package__)
    kinds = [kind for kind in _CAPTIONS if kind != "stages" or result.details.get("stages")]
    types = pd.DataFrame([(str(name), kind) for name, kind in result.data.types.items()])
    return Template((folder / "page.html").read_text("utf-8")).substitute(
        style=(folder / "page.css").read_text("utf-8"),
        script=(folder / "page.js").read_text("utf-8"),
        headline=text(headline(result)),
        sentences=paragraphs(sentences(result)),
        drawing=_drawing(result),
        edges=edge_table(result),
        stability=_stability(result),
        alternatives=table(result.alternatives[["difference", "edges", "changes"]]),
        plots="\n".join(_figure(result, kind) for kind in kinds),
        frontier=table(result.frontier),
        notes=paragraphs([_count_types(result), *result.data.notes]),
        types=table(types.set_axis(["column", "type"], axis=1)),
        settings=_settings(result),
    )


def _drawing(result: Result) -> str:
    if not fits(result.graph):
        return "<p>The graph is too large to draw. The table lists all its edges.</p>"
    caption = " ".join([*legend(result), "Click a node to see only its edges."])
    return f'<div id="drawing">{inline_svg(result)}</div><p class="hint">{text(caption)}</p>'


def _stability(result: Result) -> str:
    if (stability := result.stability) is None:
        return ""
    edges, joined = stability.edges, result.graph.adjacencies()
    pairs = zip(edges["source"], edges["target"], edges["adjacency"], strict=True)
    absent = edges.loc[[frozenset((a, b)) not in joined and share >= 0.2 for a, b, share in pairs]]
    meaning = (
        f"Adjacency is the share of {plural(stability.resamples, 'resample')} "
        f"({stability.method}) that join the pair."
    )
    if result.graph.form.has_arrows:
        meaning += " Direction is the share of those that agree with the edge's mark."
    if absent.empty:
        return f'<p class="hint">{text(meaning)}</p>'
    return (
        f'<p class="hint">{text(meaning)}</p><h3>Not in the graph, but in a fifth of resamples or '
        f'more</h3><div class="scroll">{table(absent.iloc[:, :3])}</div>'
    )


def _count_types(result: Result) -> str:
    counts = pd.Series(list(result.data.types.values())).value_counts()
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    return f"{plural(result.data.n, 'observation')} used. Columns: {kinds}."


def _figure(result: Result, kind: str) -> str:
    # A bare Figure leaves pyplot's state and the user's backend alone.
    figure = import_extra("matplotlib.figure", "plot").Figure((5.2, 3.3), layout="constrained")
    plot(result, kind, figure.subplots())
    figure.savefig(picture := io.BytesIO(), format="svg", metadata={"Date": None})
    source = f"data:image/svg+xml;base64,{base64.b64encode(picture.getvalue()).decode()}"
    caption = text(_CAPTIONS[kind])
    return f'<figure><img src="{source}" alt="{kind}"><figcaption>{caption}</figcaption></figure>'


def _settings(result: Result) -> str:
    calls = [result.settings.get("command"), result.call]
    blocks = "".join(f"<pre>{html.escape(call)}</pre>" for call in calls if call)
    if result.stop_reason in ("time", "interrupted"):
        blocks += "<p>The clock or Ctrl-C ended this search, so a repeat may end elsewhere.</p>"
    return blocks
