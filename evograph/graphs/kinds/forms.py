"""What the names in ``Graph.kind`` and ``Graph.edges.kind`` stand for."""

from typing import Literal, NamedTuple

__all__ = ["EDGE_KINDS", "FORMS", "EdgeKind", "Form", "Mark"]

type Mark = Literal["tail", "arrow", "circle"]


class EdgeKind(NamedTuple):
    """The marks at an edge's two ends, and how it is written from each."""

    source: Mark
    target: Mark
    symbol: str
    mirrored: str


EDGE_KINDS = {
    "directed": EdgeKind("tail", "arrow", "->", "<-"),
    "undirected": EdgeKind("tail", "tail", "--", "--"),
    "bidirected": EdgeKind("arrow", "arrow", "<->", "<->"),
    "circle-arrow": EdgeKind("circle", "arrow", "o->", "<-o"),
    "circles": EdgeKind("circle", "circle", "o-o", "o-o"),
}


class Form(NamedTuple):
    """The name in prose of a kind of `Graph`, and the kinds of edge that it may have."""

    noun: str
    edge_kinds: tuple[str, ...]
    is_class: bool = False
    """Whether it stands for many graphs, such as a Markov equivalence class."""

    @property
    def has_arrows(self) -> bool:
        """Whether its edges can have a direction."""
        return "directed" in self.edge_kinds

    @property
    def has_hidden(self) -> bool:
        """Whether it allows for hidden common causes."""
        return "bidirected" in self.edge_kinds

    @property
    def indefinite(self) -> str:
        """The noun with its article."""
        return f"{'an' if self.noun[0] in 'aeiou' else 'a'} {self.noun}"


# A graph that names no kind has the first that can hold its edges.
FORMS = {
    "dag": Form("DAG", ("directed",)),
    "undirected": Form("undirected graph", ("undirected",)),
    "pattern": Form("pattern", ("directed", "undirected"), is_class=True),
    "pdag": Form("partly directed graph", ("directed", "undirected"), is_class=True),
    "mag": Form("ancestral graph", ("directed", "bidirected")),
    "pag": Form("PAG", tuple(EDGE_KINDS), is_class=True),
}
