"""One self-contained HTML page on a result."""

import base64
import html
import io
import json
import os
from importlib.resources import files
from string import Template

from evograph.foundation.errors import import_extra
from evograph.foundation.writing import write_atomically, writing
from evograph.report.columns import columns_section
from evograph.report.drawing import fits, inline_svg, legend
from evograph.report.evidence import assumptions, edge_evidence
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
_MEASURES = {
    "p_edge": "P edge is the probability that the pair is joined.",
    "p_direction": "P direction is that of its direction; at 0.5 nothing tells.",
    "p_source": "P source and p target are those of the marks at its two ends.",
    "strength": "Strength is a partial correlation by ranks, from −1 to 1.",
    "score_lost": "Score lost is how much worse the score gets without the edge.",
}
_WORTH_LISTING = 0.2


def write_page(result: Result, path: str | os.PathLike[str]) -> None:
    """Write the page, which needs no other file and no network."""
    with writing(path):  # Graphviz and matplotlib use scratch files
        write_atomically(path, _page(result).encode(errors="xmlcharrefreplace"))


def _page(result: Result) -> str:
    folder = files(__package__)
    kinds = [kind for kind in _CAPTIONS if kind != "stages" or result.details.get("stages")]
    scripts = [(folder / name).read_text("utf-8") for name in ("page.js", "edge_plot.js")]
    measured = result.edges.dropna(axis=1, how="all").columns
    return Template((folder / "page.html").read_text("utf-8")).substitute(
        style=(folder / "page.css").read_text("utf-8"),
        script="\n".join(scripts),
        evidence=html.escape(json.dumps(edge_evidence(result), separators=(",", ":"))),
        headline=text(headline(result)),
        sentences=paragraphs(sentences(result, with_posterior=True)),
        assumptions=paragraphs(assumptions(result)),
        drawing=_drawing(result),
        edges=edge_table(result),
        measures=text(" ".join(v for k, v in _MEASURES.items() if k in measured)),
        runners_up=_runners_up(result),
        stability=_stability(result),
        alternatives=table(result.alternatives[["difference", "edges", "changes"]]),
        plots="\n".join(_figure(result, kind) for kind in kinds),
        frontier=table(result.frontier),
        columns=columns_section(result),
        settings=_settings(result),
    )


def _drawing(result: Result) -> str:
    if not fits(result.graph):
        return "<p>The graph is too large to draw. The table lists all its edges.</p>"
    caption = " ".join(legend(result))
    return f'<div id="drawing">{inline_svg(result)}</div><p class="hint">{text(caption)}</p>'


def _runners_up(result: Result) -> str:
    if not result.has_posterior:
        return ""
    edges, joined = result.posterior.edges.iloc[:, :3], result.graph.adjacencies()
    rows = edges.itertuples(index=False)
    absent = edges.loc[
        [frozenset((a, b)) not in joined and p >= _WORTH_LISTING for a, b, p in rows]
    ]
    if absent.empty:
        return ""
    absent = absent.rename(columns={"source": "between", "target": "and"})
    return (
        f"<h3>Not in the graph, but with a probability of {_WORTH_LISTING} or more</h3>"
        f'<div class="scroll">{table(absent)}</div>'
    )


def _stability(result: Result) -> str:
    if (stability := result.stability) is None:
        return ""
    edges, joined = stability.edges, result.graph.adjacencies()
    pairs = zip(edges["source"], edges["target"], edges["adjacency"], strict=True)
    absent = edges.loc[
        [frozenset((a, b)) not in joined and share >= _WORTH_LISTING for a, b, share in pairs]
    ]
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
