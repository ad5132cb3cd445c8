"""A study's tables as text for a paper or a page. Users' names stay text in both."""

import re
from numbers import Real

import pandas as pd

__all__ = ["latex_table", "markdown_table"]

_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # or it would be read as an option of the line break before it
    "*": "{*}",
    **{sign: "\\" + sign for sign in "&%$#_{}"},
}


def _cells(table: pd.DataFrame, digits: int) -> tuple[list[list[str]], list[bool]]:
    """Give the heading and the rows as text, and say which columns hold numbers."""
    table = table.reset_index(drop=not any(table.index.names))
    rows = [list(table.columns), *table.itertuples(index=False)]
    is_numeric = list(map(pd.api.types.is_numeric_dtype, table.dtypes))
    return [[_text(cell, digits) for cell in row] for row in rows], is_numeric


def _text(cell: object, digits: int) -> str:
    if not isinstance(cell, Real):
        return "" if cell is None else " ".join(str(cell).split())
    number = float(cell)
    if pd.isna(number):
        return ""
    return f"{number:.0f}" if abs(number) >= 10**digits else f"{number:z.{digits}g}"


def markdown_table(table: pd.DataFrame, digits: int) -> str:
    """Give a pipe table."""
    rows, is_numeric = _cells(table, digits)
    special = r"[\\|*`\[\]<>&$~]|(?<![^\W_])_|_(?![^\W_])"
    rows = [[re.sub(special, r"\\\g<0>", cell) for cell in row] for row in rows]
    rows.insert(1, ["---:" if numeric else "---" for numeric in is_numeric])
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def latex_table(table: pd.DataFrame, digits: int) -> str:
    """Give a ``tabular`` with the rules of ``booktabs``."""
    rows, is_numeric = _cells(table, digits)
    heading, *body = (" & ".join(map(_latex, row)) + r" \\" for row in rows)
    begin = rf"\begin{{tabular}}{{{''.join('lr'[numeric] for numeric in is_numeric)}}}"
    lines = [begin, r"\toprule", heading, r"\midrule", *body, r"\bottomrule", r"\end{tabular}", ""]
    return "\n".join(lines)


def _latex(cell: str) -> str:
    if number := re.fullmatch(r"(-?[\d.]+)(?:e([-+]\d+))?", cell):
        if number[2]:
            return rf"${number[1]} \times 10^{{{int(number[2])}}}$"
        return f"${cell}$" if cell.startswith("-") else cell
    return cell.translate(str.maketrans(_LATEX))
