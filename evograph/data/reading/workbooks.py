"""Tables in Excel workbooks."""

import io
from typing import Any

import numpy as np
import pandas as pd
lazy from python_calamine import CalamineError, SheetVisibleEnum

from evograph.data.reading.layout import HEAD_ROWS, find_layout, to_table
from evograph.data.table import Table
from evograph.foundation.errors import EvographError, quote

__all__ = ["read_workbook"]


def read_workbook(
    content: bytes, sheet: str | int | None, decimal: str | None, header: bool | None
) -> Table:
    """Read the given sheet, or else the visible one that holds the data."""
    try:
        with pd.ExcelFile(io.BytesIO(content), engine="calamine") as book:
            chosen: Any = _sheets(book, sheet)
            grids = pd.read_excel(book, chosen, header=None, dtype=object, na_filter=False)
    except CalamineError as error:
        raise EvographError(
            f"The file cannot be read as a workbook: {error}. If it is a zip archive, unpack it."
        ) from error
    largest = max(grids, key=lambda name: grids[name].size)
    grid = grids[largest]
    rivals = [name for name, g in grids.items() if g.shape[1] > 1 and 4 * g.size > grid.size]
    if len(rivals) > 1:
        raise EvographError(f"The sheets {quote(rivals)} all hold tables. Choose one with sheet=.")
    head = grid.head(HEAD_ROWS).fillna("").to_numpy()
    layout = find_layout([[str(cell).strip() for cell in row] for row in head], header)
    if len(grids) > 1:
        layout.notes.insert(0, f"Read the sheet {largest!r}, the largest. Choose with sheet=.")
    body = grid.iloc[layout.start :]
    cells = body.mask(body == "", np.nan).infer_objects()
    return to_table(cells.set_axis(cells.index + 1, axis=0), layout, decimal)


def _sheets(book: pd.ExcelFile, sheet: str | int | None) -> list[str | int]:
    """List the sheets to look at. A hidden one has no position, and is read only by its name."""
    workbook: Any = book.book
    hidden = {s.name for s in workbook.sheets_metadata if s.visible != SheetVisibleEnum.Visible}
    visible = [name for name in book.sheet_names if name not in hidden]
    if sheet in book.sheet_names:
        return [sheet]
    if not visible:
        raise EvographError(f"No sheet is visible. Name one of {quote(hidden)} with sheet=.")
    if sheet is None:
        return visible
    if sheet not in range(len(visible)):
        raise EvographError(f"There is no sheet {sheet!r}. Choose from {quote(visible)}.")
    return [visible[int(sheet)]]
