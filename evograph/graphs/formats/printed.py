"""Graphs and results as evograph prints them, and lines such as ``a -> b`` as people type them."""

import re
from collections.abc import Hashable
from itertools import dropwhile, pairwise, takewhile

from evograph.foundation.errors import EvographError
from evograph.graphs.formats.assembly import SYMBOLS, MarkedEdge, assemble, check_spellings
from evograph.graphs.graph import Graph
from evograph.graphs.kinds.forms import FORMS

__all__ = ["is_result", "read_printed", "starts_with_edge", "write_printed"]

_KINDS = {form.noun.lower(): kind for kind, form in FORMS.items()}
_HEADLINE = re.compile(
    rf"^({'|'.join(_KINDS)}) of ([\d,]+) variables? with ([\d,]+) edges?\b.*\n?",
    re.IGNORECASE | re.MULTILINE,
)
_SPACED = re.compile(rf"\s({'|'.join(SYMBOLS)})\s")
# Without spaces, an o would be a letter of the name beside it.
_TIGHT = re.compile(r"((?<=\s)o-[->]|(?<=\s)o-o(?=\s)|[<-]-o(?=\s)|<->|<--?|--?>|---?)")
_NO_NAME = re.compile(r"|[,;|{].*|.*[,;|{]|.*\[.*=.*\]|.*\t.*")
_COMMENT = re.compile(r"#(?!\w)|//|```")
_UNCONNECTED = "unconnected: "


def write_printed(graph: Graph) -> str:
    """Write what ``print`` shows."""
    return f"{graph}\n"


def is_result(text: str) -> bool:
    """Tell whether the text has the headline of a result."""
    return _HEADLINE.search(text) is not None


def starts_with_edge(text: str) -> bool:
    """Tell whether the first line is one that a printed graph could start with."""
    first = next(iter(_lines(text)), "")
    return first.startswith(_UNCONNECTED) or _cut(first) is not None


def read_printed(text: str) -> Graph:
    """Read one edge or one chain of edges a line, or the listing beneath a result's headline."""
    if headline := _HEADLINE.search(text):
        return _read_result(headline, text[headline.end() :])
    if not (lines := _lines(text)):
        raise EvographError("The file is empty.")
    return _read_lines(lines, None)


def _read_result(headline: re.Match[str], rest: str) -> Graph:
    below = dropwhile(lambda line: not line.startswith(" "), rest.split("\n"))
    block = [line.strip() for line in takewhile(lambda line: line.startswith(" "), below)]
    lines = [
        # Columns of figures stand two spaces or more from an edge.
        line if line.startswith(_UNCONNECTED) else re.split(r"\s{2,}", line)[0]
        for line in block
        if line.startswith(_UNCONNECTED) or _SPACED.search(line)
    ]
    graph = _read_lines(lines, _KINDS[headline[1].lower()])
    n_nodes, n_edges = (int(count.replace(",", "")) for count in headline.group(2, 3))
    if (len(graph.nodes), graph.n_edges) != (n_nodes, n_edges):
        raise EvographError(
            f"The result has {n_nodes:,} variables and {n_edges:,} edges, but its lines give "
            f"{len(graph.nodes):,} and {graph.n_edges:,}. They are cut short, or a name has a "
            "comma or an arrow in it. Save the result, or write its graph."
        )
    return graph


def _read_lines(lines: list[str], kind: str | None) -> Graph:
    nodes: dict[Hashable, None] = {}
    edges: list[MarkedEdge] = []
    for line in lines:
        if line.startswith(_UNCONNECTED):
            names = line.removeprefix(_UNCONNECTED).split(", ")
        elif (cut := _cut(line)) is not None:
            names, symbols = cut
            edges += [(*p, SYMBOLS[s]) for p, s in zip(pairwise(names), symbols, strict=True)]
        else:
            raise EvographError(f"The line {line[:80]!r} is not an edge such as 'a -> b'.")
        nodes |= dict.fromkeys(names)
    check_spellings(nodes)
    return assemble(nodes, edges, kind)


def _lines(text: str) -> list[str]:
    lines = map(str.strip, text.split("\n"))
    return [line for line in lines if line and not _COMMENT.match(line)]


def _cut(line: str) -> tuple[list[str], list[str]] | None:
    """Give the names and the symbols between them, if the line is a chain of edges."""
    line = line.removesuffix(";")
    is_spaced = _SPACED.search(line) and not re.search("->|<-", _SPACED.sub(" ", line))
    parts = [part.strip() for part in (_SPACED if is_spaced else _TIGHT).split(line)]
    names = parts[::2]
    if len(names) < 2 or any(map(_NO_NAME.fullmatch, names)):
        return None
    return [re.sub(r'^"(.+)"$', r"\1", name) for name in names], parts[1::2]
