"""What Tetrad and R put into a text file that a plain table does not have."""

import re

__all__ = ["with_doubled_quotes", "without_annotations"]

_CELL_START, _CELL_END = rb"(?<![^\s,;|])", rb"(?![^\s,;|])"
_LINE_START = rb"(?<![^\r\n])"
_DOUBLED = re.compile(_CELL_START + rb'"(?:[^"]++|"")*+"' + _CELL_END)
_ESCAPED = re.compile(_CELL_START + rb'"(?:\\"|[^"])*"' + _CELL_END)
_COMMENT = re.compile(_DOUBLED.pattern + rb"|" + _LINE_START + rb"(?P<comment> *//[^\r\n]*)")
_DATA = re.compile(rb"(?is)\s*(/variables\s.*?[\r\n])?/(continuous|discrete)?data[ \t]*(?=[\r\n])")
_KNOWLEDGE = re.compile(rb"(?i)/(?<![^\r\n]/)knowledge( +comma)?[ \t,;]*(?![^\r\n])")


def without_annotations(content: bytes, notes: list[str]) -> bytes:
    """Leave out Tetrad's comments and sections, each of which starts with a slash."""
    if b"/" not in content or not re.search(rb"/(?<![^\r\n ]/)", content):
        return content
    return _without_sections(_without_comments(content, notes), notes)


def _without_comments(content: bytes, notes: list[str]) -> bytes:
    """Empty each line that starts with ``//``, so that the other rows keep their numbers."""
    if b"//" not in content:
        return content
    comments = [found["comment"] for found in _COMMENT.finditer(content) if found["comment"]]
    lines = max(content.count(b"\n"), content.count(b"\r"))
    if not comments or len(comments) >= lines - 1 > 1:  # in every row, they are paths
        return content
    notes.append(
        f"Skipped {len(comments):,} comment line{'s' * (len(comments) > 1)}, from "
        f"{comments[0].decode().strip()[:60]!r}."
    )
    return _COMMENT.sub(lambda found: b"" if found["comment"] else found[0], content)


def _without_sections(content: bytes, notes: list[str]) -> bytes:
    """Keep the part of one of Tetrad's files between ``/data`` and ``/knowledge``."""
    if above := _DATA.match(content):
        if above[1]:
            notes.append("Skipped the section /variables. Name its categories in discrete=[...].")
        content = re.sub(rb"[^\r\n]+", b"", above[0]) + content[above.end() :]
    if below := _KNOWLEDGE.search(content):
        notes.append("Skipped the section /knowledge. To use it, give this file as knowledge too.")
        content = content[: below.start()]
    return content


def with_doubled_quotes(content: bytes) -> bytes:
    r"""Respell the ``\"`` of R's ``write.table``, unless it is a cell's end, as in ``"C:\"``."""
    if b"\\" not in content or b'\\"' not in content:
        return content
    if _ESCAPED.sub(b"", content).count(b'"') >= _DOUBLED.sub(b"", content).count(b'"'):
        return content
    return _ESCAPED.sub(lambda cell: b'"%b"' % cell[0][1:-1].replace(b'\\"', b'""'), content)
