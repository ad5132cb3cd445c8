"""An ancestral graph that is edited one pair of nodes at a time, within a space."""

from collections.abc import Iterable

from evograph.foundation.arrays import Masks
from evograph.graphs.ancestral import is_ancestral_at, split
from evograph.graphs.chordal import masks_of, members, rows_of
lazy from evograph.graphs.space import Space

__all__ = ["ABSENT", "BACKWARD", "BIDIRECTED", "FORWARD", "STATES", "PairStates", "mended"]

# The state of a pair (a, b) has one bit for an arrowhead at b, and one for an arrowhead at a.
STATES = ABSENT, FORWARD, BACKWARD, BIDIRECTED = range(4)


class PairStates:
    """A graph's ``parents`` and ``spouses``, as a set of bits for each node."""

    def __init__(self, masks: Masks, space: Space) -> None:
        self.parents, self.spouses = split(rows_of(masks))
        self._allowed, self._required = rows_of(space.allowed), rows_of(space.required)
        self._max_parents = space.max_parents

    def masks(self) -> Masks:
        """Encode the graph."""
        heads = [a | b for a, b in zip(self.parents, self.spouses, strict=True)]
        return masks_of(heads, len(heads))

    def adjacent(self, node: int) -> int:
        """Give the nodes that an edge of any kind joins to this one."""
        children = sum(1 << other for other, row in enumerate(self.parents) if row >> node & 1)
        return self.parents[node] | self.spouses[node] | children

    def state(self, a: int, b: int) -> int:
        """Give the state of a pair."""
        if self.spouses[a] >> b & 1:
            return BIDIRECTED
        return (self.parents[b] >> a & 1) | (self.parents[a] >> b & 1) << 1

    def force(self, a: int, b: int, state: int) -> None:
        """Put a pair into a state, whatever becomes of the graph."""
        for node, other, arrow in ((b, a, FORWARD), (a, b, BACKWARD)):
            kept = ~(1 << other)
            self.parents[node] = self.parents[node] & kept | (state == arrow) << other
            self.spouses[node] = self.spouses[node] & kept | (state == BIDIRECTED) << other

    def change(self, a: int, b: int, state: int) -> bool:
        """Put a pair into a state if the graph stays ancestral and in its space, and say so."""
        ways = (self._allowed[b] >> a & 1) | (self._allowed[a] >> b & 1) << 1
        is_required, head = self._required[a] >> b & 1, a if state == BACKWARD else b
        if state == ABSENT:
            is_allowed = not is_required
        elif state == BIDIRECTED:  # an order in time rules out an arrow, but no hidden cause
            is_allowed = ways == BIDIRECTED if is_required else bool(ways)
        else:
            is_allowed = bool(ways & state) and self.parents[head].bit_count() < self._max_parents
        if not is_allowed:
            return False
        before = self.state(a, b)
        self.force(a, b, state)
        if state == ABSENT or is_ancestral_at(self.parents, self.spouses, head):
            return True
        self.force(a, b, before)
        return False


def mended(masks: Masks, space: Space, start: Masks) -> Masks:
    """Change a graph of the space, edge by edge, into as nearly the given one as is easy.

    An edge that cannot be as it is given takes another kind, or is left out.
    """
    graph, (parents, spouses) = PairStates(start, space), split(rows_of(masks))

    def pairs(rows: Iterable[int]) -> list[tuple[int, int]]:
        return [(other, node) for node, row in enumerate(rows) for other in members(row)]

    wanted = [(pair, (FORWARD, BIDIRECTED, BACKWARD)) for pair in pairs(parents)]
    upper = (row >> node << node for node, row in enumerate(spouses))
    wanted += [(pair, (BIDIRECTED, FORWARD, BACKWARD)) for pair in pairs(upper)]
    for pair, states in wanted:
        any(graph.state(*pair) == state or graph.change(*pair, state) for state in states)
    return graph.masks()
