"""Stata's and SPSS's files, whose cells are codes with labels."""

import io
import re
import struct
from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import pandas as pd

from evograph.data.numerals import parse_number
from evograph.data.reading.options import ReadOptions
from evograph.data.table import Table
from evograph.foundation.errors import EvographError, import_extra, quote
from evograph.foundation.reading import to_utf8

__all__ = ["SPSS_START", "STATA_START", "read_spss", "read_stata"]

STATA_START = re.compile(rb"<stata_dta><header><release>(?P<release>\d+)|[f-s][\0-\2]\x01\0")
SPSS_START = re.compile(rb"\$FL[23]")

type Labels = Mapping[Any, str]

_FIRST_IN_UTF8 = 118
_NO_ANSWER = re.compile(
    r"\W*(missing|refus(ed|al)|(do not|don\W?t) know|unknown|no (answer|response)|dk|n/?a|iap"
    r"|not (applicable|answered|asked|ascertained|stated)|inapplicable)\b.*",
    re.IGNORECASE,
)


def read_stata(content: bytes, options: ReadOptions) -> Table:
    """Read a ``.dta`` file. A value label says nothing of order, so no column is ordered."""
    try:
        reader: Any = pd.read_stata(io.BytesIO(content), iterator=True)
        with reader:
            frame = reader.read(convert_categoricals=False)
            label_sets = reader.value_labels()
            # pandas has no public way to tell which column takes which set.
            set_names: list[str] = reader._lbllist
    except (ValueError, LookupError, OverflowError, StopIteration, struct.error) as error:
        raise EvographError(f"The file cannot be read as Stata's: {error}") from error
    labels: list[Labels] = [label_sets.get(name, {}) for name in set_names]
    notes: list[str] = []
    start = STATA_START.match(content)
    if start and int(start["release"] or 0) < _FIRST_IN_UTF8:
        frame, labels = _decoded(frame, labels, options.encoding, notes)
    return _labelled(frame, dict(zip(frame.columns, labels, strict=True)), (), options, notes)


def read_spss(content: bytes, options: ReadOptions) -> Table:
    """Read a ``.sav`` or ``.zsav`` file. A labelled column that it calls ordinal is ordered."""
    pyreadstat = import_extra("pyreadstat", "spss")
    file: Any = io.BytesIO(content)
    try:
        frame = pd.read_spss(file, convert_categoricals=False, encoding=options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, ValueError) as error:
        raise EvographError(f"The file cannot be read as SPSS's: {error}") from error
    described, frame.attrs = frame.attrs, {}
    ordinal = {name for name, scale in described["variable_measure"].items() if scale == "ordinal"}
    return _labelled(frame, described["variable_value_labels"], ordinal, options, [])


def _decoded(
    frame: pd.DataFrame, labels: list[Labels], encoding: str | None, notes: list[str]
) -> tuple[pd.DataFrame, list[Labels]]:
    """Decode anew what pandas took for Latin-1, since an old file does not name its encoding."""
    texts = frame.select_dtypes(["object", "str"])
    words = [*frame.columns, *(label for labelled in labels for label in labelled.values())]
    words += [cell for _, column in texts.items() for cell in column.unique()]
    words = [word for word in words if isinstance(word, str) and not word.isascii()]
    if not words:
        return frame, labels
    decoded = to_utf8("\0".join(words).encode("latin-1"), encoding, notes).decode()
    new = dict(zip(words, decoded.split("\0"), strict=True))
    for name, column in texts.items():
        frame[name] = column.map(lambda cell: new.get(cell, cell))
    labels = [{code: new.get(text, text) for code, text in old.items()} for old in labels]
    return frame.rename(columns=new), labels


def _labelled(
    frame: pd.DataFrame,
    labels: Mapping[str, Labels],
    ordinal: Collection[str],
    options: ReadOptions,
    notes: list[str],
) -> Table:
    """Make categories of the columns whose every code has a label. The others stay numbers."""
    markers = set(options.markers or ())
    missing_codes = {parse_number(marker, ".") for marker in markers}
    unanswered: dict[str, None] = {}
    partly_labelled = []
    for name, named in labels.items():
        if not named or (options.wanted is not None and name not in options.wanted):
            continue
        column = frame[name]
        codes = sorted(set(column.dropna().unique().tolist()) - {""} - missing_codes)
        gaps = {code for code in codes if named.get(code) in markers}
        is_measured = name in options.continuous or not all(code in named for code in codes)
        if is_measured and name not in options.discrete:
            found = [code for code in codes if _NO_ANSWER.fullmatch(named.get(code, ""))]
            unanswered |= dict.fromkeys(named[code] for code in found)
            gaps.update(found)
            frame[name] = column.mask(column.isin(gaps)) if gaps else column
            if name not in options.continuous and (named.keys() & codes) - gaps:
                partly_labelled.append(name)
        else:
            kept = [code for code in codes if code not in gaps]
            places = pd.Index(kept).get_indexer(pd.Index(column))
            levels = pd.Index(_levels(kept, named))
            frame[name] = pd.Categorical.from_codes(places, levels, ordered=name in ordinal)
    if unanswered:
        notes.append(f"Among numbers, the codes labelled {quote(unanswered)} were read as missing.")
    if partly_labelled:
        notes.append(
            f"Only some values of {quote(partly_labelled)} have labels, so the codes were read. "
            "List any that mean missing in missing_values=[...]."
        )
    frame.index = pd.RangeIndex(1, len(frame) + 1)
    return Table(frame, decimal=options.decimal, notes=tuple(notes))


def _levels(codes: list[Any], labels: Labels) -> list[str]:
    """Give each code its label, and keep apart those that share one or have none."""
    spelled = [str(code).removesuffix(".0") for code in codes]
    texts = [labels.get(code, "").strip() or own for code, own in zip(codes, spelled, strict=True)]
    times = Counter(texts)
    return [f"{t} ({own})" if times[t] > 1 else t for t, own in zip(texts, spelled, strict=True)]
