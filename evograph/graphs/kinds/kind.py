"""What every kind of graph answers, so that no other part has to ask which kind it has."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import ClassVar

from evograph.foundation.arrays import Bools, Ints, Masks
from evograph.graphs.graph import Edge, Graph, GraphLike
from evograph.numerics.masks import row_sizes, toggled
lazy from evograph.graphs.knowledge import Knowledge
lazy from evograph.graphs.space import Space

__all__ = ["Kind"]


@dataclass(frozen=True)
class Kind(ABC):
    """A kind of graph to search: its encoding, legal moves, equivalence classes and defaults."""

    name: ClassVar[str]
    """The ``kind`` of the graph that is shown. It names ``learn_*`` and a folder of ``search``."""
    plural: ClassVar[str]
    edge_kind: ClassVar[str]
    """The kind of edge that a bit of the masks stands for."""
    bits_an_edge: ClassVar[int]
    has_dag: ClassVar[bool] = False
    has_hidden: ClassVar[bool] = False
    """Whether its graphs allow for hidden common causes."""
    genomes: ClassVar[tuple[str, ...]]
    """The first is the default with local improvement, and the last without."""
    algorithms: ClassVar[tuple[str, ...]] = (
        "memetic", "elitist", "frontier", "annealing", "random", "greedy",
    )  # fmt: skip

    @abstractmethod
    def default_limits(self, size: int) -> dict[str, int]:
        """Give the `Stop` options of a memetic search over so many variables."""

    # The encoding.

    @abstractmethod
    def graph(self, nodes: Iterable[Hashable], arcs: Iterable[Edge]) -> Graph:
        """Make the graph whose masks hold these named (parent, child) pairs."""

    @abstractmethod
    def arcs[Node](self, edges: Iterable[tuple[Node, Node]]) -> list[tuple[Node, Node]]:
        """List the (parent, child) pairs that stand for these edges in the masks."""

    def arcs_in(self, graph: Graph) -> list[Edge]:
        """Undo `graph`."""
        return self.arcs(graph.pairs)

    def count_edges(self, arcs: Ints) -> int:
        """Count the edges that these (parent, child) pairs stand for."""
        return len(arcs) // self.bits_an_edge

    def count_parents(self, masks: Masks) -> Ints:
        """Count what the limit on parents counts at each node."""
        return row_sizes(masks)

    # The legal graphs, and the moves between them.

    def forbidden(self, masks: Masks, space: Space) -> Masks:
        """Give the bits of a graph that the space does not allow."""
        return masks & ~space.allowed

    @abstractmethod
    def sparsest(self, space: Space) -> Masks:
        """Give a graph with no more edges than the space requires."""

    @abstractmethod
    def check_knowledge(self, knowledge: Knowledge, space: Space) -> None:
        """Refuse knowledge that this kind cannot keep, given the space that it leaves."""

    @abstractmethod
    def moves(self, masks: Masks, space: Space) -> Bools:
        """Tell in row ``v``, column ``u`` whether the move at ``u -> v`` stays in the space."""

    def moved(self, masks: Masks, node: int, other: int) -> Masks:
        """Give the graph after the move in row ``node``, column ``other``."""
        return toggled(masks, self.arcs([(other, node)]))

    @abstractmethod
    def moves_affected(self, before: Masks, after: Masks) -> Bools:
        """Tell which moves involve a node whose row of the masks has changed."""

    # Equivalence. Unless a kind says otherwise, each graph is a class of its own.

    def pattern(self, graph: Graph, space: Space) -> Graph:
        """Give the graph that stands for all in the space that are equivalent to this one."""
        return graph

    def class_key(self, masks: Masks) -> Hashable:
        """Give what just the equivalent graphs share."""
        return masks.tobytes()

    def member(self, pattern: GraphLike) -> GraphLike:
        """Give one graph of a class."""
        return pattern
