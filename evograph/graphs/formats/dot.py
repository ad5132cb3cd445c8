"""Graphviz's DOT language."""

import re
from collections.abc import Hashable, Iterator
from itertools import pairwise, product

from evograph.foundation.errors import EvographError
from evograph.graphs.graph import Edge, Graph

__all__ = ["read_dot", "write_dot"]

_TOKEN = re.compile(
    r"""\s+ | //[^\n]* | \#[^\n]* | /\*.*?\*/
    | (?P<token> "(?:\\.|[^"\\])*" | <(?:[^<>]|<[^<>]*>)*> | -> | -- | [][{};,=:]
      | -?[\w.\x80-\U0010ffff]+ ) | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPES = {'\\"': '"', "\\\n": ""}
_SYMBOLS = frozenset(("->", "--", *"[]{};,=:"))


def write_dot(graph: Graph) -> str:
    """Write a ``graph``, or a ``digraph`` in which an undirected edge has ``dir=none``."""
    plain = not graph.form.has_arrows
    lines = []
    for node in graph.nodes:
        # Graphviz reads escapes and entities in a label, and the name is the default label.
        label = str(node).replace("\\", "\\\\").replace("&", "&amp;")
        lines.append(_quoted(node) + ("" if label == node else f" [label={_quoted(label)}]"))
    lines += [f"{_quoted(a)} -> {_quoted(b)}" for a, b in graph.directed]
    link = "{} -- {}" if plain else "{} -> {} [dir=none]"
    lines += [link.format(_quoted(a), _quoted(b)) for a, b in graph.undirected]
    body = "".join(f"  {line};\n" for line in lines)
    return f"{'graph' if plain else 'digraph'} {{\n{body}}}\n"


def read_dot(text: str) -> Graph:
    """Read the nodes and edges of a graph and its subgraphs. Of attributes, only ``dir`` counts."""
    parser = _Parser(text)
    parser.accept("strict")
    directed = parser.accept("digraph")
    if not directed:
        parser.expect("graph")
    if parser.next != "{":
        parser.name()
    nodes = parser.block({"dir": "forward" if directed else "none"})
    kind = None if directed or parser.arcs else "undirected"
    return Graph(nodes, parser.arcs, parser.links, kind=kind)


def _quoted(name: Hashable) -> str:
    return '"' + str(name).replace('"', '\\"') + '"'


def _tokens(text: str) -> Iterator[str]:
    for match in _TOKEN.finditer(text):
        if match["stray"]:
            line = text.count("\n", 0, match.start()) + 1
            raise EvographError(f"Line {line} has a stray {match['stray']!r}.")
        if match["token"]:
            yield match["token"]


class _Parser:
    """A recursive descent through the grammar, which gathers the edges."""

    def __init__(self, text: str) -> None:
        self.tokens = _tokens(text)
        self.next = next(self.tokens, "")
        self.arcs: list[Edge] = []
        self.links: list[Edge] = []

    def accept(self, *words: str) -> bool:
        if found := self.next.lower() in words:
            self.next = next(self.tokens, "")
        return found

    def expect(self, word: str) -> None:
        if not self.accept(word):
            raise EvographError(f"Expected {word!r} but found {self.next or 'the end'!r}.")

    def name(self) -> str:
        token = self.next
        if not token or token in _SYMBOLS:
            raise EvographError(f"Expected a name but found {token or 'the end'!r}.")
        self.next = next(self.tokens, "")
        if token[0] not in '"<':
            return token
        return re.sub(r"(?s)\\.", lambda pair: _ESCAPES.get(pair[0], pair[0]), token[1:-1])

    def attributes(self) -> dict[str, str]:
        found = {}
        while self.accept("["):
            while not self.accept("]"):
                key = self.name()
                self.expect("=")
                found[key] = self.name()
                self.accept(",", ";")
        return found

    def block(self, edge_defaults: dict[str, str]) -> list[str]:
        """Read the statements between braces, and give the nodes that they mention."""
        nodes: list[str] = []
        self.expect("{")
        while not self.accept("}"):
            if self.accept("edge"):
                edge_defaults = edge_defaults | self.attributes()
            elif self.accept("node", "graph"):
                self.attributes()
            elif not self.accept(";", ","):
                nodes += self.chain(edge_defaults)
        return list(dict.fromkeys(nodes))

    def chain(self, edge_defaults: dict[str, str]) -> list[str]:
        ends = [self.end(edge_defaults)]
        if self.accept("="):  # an attribute of the graph
            self.name()
            return []
        while self.accept("->", "--"):
            ends.append(self.end(edge_defaults))
        attributes = edge_defaults | self.attributes()
        direction = "none" if attributes.get("arrowhead") == "none" else attributes["dir"]
        for a, b in (edge for pair in pairwise(ends) for edge in product(*pair)):
            if direction == "both":
                raise EvographError(f"The edge between {a!r} and {b!r} has two arrowheads.")
            edges = self.links if direction == "none" else self.arcs
            edges.append((b, a) if direction == "back" else (a, b))
        return [node for end in ends for node in end]

    def end(self, edge_defaults: dict[str, str]) -> list[str]:
        if self.accept("subgraph") and self.next != "{":
            self.name()
        if self.next == "{":
            return self.block(edge_defaults)
        nodes = [self.name()]
        while self.accept(":"):  # a port
            self.name()
        return nodes + self.end(edge_defaults) if self.accept(",") else nodes
