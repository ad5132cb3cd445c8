"""The edge-mark genome: one gene for each pair of variables, which holds its two arrowheads."""

from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evograph.foundation.arrays import Bools, Masks
from evograph.foundation.errors import EvographError
from evograph.genomes.genome import Genome
from evograph.graphs.ancestral import closure, split, union
from evograph.graphs.chordal import rows_of
from evograph.graphs.pair_states import BACKWARD, BIDIRECTED, FORWARD, mended
from evograph.graphs.space import Space
from evograph.numerics.masks import pack, unpack

__all__ = ["EdgeMarks"]


@lru_cache(maxsize=4)
def _upper(size: int) -> Bools:
    return ~np.tri(size, dtype=np.bool_)


class EdgeMarks(Genome):
    """An ancestral graph, in which each pair is 0 (absent), 1 (->), 2 (<-) or 3 (<->).

    The pairs come in the order of `EdgeStates`. No node may be an ancestor of itself, or of a node
    that ``<->`` joins to it. An operator that may break this needs the decorator `repaired`.

    Attributes
    ----------
    settled
        The masks that ``improve`` last gave this individual or its ancestor, if it ever ran.

    Examples
    --------
    >>> from evograph.graphs.kinds import PAG
    >>> print(EdgeMarks([1, 0, 3], eg.Space.unconstrained("abc", kind=PAG)).to_graph())
    a -> b
    b <-> c
    """

    settled: Masks | None = None

    @property
    def genes(self) -> NDArray[np.int8]:
        """A writable view of the genes."""
        return np.frombuffer(self, np.int8)

    def masks(self) -> Masks:
        """Decode to each node's parents, and the nodes that ``<->`` joins to it."""
        upper = _upper(len(self.space))
        heads = np.zeros_like(upper)
        heads.T[upper], heads[upper] = self.genes & FORWARD, self.genes & BACKWARD
        return pack(heads)

    @classmethod
    def from_masks(cls, masks: Masks, space: Space) -> Self:
        """Encode a graph."""
        if masks.shape != space.allowed.shape:
            raise EvographError(f"These masks do not describe {space}.")
        return cls(bytes(len(space) * (len(space) - 1) // 2), space).assign(masks)

    def assign(self, masks: Masks) -> Self:
        """Become the given graph."""
        heads = unpack(masks)
        self.genes[:] = (FORWARD * heads.T + BACKWARD * heads)[_upper(len(heads))]
        return self

    def repair(self) -> None:
        """Make it an ancestral graph of its space. An edge changes its kind before it is dropped.

        Examples
        --------
        >>> space = eg.pag_problem(eg.example().iloc[:, :3]).space
        >>> individual = EdgeMarks([1, 3, 1], space)
        >>> individual.fault()
        'has a bidirected edge between a node and its ancestor'
        >>> individual.repair()
        >>> list(individual)
        [1, 1, 1]
        """
        if self.fault():
            space = self.space
            self.assign(mended(self.masks(), space, space.kind.sparsest(space)))

    def fault(self) -> str | None:
        """Say how the individual breaks its genome's rules or its space, or give None."""
        size = len(self.space)
        if len(self) != size * (size - 1) // 2:
            return "has not one gene for each pair of variables"
        if (self.genes & ~BIDIRECTED).any():
            return "has a gene other than 0, 1, 2 or 3"
        parents, spouses = split(rows_of(self.masks()))
        ancestors = closure(parents)
        if any(union(ancestors, row) >> node & 1 for node, row in enumerate(parents)):
            return "has a cycle"
        if any(above & row for above, row in zip(ancestors, spouses, strict=True)):
            return "has a bidirected edge between a node and its ancestor"
        return super().fault()
