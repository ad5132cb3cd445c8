"""Adjustment sets of a DAG that is held as bit sets, fast enough to ask of every sampled DAG."""

from collections.abc import Iterator, Sequence

from evograph.foundation.errors import EvographError
from evograph.graphs.chordal import members
from evograph.graphs.graph import Graph
from evograph.graphs.patterns import to_dag

__all__ = ["Adjustment", "Parents", "dags_of"]

type Parents = tuple[int, ...]
"""Each node's parents as the bits of a number."""

_MOST_DAGS = 20_000


def _ancestors(parents: Sequence[int], nodes: int) -> int:
    """Give the nodes with all their ancestors."""
    fresh = nodes
    while fresh:
        lowest = fresh & -fresh
        found = parents[lowest.bit_length() - 1] & ~nodes
        nodes, fresh = nodes | found, fresh ^ lowest | found
    return nodes


def _descendants(parents: Sequence[int], nodes: int, among: Sequence[int]) -> int:
    """Give the nodes with all their descendants along paths that stay ``among`` some others."""
    before = 0
    while nodes != before:
        before = nodes
        for node in among:
            if parents[node] & nodes:
                nodes |= 1 << node
    return nodes


class Adjustment:
    """What to hold fixed in a regression so that it gives the total effect of a cause.

    References
    ----------
    Shpitser, VanderWeele and Robins (2010). On the validity of covariate adjustment for estimating
    causal effects. UAI.

    Henckel, Perković and Maathuis (2022). Graphical criteria for efficient total effect estimation
    via adjustment in causal linear models. Journal of the Royal Statistical Society B 84.
    """

    def __init__(self, parents: Parents, cause: int, outcome: int) -> None:
        self._cause, self._outcome = 1 << cause, 1 << outcome
        above = members(_ancestors(parents, self._outcome))
        self.on_paths = _descendants(parents, self._cause, above) & ~self._cause
        """The nodes on directed paths from the cause to the outcome. Without any, no effect."""
        self._back_doors, reached = list(parents), 0
        for node in members(self.on_paths):
            reached |= parents[node]
            self._back_doors[node] &= ~self._cause
        self.optimal = reached & ~self.on_paths & ~self._cause
        """The valid set that gives the least variance, if there is an effect."""

    def is_valid(self, nodes: int) -> bool:
        """Tell whether a set blocks every back door, and holds nothing below a causal path."""
        parents, ends = self._back_doors, self._cause | self._outcome
        above = _ancestors(parents, nodes)
        if above & self.on_paths or nodes & ends:
            return False
        # d-separation, as separation in the moral graph of the ancestors
        families = [
            (parents[v] | 1 << v) & ~nodes for v in members(above | _ancestors(parents, ends))
        ]
        reached, before = self._cause, 0
        while reached != before:
            before = reached
            for family in families:
                if family & reached:
                    reached |= family
        return not reached & self._outcome


def dags_of(graph: Graph, outcome: int) -> Iterator[Parents]:
    """Yield the DAGs of a pattern that differ among the possible ancestors of a node.

    Nodes are numbered as in ``graph.nodes``. Reversals of covered edges lead to them all.
    """
    place = {name: number for number, name in enumerate(graph.nodes)}
    first = tuple(sum(1 << place[p] for p in ps) for ps in to_dag(graph).parents().values())
    links = [(place[a], place[b]) for a, b in graph.undirected]
    links += [(b, a) for a, b in links]
    possible = list(first)
    for a, b in links:
        possible[b] |= 1 << a
    above = _ancestors(possible, 1 << outcome)
    links = [(a, b) for a, b in links if above >> b & 1]
    found, waiting = {first}, [first]
    while waiting:
        yield (parents := waiting.pop())
        for a, b in links:
            if parents[b] == parents[a] | 1 << a:
                turned = list(parents)
                turned[a], turned[b] = parents[a] | 1 << b, parents[a]
                if (other := tuple(turned)) not in found:
                    found.add(other)
                    waiting.append(other)
        if len(found) > _MOST_DAGS:
            raise EvographError(
                f"The graph stands for over {_MOST_DAGS:,} DAGs. Direct more of its edges."
            )
