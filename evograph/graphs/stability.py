"""How often each edge recurs among the graphs of resampled data."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
lazy import networkx as nx

from evograph.foundation.errors import check_number
from evograph.graphs.graph import Edge, Graph
from evograph.graphs.kinds.forms import EDGE_KINDS, FORMS
lazy from evograph.graphs.orientation import NO_EDGE
lazy from evograph.graphs.pags import EDGE_STATES, graph_of_marks, likeliest_marks

__all__ = ["Stability"]


@dataclass(frozen=True, repr=False)
class Stability:
    """The edges of many resamples' graphs, counted. `eg.edge_stability` makes one.

    Attributes
    ----------
    nodes, kind
        Those of the graphs.
    method
        ``"subsample"`` or ``"bootstrap"``.
    resamples
        The number of graphs.
    arrows, links
        How many of them have each directed edge, and each undirected one (earlier node first).
    marked
        The same for each further kind of edge that a PAG has.

    Examples
    --------
    >>> arrow, link = eg.Graph(directed=["ab"], kind="pattern"), eg.Graph(undirected=["ab"])
    >>> Stability.of([arrow, arrow, arrow, link, eg.Graph("ab")], "subsample").edges
      source target  adjacency  forward  backward  undirected
    0      a      b        0.8     0.75       0.0        0.25
    """

    nodes: tuple[Hashable, ...]
    kind: str
    method: str
    resamples: int
    arrows: Counter[Edge]
    links: Counter[Edge]
    marked: dict[str, Counter[Edge]] = field(default_factory=dict)

    @classmethod
    def of(cls, graphs: Iterable[Graph], method: str) -> Stability:
        """Count the edges of one or more graphs that list the same nodes in the same order."""
        graphs = list(graphs)
        found: dict[str, Counter[Edge]] = {"directed": Counter(), "undirected": Counter()}
        for graph in graphs:
            for a, b, kind in graph.edge_list():
                found.setdefault(kind, Counter())[a, b] += 1
        arrows, links = found.pop("directed"), found.pop("undirected")
        return cls(graphs[0].nodes, graphs[0].kind, method, len(graphs), arrows, links, found)

    def count(self, source: Hashable, target: Hashable, kind: str) -> int:
        """Count the graphs that have just this edge."""
        every = {"directed": self.arrows, "undirected": self.links, **self.marked}
        counts, ends = every.get(kind, Counter()), EDGE_KINDS[kind]
        return counts[source, target] + counts[target, source] * (ends.source == ends.target)

    def _by_symbol(self, a: Hashable, b: Hashable) -> dict[str, int]:
        counts = {ends.symbol: self.count(a, b, kind) for kind, ends in EDGE_KINDS.items()}
        counts |= {ends.mirrored: self.count(b, a, kind) for kind, ends in EDGE_KINDS.items()}
        return {symbol: counts[symbol] for symbol in EDGE_STATES}

    def counts(self, source: Hashable, target: Hashable) -> tuple[int, int, int]:
        """Count the graphs that join a pair forward, backward and in any other way."""
        forward, backward = (source, target), (target, source)
        return (
            self.arrows[forward],
            self.arrows[backward],
            sum(each[forward] + each[backward] for each in (self.links, *self.marked.values())),
        )

    def _pairs(self) -> list[Edge]:
        """List the pairs ever joined, the most frequent first, each in its commoner direction."""
        place = {node: number for number, node in enumerate(self.nodes)}
        joined = sum(self.marked.values(), self.arrows + self.links)
        places = {tuple(sorted((place[a], place[b]))) for a, b in joined}
        pairs = [(self.nodes[a], self.nodes[b]) for a, b in sorted(places)]
        pairs = [(b, a) if self.arrows[b, a] > self.arrows[a, b] else (a, b) for a, b in pairs]
        return sorted(pairs, key=lambda pair: -sum(self.counts(*pair)))

    @property
    def edges(self) -> pd.DataFrame:
        """A row for each pair that any resample joined, the most frequent first.

        ``adjacency`` is the share of resamples that join the pair. For DAGs, ``forward``,
        ``backward`` and ``undirected`` are shares of those resamples, and add up to 1. PAGs have
        such a share under the symbol of each edge.
        """
        rows, has_hidden = [], FORMS[self.kind].has_hidden
        for pair in self._pairs():
            counts = list(self._by_symbol(*pair).values() if has_hidden else self.counts(*pair))
            shares = (count / sum(counts) for count in counts)
            rows.append((*pair, sum(counts) / self.resamples, *shares))
        ways = EDGE_STATES if has_hidden else ("forward", "backward", "undirected")
        columns = ["source", "target", "adjacency", *ways]
        table = pd.DataFrame(rows, columns=columns)
        return table if FORMS[self.kind].has_arrows else table[columns[:3]]

    def consensus(self, threshold: float = 0.5) -> Graph:
        """Give the graph of the pairs whose ``adjacency`` is at least ``threshold``.

        Each edge takes its commonest mark. Arrows enter from the most frequent down, and one that
        would close a cycle loses its direction, or is left out where the graphs are DAGs.

        Examples
        --------
        >>> graphs = [eg.Graph("abc", edges) for edges in (["ab", "bc"], ["ab"], ["ba"])]
        >>> print(Stability.of(graphs, "subsample").consensus())
        a -> b
        unconnected: c
        """
        check_number("threshold", threshold, 0, 1)
        kept = [p for p in self._pairs() if sum(self.counts(*p)) / self.resamples >= threshold]
        if FORMS[self.kind].has_hidden:
            return self._marked_consensus(kept)
        arrows: nx.DiGraph[Hashable] = nx.DiGraph()
        arrows.add_nodes_from(self.nodes)
        links, may_be_open = [], "undirected" in FORMS[self.kind].edge_kinds
        for source, target in sorted(kept, key=lambda pair: -self.arrows[pair]):
            forward, backward, undirected = self.counts(source, target)
            directed = not may_be_open or forward > max(backward, undirected)
            if directed and not nx.has_path(arrows, target, source):
                arrows.add_edge(source, target)
            elif may_be_open:
                links.append((source, target))
        return Graph(self.nodes, arrows.edges, links, kind=self.kind)

    def _marked_consensus(self, pairs: list[Edge]) -> Graph:
        size, place = len(self.nodes), self.nodes.index
        counts = np.zeros((size, size, 4, 4))
        counts[..., NO_EDGE, NO_EDGE] = 0.1
        for a, b in [*pairs, *(pair[::-1] for pair in pairs)]:
            for symbol, count in self._by_symbol(a, b).items():
                counts[place(a), place(b), *EDGE_STATES[symbol]] = count
        return graph_of_marks(self.nodes, self.nodes, likeliest_marks(counts))

    def __repr__(self) -> str:
        edges = self.edges
        shown = edges.to_string(index=False, max_rows=60, float_format="{:.2f}".format)
        title = f"Edges of {self.resamples} resamples ({self.method})"
        return f"{title}\n{shown}" if len(edges) else f"{title}: none"
