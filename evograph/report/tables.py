"""A result's tables and sentences as HTML, in which every name is text."""

import html
import math
from collections.abc import Hashable, Iterable, Sequence

import pandas as pd

from evograph.report.drawing import lines_of, node_keys, printable
from evograph.results.description import FORMATS
lazy from evograph.results.result import Result

__all__ = ["edge_table", "paragraphs", "table", "text"]

_FORMATS = FORMATS | {"score": "{:.2f}", "difference": "{:+z.2f}", "edges": "{}"}
_FORMATS |= {"complexity": "{:.1f}", "fit": "{:.2f}"}


def text(value: Hashable) -> str:
    """Escape a name or a sentence."""
    return html.escape(printable(value))


def paragraphs(lines: Iterable[str]) -> str:
    """Make a paragraph of each line."""
    return "\n".join(f"<p>{text(line)}</p>" for line in lines)


def table(frame: pd.DataFrame, row_classes: Sequence[str] = ()) -> str:
    """Write a table. Known measures are rounded, and keep their full value for sorting."""
    names = [str(name) for name in frame.columns]
    head = "".join(
        f"<th{' class=number' * (name in _FORMATS)}>{text(name.replace('_', ' '))}</th>"
        for name in names
    )
    rows = []
    for number, row in enumerate(frame.itertuples(index=False)):
        marks = f' class="{row_classes[number]}"' if row_classes else ""
        rows.append(f"<tr{marks}>{''.join(map(_cell, names, row, strict=False))}</tr>")
    return "\n".join(
        ["<table>", f"<thead><tr>{head}</tr></thead><tbody>", *rows, "</tbody></table>"]
    )


def _cell(column: str, value: Hashable) -> str:
    if column not in _FORMATS:
        return f"<td>{text(value)}</td>"
    if isinstance(value, float) and math.isnan(value):
        return "<td class=number></td>"
    return f'<td class=number data-value="{value}">{_FORMATS[column].format(value)}</td>'


def edge_table(result: Result) -> str:
    """List the edges, the strongest first. A row has the classes of its nodes in the drawing."""
    keys, edges = node_keys(result.graph), result.edges
    if not (lines := lines_of(result)):
        return "<p>No edges.</p>"
    names = [(str(line.source), line.symbol, str(line.target)) for line in lines]
    shown = pd.DataFrame(names, columns=["source", "", "target"]).join(edges.iloc[:, 3:])
    shown = shown.sort_values("score_lost", ascending=False, kind="stable")
    classes = [f"{keys[lines[row].source]} {keys[lines[row].target]}" for row in shown.index]
    return table(shown.dropna(axis=1, how="all"), classes)
