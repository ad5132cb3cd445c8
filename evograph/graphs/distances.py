"""How far one graph is from another."""

from collections.abc import Hashable
from dataclasses import dataclass, field

import pandas as pd

from evograph.graphs.graph import Edge, Graph, GraphLike, as_graph
from evograph.graphs.kinds.dag import as_pattern
from evograph.graphs.kinds.forms import EDGE_KINDS

__all__ = ["Comparison", "compare", "nodes_of_either", "shd"]


@dataclass(frozen=True, eq=False)
class Comparison:
    """The distances from an estimated graph to a true one. A share of nothing counts as 1.

    Attributes
    ----------
    shd
        The structural Hamming distance: the pairs of nodes whose edge differs in any way.
    adjacency_precision, adjacency_recall
        The share of the estimate's adjacencies that are true, and of the true ones found.
    arrowhead_precision, arrowhead_recall
        The same for arrowheads.
    wrong_marks
        The ends of pairs whose marks differ. A missing or extra edge counts twice.
    """

    shd: int
    adjacency_precision: float
    adjacency_recall: float
    arrowhead_precision: float
    arrowhead_recall: float
    wrong_marks: int
    _rows: list[tuple[Hashable, Hashable, str, str]] = field(repr=False)

    @property
    def differences(self) -> pd.DataFrame:
        """A row for each pair that differs, with ``->``, ``<-``, ``--`` or ``none`` for each."""
        return pd.DataFrame(self._rows, columns=["source", "target", "estimate", "truth"])

    def __str__(self) -> str:
        lines = [
            f"Structural Hamming distance: {self.shd}",
            f"Adjacencies: precision {self.adjacency_precision:.3f}, "
            f"recall {self.adjacency_recall:.3f}",
            f"Arrowheads: precision {self.arrowhead_precision:.3f}, "
            f"recall {self.arrowhead_recall:.3f}",
        ]
        return "\n".join(lines + [self.differences.to_string(index=False)] * bool(self.shd))


def nodes_of_either(first: Graph, second: Graph) -> tuple[Hashable, ...]:
    """Give the larger graph's nodes, and refuse a smaller one that has any other."""
    smaller, larger = sorted((first, second), key=lambda graph: len(graph.nodes))
    smaller.check_nodes(larger.nodes, "the other graph")
    return larger.nodes


def _symbols(graph: Graph) -> dict[Edge, str]:
    symbols: dict[Edge, str] = {}
    for a, b, kind in graph.edge_list():
        symbols[a, b], symbols[b, a] = EDGE_KINDS[kind].symbol, EDGE_KINDS[kind].mirrored
    return symbols


def _share(part: int, whole: int) -> float:
    return part / whole if whole else 1.0


def compare(estimate: GraphLike, truth: GraphLike, *, patterns: bool | None = None) -> Comparison:
    """Measure how an estimated graph differs from a true one, or any graph from another.

    Parameters
    ----------
    estimate, truth
        Graphs or results. One may leave out nodes of the other, which then count as unconnected.
    patterns
        Whether to replace a DAG by its pattern first. By default that is done when the other
        graph is a pattern, which cannot be blamed for directions that no data could show. Nor is
        it blamed for right directions that it has from background knowledge. Beside a PAG, a DAG
        is replaced by its own PAG, in which the nodes that the other lacks are hidden.

    Examples
    --------
    >>> truth = eg.Graph(directed=[("a", "c"), ("b", "c")])
    >>> print(eg.compare(eg.Graph(directed=[("a", "c"), ("c", "b")]), truth))
    Structural Hamming distance: 1
    Adjacencies: precision 1.000, recall 1.000
    Arrowheads: precision 0.500, recall 0.500
    source target estimate truth
         c      b       ->    <-
    """
    graphs = [as_graph(estimate), as_graph(truth)]
    nodes_of_either(*graphs)
    if any(graph.form.is_class for graph in graphs) if patterns is None else patterns:
        graphs = [as_pattern(*graphs), as_pattern(*graphs[::-1])]
    found, true = graphs
    found_marks, true_marks = _symbols(found), _symbols(true)
    pairs = [*found.pairs, *(edge for edge in true.pairs if edge not in found_marks)]
    rows = [(*pair, found_marks.get(pair, "none"), true_marks.get(pair, "none")) for pair in pairs]
    rows = [row for row in rows if row[2] != row[3]]
    adjacencies = len(found.adjacencies() & true.adjacencies())
    heads = [{end for end, mark in graph.marks().items() if mark == "arrow"} for graph in graphs]
    arrowheads = len(heads[0] & heads[1])
    return Comparison(
        len(rows),
        _share(adjacencies, found.n_edges),
        _share(adjacencies, true.n_edges),
        _share(arrowheads, len(heads[0])),
        _share(arrowheads, len(heads[1])),
        len({end for end, _ in found.marks().items() ^ true.marks().items()}),
        rows,
    )


def shd(estimate: GraphLike, truth: GraphLike, *, patterns: bool | None = None) -> int:
    """Give the structural Hamming distance of `compare`.

    Examples
    --------
    >>> forward, backward = eg.Graph(directed=[("a", "b")]), eg.Graph(directed=[("b", "a")])
    >>> eg.shd(forward, backward), eg.shd(forward, backward, patterns=True)
    (1, 0)
    """
    return compare(estimate, truth, patterns=patterns).shd
