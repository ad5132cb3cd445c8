"""The arrows of a DAG that a family without score equivalence still cannot direct."""

from collections.abc import Hashable

from evograph.graphs.graph import Edge, Graph
from evograph.graphs.patterns import to_pattern
from evograph.graphs.space import Space

__all__ = ["tied_arrows"]


def tied_arrows(dag: Graph, space: Space, *, linear: bool) -> list[Edge]:
    """List arrows that point the other way in an allowed DAG with exactly the same score.

    Ties arise among linear regressions of continuous variables, and in trees of edges and
    triangles of discrete ones, where the logistic regressions make up a log-linear model.

    Examples
    --------
    >>> space = eg.Space.unconstrained("dxy", directed=True, n_discrete=1)
    >>> tied_arrows(eg.Graph(directed=["xy", "yd"]), space, linear=True)
    [('x', 'y')]
    """
    if dag.undirected:
        return []
    parents, discrete = dag.parents(), set(space.names[: space.n_discrete])

    def is_in_tree(node: Hashable) -> bool:
        while node in discrete and (others := parents[node]):
            tops = [top for top in others if all(parents[p] == [top] for p in {*others} - {top})]
            if len(others) > 2 or not tops or not discrete.issuperset(others):
                return False
            node = tops[0]
        return node in discrete and not parents[node]

    def may_tie(source: Hashable, target: Hashable) -> bool:
        is_linear = linear and discrete.isdisjoint((source, target))
        return space.allows(target, source) and (is_linear or is_in_tree(target))

    pattern = to_pattern(dag, known=[edge for edge in dag.directed if not may_tie(*edge)])
    settled = set(pattern.directed)
    return [edge for edge in dag.directed if edge not in settled]
