"""The marks that all equivalent ancestral graphs share, by the complete orientation rules.

There is no selection bias, so rules 5 to 7 never apply.

References
----------
Zhang (2008). On the completeness of orientation rules for causal discovery in the presence of
latent confounders and selection bias. Artificial Intelligence 172.
"""

from collections.abc import Callable
from functools import cache
from typing import Final

import numpy as np

from evograph.foundation.arrays import Ints
from evograph.graphs.ancestral import reach, transposed, union
from evograph.graphs.chordal import Rows, masks_of, members, rows_of
from evograph.numerics.masks import pack, unpack
lazy from evograph.graphs.space import Space

__all__ = ["ARROW", "CIRCLE", "MARK_CODES", "NO_EDGE", "TAIL", "Marks", "marks_in"]

NO_EDGE: Final = 0
CIRCLE: Final = 1
ARROW: Final = 2
TAIL: Final = 3
MARK_CODES = {"circle": CIRCLE, "arrow": ARROW, "tail": TAIL}


def marks_in(mag: Rows, space: Space) -> Ints:
    """Give the `Marks.matrix` of a MAG, with what the knowledge settles.

    An inducing path can join a pair, or direct it, as no edge may. Such a mark is not shown.
    """
    may_cause = unpack(space.allowed).T
    known = ~may_cause | unpack(space.required_arrows).T
    marks = Marks(mag, rows_of(pack(known))).matrix() * (may_cause | may_cause.T)
    return np.where((marks == TAIL) & ~may_cause, CIRCLE, marks)


class Marks:
    """The PAG of a maximal ancestral graph.

    Parameters
    ----------
    mag
        The graph's heads, as `evograph.graphs.ancestral` describes them.
    known
        By node, the neighbours whose edge has a mark at that node that is known beforehand.

    Attributes
    ----------
    adjacent, heads, tails
        By node, its neighbours, and those whose edge has that mark at the node. The rest of its
        marks are circles.
    """

    def __init__(self, mag: Rows, known: Rows | None = None) -> None:
        size, self._mag = len(mag), mag
        self.adjacent = [row | column for row, column in zip(mag, transposed(mag), strict=True)]
        self.heads, self.tails = [0] * size, [0] * size
        self._pointed_at, self._parents = [0] * size, [0] * size  # the same, from the other end
        for node, row in enumerate(mag):
            for other in members(self.adjacent[node]):
                collides = row >> other & 1 and row & ~self.adjacent[other] != 1 << other
                if collides or (known and known[node] >> other & 1):
                    self._reveal(node, other)
        self._close(self._decides_any)
        self._onward = cache(self._uncovered_from)
        self._close(self._decides_tail)
        del self._onward

    def matrix(self) -> Ints:
        """Give in row ``v``, column ``u`` the mark at ``v`` of their edge."""
        adjacent, heads, tails = (
            unpack(masks_of(rows, len(rows))) for rows in (self.adjacent, self.heads, self.tails)
        )
        return np.where(heads, ARROW, np.where(tails, TAIL, adjacent * CIRCLE))

    def _circles(self, node: int) -> int:
        return self.adjacent[node] & ~(self.heads[node] | self.tails[node])

    def _reveal(self, node: int, other: int) -> None:
        """Copy the mark at a node from the graph. Every rule is sound, so need not name it."""
        if self._mag[node] >> other & 1:
            self.heads[node] |= 1 << other
            self._pointed_at[other] |= 1 << node
        else:
            self.tails[node] |= 1 << other
            self._parents[other] |= 1 << node
            self._reveal(other, node)

    def _close(self, decides: Callable[[int, int], object]) -> None:
        changed = True
        while changed:
            changed = False
            for node in range(len(self.heads)):
                for other in members(self._circles(node)):
                    if decides(node, other):
                        self._reveal(node, other)
                        changed = True

    def _decides_any(self, node: int, other: int) -> object:
        """Apply rules 1 to 4 to the circle at ``node``."""
        heads, adjacent = self.heads[node], self.adjacent
        if heads & ~adjacent[other]:
            return True
        if self._parents[node] & self._pointed_at[other] or heads & self.tails[other]:
            return True
        flanks = heads & self._circles(other)
        if any(flanks & ~adjacent[flank] != 1 << flank for flank in members(flanks)):
            return True
        return self._is_discriminated(node, other)

    def _is_discriminated(self, node: int, other: int) -> bool:
        """Look for a path of colliders, all parents of ``other``, from a node apart from it."""
        parents = self._parents[other]
        if not (last := parents & self._pointed_at[node]):
            return False
        spouses = [a & b for a, b in zip(self.heads, self._pointed_at, strict=True)]
        starts = union(self.heads, reach(spouses, last, parents))
        if not starts & ~self.adjacent[other] & ~(1 << other):
            return False
        if self._mag[node] >> other & 1:
            self._reveal(other, node)
        return True

    def _decides_tail(self, node: int, other: int) -> object:
        """Apply rules 8 to 10 to ``node o-> other``."""
        if not self.heads[other] >> node & 1 or self._mag[node] >> other & 1:
            return False
        parents = self._parents[other]
        if self.tails[node] & parents:
            return True
        firsts = 0  # where the paths begin that lead to a parent
        for first in members(self.adjacent[node] & ~self.heads[node] & ~(1 << other)):
            onward = self._onward(node, first)
            if onward >> other & 1 and not self.adjacent[other] >> first & 1:
                return True
            firsts |= bool(onward & parents) << first
        return any(firsts & ~self.adjacent[first] != 1 << first for first in members(firsts))

    def _uncovered_from(self, node: int, first: int) -> int:
        """Give the nodes on uncovered, potentially directed paths that begin with an edge."""
        found, waiting, taken = 1 << first, [(node, first)], [0] * len(self.heads)
        for before, last in waiting:
            steps = self.adjacent[last] & ~(self.heads[last] | self.adjacent[before] | 1 << before)
            waiting += [(last, step) for step in members(steps & ~taken[last])]
            taken[last] |= steps
            found |= steps
        return found
