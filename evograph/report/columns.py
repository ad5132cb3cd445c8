"""The part of a page that says how each column was read, and which cells were discounted."""

from collections.abc import Hashable

import pandas as pd

from evograph.foundation.errors import quote
from evograph.report.tables import paragraphs, table
from evograph.results.description import plural
from evograph.scores.reading import PHRASES, Reading
lazy from evograph.results.result import Result

__all__ = ["columns_section"]

_MEANINGS = {
    "ranks": "A column read by its order counts only by which values are larger.",
    "latent": "One read as steps is a coarse view of a smooth quantity, which has the edges.",
    "levels": "Levels are groups without an order.",
}


def columns_section(result: Result) -> str:
    """Give the notes on the data, a row for each column, and a row for each wild cell."""
    data, reading = result.data, result.reading
    counts = pd.Series(list(data.types.values())).value_counts()
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items())
    lines = [f"{plural(data.n, 'observation')} used. Columns: {kinds}."]
    columns = pd.DataFrame({"column": map(str, data.types), "type": data.types.values()})
    if reading is not None:
        lines.append(reading.sentences()[0])
        lines.append(" ".join(v for k, v in _MEANINGS.items() if k in reading.scales.values()))
        read = pd.DataFrame([_reading_of(name, reading) for name in data.types])
        columns = columns.join(read.loc[:, (read != "").any()])
    listed = f'<div class="scroll" id="columns">{table(columns)}</div>'
    return paragraphs(filter(None, [*lines, *data.notes])) + listed + _wild_cells(reading)


def _reading_of(name: Hashable, reading: Reading) -> dict[str, str]:
    fences = reading.fences.get(name)
    return {
        "values read": PHRASES[reading.scales[name]] if name in reading.scales else "",
        "its effects": "may be curved" * (name in reading.curved),
        "taken for missing": quote(reading.codes[name]) if name in reading.codes else "",
        "discounted": "outside {:g} to {:g}".format(*fences) if fences else "",
    }


def _wild_cells(reading: Reading | None) -> str:
    if reading is None or not reading.wild:
        return ""
    cells = [(str(row), str(name), f"{value:.10g}") for row, name, value in reading.wild]
    hint = "These lie far from the rest of their columns, and were treated as missing."
    if reading.n_wild > len(cells):
        hint += f" The first {len(cells):,} are listed."
    listed = table(pd.DataFrame(cells, columns=["row", "column", "value"]))
    return (
        f'<h3>{plural(reading.n_wild, "discounted cell")}</h3><p class="hint">{hint}</p>'
        f'<div class="scroll" id="discounted">{listed}</div>'
    )
