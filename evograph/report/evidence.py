"""What a page says of each edge, and of what edges and arrows assume."""

from contextlib import suppress
from typing import Any

from evograph.foundation.errors import EvographError
from evograph.report.crosstabs import crosstabs
from evograph.report.drawing import Line, lines_of, node_keys, printable
lazy from evograph.results.result import Result

__all__ = ["assumptions", "edge_evidence"]

_EDGE = (
    "An edge joins two columns that stay related however the other columns are accounted for. "
    "Where there is none, the data showed no direct link, which a larger table still might."
)
_NO_HIDDEN_CAUSE = (
    "An arrow from A to B says that changing A would change B, but only if no hidden cause drives "
    "both. Anything that is not in the table can make an edge, or turn an arrow round, and no "
    "probability on this page allows for that. eg.learn_pag, or the command evograph pag, does."
)
_HIDDEN_CAUSES = (
    "This graph allows for hidden causes. An arrowhead at B says only that B does not cause the "
    "column at the other end, two arrowheads that something hidden drives both, and a circle that "
    "the data cannot tell."
)
_ARROWS = (
    "An arrow also assumes that there is no feedback, that no effects cancel exactly, that the "
    "columns are measured without much error, and that no column decided which rows are in the "
    "table."
)
_CHECK = (
    "So take an arrow as a hypothesis to test. If one runs against what you know, say what comes "
    "first or last (roots, sinks or tiers) and search again."
)
_NO_DIRECTION = (
    "An edge joins two columns that stay related when all the others are held fixed. It does not "
    "say that one causes the other: a hidden cause of both, or a shared effect, also makes one."
)


def assumptions(result: Result) -> list[str]:
    """Say in plain words what the graph claims, and on what conditions."""
    form = result.graph.form
    if not form.has_arrows:
        return [_NO_DIRECTION]
    causes = _HIDDEN_CAUSES if "bidirected" in form.edge_kinds else _NO_HIDDEN_CAUSE
    return [_EDGE, causes, _ARROWS, _CHECK]


def edge_evidence(result: Result) -> dict[str, Any]:
    """Give the page's script the edges, the strongest first, and the axes of their plots."""
    keys = node_keys(result.graph)
    lines = sorted(lines_of(result), key=lambda line: -line.measures["score_lost"])
    edges = [
        {
            "ends": [keys[line.source], keys[line.target]],
            "title": f"{printable(line.source)} {line.symbol} {printable(line.target)}",
            "probability": line.measures.get("p_edge"),
            "verdict": _verdict(line, has_arrows=result.graph.form.has_arrows),
        }
        for line in lines
    ]
    dataset = None
    with suppress(EvographError):  # a loaded result holds no data
        dataset = result.problem.dataset
    if dataset is None or not dataset.has_rows:
        return {"edges": edges, "axes": {}}
    axes, tables = crosstabs(dataset, result.reading, [line[:2] for line in lines])
    return {
        "edges": [edge | {"counts": table} for edge, table in zip(edges, tables, strict=True)],
        "axes": {keys[name]: axis | {"name": printable(name)} for name, axis in axes.items()},
    }


def _verdict(line: Line, *, has_arrows: bool) -> str:
    measures, parts = line.measures, []
    if "p_edge" in measures:
        parts.append(f"The edge has a probability of {_percent(measures['p_edge'])}.")
    if has_arrows and line.kind == "undirected":
        parts.append("Its direction is open.")
    elif line.kind == "directed" and "p_direction" in measures:
        state = "is not firm" if line.leans else "is firm"
        parts.append(f"Its direction {state} ({_percent(measures['p_direction'])}).")
    if "p_source" in measures:
        ends = (line.source, "p_source"), (line.target, "p_target")
        marks = (f"{_percent(measures[end])} at {printable(name)}" for name, end in ends)
        parts.append(f"Given the edge, the probability of its mark is {' and '.join(marks)}.")
    if "strength" in measures:
        parts.append(f"Its strength is {measures['strength']:+.2f}.".replace("-", "−"))
    if "adjacency" in measures:
        parts.append(f"It recurs in {measures['adjacency']:.0%} of the resamples.")
    return " ".join(parts)


def _percent(probability: float) -> str:
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"
