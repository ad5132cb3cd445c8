"""The ordering-over-adjacency genome: an order and a skeleton, so always acyclic."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from evograph.foundation.arrays import Ints, Masks
from evograph.foundation.errors import EvographError
from evograph.genomes.genome import Genome
from evograph.graphs.orders import mirror, orient, sort_topologically
from evograph.graphs.space import Space
from evograph.numerics.masks import empty_masks, pack, row_sizes, unpack

__all__ = ["Ordering"]


class Ordering(Genome):
    """A DAG as a permutation of the nodes, whose skeleton's edges point from early to late.

    The genes are the permutation, so DEAP's permutation operators apply. An edge that would
    point in a forbidden direction stays in the skeleton but is not expressed.

    Attributes
    ----------
    skeleton
        Each node's neighbours, as symmetric bit masks.

    Examples
    --------
    >>> space = eg.Space.unconstrained("abc", directed=True)
    >>> individual = eg.Ordering.from_graph(eg.Graph(directed=[("a", "b")]), space)
    >>> individual.reverse()
    >>> individual.to_graph().directed
    (('b', 'a'),)
    """

    gene_type = "q"
    skeleton: Masks

    def __new__(cls, genes: Iterable[int], space: Space) -> Self:
        """Make an individual with this order and no edges."""
        self = super().__new__(cls, genes, space)
        self.skeleton = empty_masks(len(space))
        return self

    @property
    def order(self) -> Ints:
        """A writable view of the genes."""
        return np.frombuffer(self, np.int64)

    def masks(self) -> Masks:
        """Decode to each node's parents."""
        return orient(self.order, self.skeleton, self.space.allowed)

    @classmethod
    def from_masks(cls, masks: Masks, space: Space) -> Self:
        """Encode a DAG."""
        individual = cls(range(len(space)), space)
        individual.assign(masks, individual.order)
        return individual

    def assign(self, masks: Masks, preferred: Ints) -> None:
        """Become the given DAG, with an order as near the preferred one as is easy."""
        if not sort_topologically(masks, preferred.copy(), self.order):
            raise EvographError("An ordering cannot hold a graph with a cycle.")
        mirror(masks, self.skeleton)

    def repair(self) -> None:
        """Restore the required edges and the parent limit."""
        space = self.space
        if space.has_required:
            self.skeleton |= space.required
            self._make_room_for_required()
        if space.max_parents < len(space) - 1:
            self._drop_excess_parents()

    def _make_room_for_required(self) -> None:
        space, order = self.space, self.order
        sort_topologically(space.required_arrows, order.copy(), order)
        if row_sizes(orient(order, space.required, space.allowed)).max() > space.max_parents:
            feasible = orient(space.feasible_order, space.required, space.allowed)
            sort_topologically(feasible, order.copy(), order)

    def _drop_excess_parents(self) -> None:
        masks, space = self.masks(), self.space
        excess = row_sizes(masks) - space.max_parents
        if (excess > 0).any():
            parents, order = unpack(masks), self.order
            optional = parents & ~unpack(space.required)
            for node in np.flatnonzero(excess > 0):
                parents[node, order[optional[node, order]][: excess[node]]] = False
            mirror(pack(parents), self.skeleton)

    def fault(self) -> str | None:
        """Say how the individual breaks its genome's rules or its space, or give None."""
        if sorted(self) != list(range(len(self.space))):
            return "is not a permutation of the nodes"
        if self.skeleton.shape != self.space.allowed.shape:
            return "has a skeleton of the wrong shape"
        return super().fault()

    def __copy__(self) -> Self:
        twin = super().__copy__()
        twin.skeleton = self.skeleton.copy()
        return twin

    def __eq__(self, other: Any) -> bool:
        return (
            isinstance(other, Ordering)
            and super().__eq__(other)
            and np.array_equal(self.skeleton, other.skeleton)
        )

    def __ne__(self, other: Any) -> bool:
        return not self == other
