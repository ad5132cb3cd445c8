"""The grammar of DOT, of which dagitty's language is a dialect."""

import re
from collections.abc import Iterator
from itertools import pairwise, product
from typing import NamedTuple

from evograph.foundation.errors import EvographError

__all__ = ["DAGITTY", "DOT", "Attributes", "Parser"]

type Attributes = dict[str, str]


class _Dialect(NamedTuple):
    tokens: re.Pattern[str]
    headings: tuple[str, ...]
    operators: tuple[str, ...]
    keywords: tuple[str, ...]


def _dialect(headings: str, operators: str, keywords: str, markup: str = "") -> _Dialect:
    tokens = rf"""\s+ | //[^\n]* | \#[^\n]* | /\*.*?\*/
        | (?P<token> "(?:\\.|[^"\\])*" | {markup} {"|".join(operators.split())} | [][{{}};,=:+]
          | -?[\w.\x80-\U0010ffff]+ ) | (?P<stray>.)"""
    words = (tuple(listed.split()) for listed in (headings, operators, keywords))
    return _Dialect(re.compile(tokens, re.VERBOSE | re.DOTALL), *words)


DOT = _dialect("digraph graph", "-> --", "node edge graph subgraph", "<(?:[^<>]|<[^<>]*>)*> |")
DAGITTY = _dialect("dag pdag mag pag graph digraph", "<-> <-@ @-> @-@ @-- --@ -> <- --", "")

_ESCAPES = {'\\"': '"', "\\\n": ""}


class Parser:
    """A recursive descent through one graph.

    Attributes
    ----------
    heading, strict
        The words before the braces.
    attributes
        Those of the whole graph.
    nodes
        Each node's attributes, defaults included.
    edges
        Each edge's first node, operator, second node and attributes.
    """

    def __init__(self, text: str, dialect: _Dialect) -> None:
        self._dialect = dialect
        self._tokens = self._cut(text)
        self._next = next(self._tokens, "")
        self.attributes: Attributes = {}
        self.nodes: dict[str, Attributes] = {}
        self.edges: list[tuple[str, str, str, Attributes]] = []
        self.strict = bool(self._accept("strict"))
        self.heading = self._expect(*dialect.headings)
        if self._next != "{":
            self._name()
        try:
            self._block({"node": {}, "edge": {}, "graph": self.attributes})
        except RecursionError:
            raise EvographError("The subgraphs are nested too deeply.") from None
        self._accept(";")
        if self._next:
            raise EvographError(f"The graph has ended, but {self._next!r} follows it.")

    def _cut(self, text: str) -> Iterator[str]:
        for match in self._dialect.tokens.finditer(text):
            if match["stray"]:
                line = text.count("\n", 0, match.start()) + 1
                raise EvographError(f"Line {line} has a stray {match['stray']!r}.")
            if match["token"]:
                yield match["token"]

    def _accept(self, *words: str) -> str | None:
        if (word := self._next.lower()) not in words:
            return None
        self._next = next(self._tokens, "")
        return word

    def _keyword(self, *words: str) -> str | None:
        return self._accept(*words) if self._next.lower() in self._dialect.keywords else None

    def _expect(self, *words: str) -> str:
        if (word := self._accept(*words)) is None:
            raise EvographError(f"Expected {words[0]!r} but found {self._next or 'the end'!r}.")
        return word

    def _name(self) -> str:
        token = self._next
        if token in "[]{};,=:+" or token in self._dialect.operators:
            raise EvographError(f"Expected a name but found {token or 'the end'!r}.")
        self._next = next(self._tokens, "")
        if token[0] == "<":
            return re.sub(r"<[^<>]*>", "", re.sub(r"(?i)<br\b[^<>]*>", " ", token[1:-1])).strip()
        if token[0] != '"':
            return token
        text = re.sub(r"(?s)\\.", lambda pair: _ESCAPES.get(pair[0], pair[0]), token[1:-1])
        return text + self._name() if self._accept("+") else text

    def _attributes(self) -> Attributes:
        found = {}
        while self._accept("["):
            while not self._accept("]"):
                key = self._name()
                found[key] = self._name() if self._accept("=") else "true"
                self._accept(",", ";")
        return found

    def _block(self, defaults: dict[str, Attributes]) -> list[str]:
        """Read the statements between braces, and give the nodes that they mention."""
        nodes: list[str] = []
        self._expect("{")
        while not self._accept("}"):
            if subject := self._keyword("node", "edge", "graph"):
                defaults[subject].update(self._attributes())
            elif not self._accept(";", ","):
                nodes += self._chain(defaults)
        return list(dict.fromkeys(nodes))

    def _chain(self, defaults: dict[str, Attributes]) -> list[str]:
        first = None if self._next.lower() in ("{", *self._dialect.keywords) else self._name()
        if first is not None and self._accept("="):
            defaults["graph"][first] = self._name()
            return []
        ends, operators = [self._end(defaults, first)], []
        while operator := self._accept(*self._dialect.operators):
            operators.append(operator)
            ends.append(self._end(defaults))
        attributes = self._attributes()
        for operator, pair in zip(operators, pairwise(ends), strict=True):
            self.edges += [
                (a, operator, b, defaults["edge"] | attributes) for a, b in product(*pair)
            ]
        if not operators and first is not None:
            for node in ends[0]:
                self.nodes[node].update(attributes)
        return [node for end in ends for node in end]

    def _end(self, defaults: dict[str, Attributes], first: str | None = None) -> list[str]:
        if first is None and self._keyword("subgraph") and self._next != "{":
            self._name()
        if first is None and self._next == "{":
            return self._block({subject: dict(own) for subject, own in defaults.items()})
        nodes = [self._name() if first is None else first]
        while separator := self._accept(":", ","):
            name = self._name()
            nodes += [name] * (separator == ",")  # after a colon comes a port
        for node in nodes:
            self.nodes.setdefault(node, dict(defaults["node"]))
        return nodes
