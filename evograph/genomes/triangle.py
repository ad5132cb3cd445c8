"""The triangle-vector genome: one bit for each pair of variables."""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError
from evograph.genomes.genome import Genome
from evograph.graphs.kinds.undirected import keeps_decomposability, nearest_in_space
from evograph.graphs.space import Space
from evograph.numerics.bits import add, contains
from evograph.numerics.jit.compiled import kernel

__all__ = ["Triangle"]


@kernel
def _decode(genes: NDArray[np.int8], size: int) -> Masks:
    masks, place = np.zeros((size, (size + 63) // 64), np.int64), 0
    for a in range(size):
        for b in range(a + 1, size):
            if genes[place]:
                add(masks[a], b)
                add(masks[b], a)
            place += 1
    return masks


@kernel
def _encode(masks: Masks, genes: NDArray[np.int8]) -> None:
    place = 0
    for a in range(len(masks)):
        for b in range(a + 1, len(masks)):
            genes[place] = contains(masks[a], b)
            place += 1


def _count_pairs(space: Space) -> int:
    return len(space.names) * (len(space.names) - 1) // 2


class Triangle(Genome):
    """An undirected graph as the upper triangle of its adjacency matrix, row by row.

    This is definition 4.2 of Blauth and Pigeot (2002) without the diagonal. The genes are 0 or 1,
    so DEAP's operators on bit strings apply.

    Attributes
    ----------
    settled
        The masks that ``improve`` last gave this individual or its ancestor, if it ever ran. They
        tell the next descent what has changed.
    is_guess
        Whether the graph was drawn only to be improved, which then need not fit it first.

    References
    ----------
    Blauth and Pigeot (2002). Using genetic algorithms for model selection in graphical models. SFB
    386, paper 278.

    Examples
    --------
    >>> space = eg.Space.unconstrained("abc", directed=False)
    >>> list(Triangle.from_graph(eg.Graph(undirected=[("a", "c")]), space))
    [0, 1, 0]
    """

    settled: Masks | None = None
    is_guess = False

    @property
    def genes(self) -> NDArray[np.int8]:
        """A writable view of the genes."""
        return np.frombuffer(self, np.int8)

    def _checked_genes(self) -> NDArray[np.int8]:
        if len(self) != _count_pairs(self.space):
            raise EvographError(f"The individual {self.fault()}.")
        return self.genes

    def masks(self) -> Masks:
        """Decode to each node's neighbours."""
        return _decode(self._checked_genes(), len(self.space.names))

    @classmethod
    def from_masks(cls, masks: Masks, space: Space) -> Self:
        """Encode an undirected graph."""
        return cls(bytes(_count_pairs(space)), space).assign(masks)

    def assign(self, masks: Masks) -> Self:
        """Become the given graph."""
        if masks.shape != self.space.allowed.shape:
            raise EvographError("The masks are of a graph over other variables.")
        _encode(masks, self._checked_genes())
        return self

    def repair(self, rng: np.random.Generator | None = None) -> None:
        """Restore required edges, and drop those that are forbidden or spoil decomposability."""
        self.assign(nearest_in_space(self.masks(), self.space, rng))

    def fault(self) -> str | None:
        """Say how the individual breaks its genome's rules or its space, or give None."""
        space = self.space
        if len(self) != _count_pairs(space):
            return "does not have one gene for each pair of variables"
        if (self.genes & ~1).any():
            return "has a gene that is neither 0 nor 1"
        if not keeps_decomposability(self.masks(), space):
            return "is not decomposable"
        return super().fault()
