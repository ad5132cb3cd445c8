"""The edge-state genome of Harwood and Scheines (2002): one gene for each pair of variables."""

from typing import Self

import numpy as np

from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError
from evograph.genomes.edge_states_kernels import BACKWARD, Genes, decode, encode, mend
from evograph.genomes.genome import Genome
from evograph.genomes.ordering import Ordering
from evograph.graphs.orders import sort_topologically
from evograph.graphs.space import Space

__all__ = ["EdgeStates"]


class EdgeStates(Genome):
    """A DAG as the state of each pair of nodes: 0 (absent), 1 (forward) or 2 (backward).

    The pairs come in the order (0, 1), (0, 2), ..., (1, 2), ... of the space's variables, and
    forward is from the lower number to the higher. An operator that may close a cycle, as DEAP's
    own do, needs the decorator `repaired`.

    References
    ----------
    Harwood and Scheines (2002). Genetic algorithm search over causal models. Technical report CMU-
    PHIL-131.

    Examples
    --------
    >>> space = eg.Space.unconstrained("abc", directed=True)
    >>> print(EdgeStates([1, 0, 2], space).to_graph())
    a -> b
    c -> b
    """

    @property
    def states(self) -> Genes:
        """A writable view of the genes."""
        return np.frombuffer(self, np.int8)

    @classmethod
    def empty(cls, space: Space) -> Self:
        """Make an individual without edges."""
        return cls(bytes(len(space) * (len(space) - 1) // 2), space)

    def masks(self) -> Masks:
        """Decode to each node's parents."""
        return decode(np.frombuffer(self, np.int8), len(self.space.names))

    @classmethod
    def from_masks(cls, masks: Masks, space: Space) -> Self:
        """Encode a DAG."""
        if masks.shape != space.allowed.shape:
            raise EvographError(f"These masks do not describe {space}.")
        individual = cls.empty(space)
        encode(masks, individual.states)
        return individual

    def to_ordering(self) -> Ordering:
        """Give the same DAG as an unevaluated individual of the ordering genome.

        Examples
        --------
        >>> individual = EdgeStates([2, 0, 2], eg.Space.unconstrained("abc", directed=True))
        >>> list(individual.to_ordering())
        [2, 1, 0]
        >>> EdgeStates.from_ordering(individual.to_ordering()) == individual
        True
        """
        return Ordering.from_masks(self.masks(), self.space)

    @classmethod
    def from_ordering(cls, ordering: Ordering) -> Self:
        """Undo `to_ordering`."""
        return cls.from_masks(ordering.masks(), ordering.space)

    def repair(self) -> None:
        """Make it a DAG of its space, in one pass over the edges.

        An edge that would close a cycle, is forbidden or is one parent too many is turned round,
        or dropped if that is no better. Required edges are restored.

        Examples
        --------
        >>> cycle = EdgeStates([1, 2, 1], eg.Space.unconstrained("abc", directed=True))
        >>> cycle.fault()
        'has a cycle'
        >>> cycle.repair()
        >>> cycle.to_graph()
        <Graph (dag): 3 nodes, 3 edges>
        """
        space = self.space
        mend(self.states, space.allowed, space.required, space.max_parents, space.feasible_order)

    def fault(self) -> str | None:
        """Say how the individual breaks its genome's rules or its space, or give None."""
        size = len(self.space)
        if len(self) != size * (size - 1) // 2:
            return "has not one gene for each pair of variables"
        if self.states.view(np.uint8).max(initial=0) > BACKWARD:
            return "has a gene other than 0, 1 or 2"
        if not sort_topologically(self.masks(), np.arange(size), np.empty(size, np.int64)):
            return "has a cycle"
        return super().fault()
