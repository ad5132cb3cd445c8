"""The set of graphs that a search may visit."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evograph.foundation.arrays import Ints, Masks
from evograph.foundation.errors import EvographError, quote
from evograph.graphs.graph import Edge, Graph, GraphLike, as_graph
from evograph.graphs.kinds import DAG, UNDIRECTED, Kind
from evograph.graphs.kinds.forms import EDGE_KINDS, FORMS
from evograph.numerics.masks import (
    arcs_of,
    empty_masks,
    masks_from_arcs,
    pack,
    symmetrised,
    unpack,
)

__all__ = ["Space"]


@dataclass(frozen=True, eq=False, repr=False)
class Space:
    """Numbered variables and the constraints on their graph. Genomes share one, never copied.

    Attributes
    ----------
    names
        The variables of the search: node ``i`` of every genome and mask is ``names[i]``.
    columns
        The nodes of a decoded graph: those variables and any set aside, in the table's order.
    kind
        The kind of graph, which knows its encoding, legal moves and defaults.
    allowed
        Row ``v`` holds the nodes that may be parents, or neighbours, of ``v``.
    required
        The pairs that must be adjacent, in both rows. A required arrow is a required pair whose
        other direction is not allowed.
    max_parents
        The most parents that a node of a DAG may have.
    decomposable
        Whether an undirected graph must be decomposable.
    n_discrete
        How many of the variables, counted from the first, are discrete.

    Examples
    --------
    >>> space = eg.Space.unconstrained("abc", directed=True)
    >>> space.encode(eg.Graph(directed=[("a", "c"), ("b", "c")])).tolist()
    [[0], [0], [3]]
    """

    names: tuple[Hashable, ...]
    columns: tuple[Hashable, ...]
    kind: Kind
    allowed: Masks
    required: Masks
    max_parents: int
    decomposable: bool = False
    n_discrete: int = 0

    @classmethod
    def unconstrained(
        cls,
        names: Sequence[Hashable],
        *,
        directed: bool = True,
        kind: Kind | None = None,
        columns: Sequence[Hashable] | None = None,
        n_discrete: int = 0,
    ) -> Space:
        """Give the space of all DAGs, all undirected graphs, or all of a ``kind``, over the names.

        Examples
        --------
        >>> Space.unconstrained("abc", directed=True)
        <Space: DAGs over 3 variables>
        """
        size = len(names)
        return cls(
            names=tuple(names),
            columns=tuple(names if columns is None else columns),
            kind=kind or (DAG if directed else UNDIRECTED),
            allowed=pack(~np.eye(size, dtype=np.bool_)),
            required=empty_masks(size),
            max_parents=max(size - 1, 0),
            n_discrete=n_discrete,
        )

    def __len__(self) -> int:
        return len(self.names)

    def __str__(self) -> str:
        return f"{self.kind.plural} over {len(self)} variables"

    def __repr__(self) -> str:
        return f"<Space: {self}>"

    @property
    def directed(self) -> bool:
        """Whether the graphs' edges can have a direction."""
        return FORMS[self.kind.name].has_arrows

    @cached_property
    def index(self) -> dict[Hashable, int]:
        """The number of each variable, by name."""
        return {name: node for node, name in enumerate(self.names)}

    @cached_property
    def has_required(self) -> bool:
        """Whether any pair must be adjacent."""
        return bool(self.required.any())

    @cached_property
    def required_arrows(self) -> Masks:
        """The required edges that may point one way only, as each node's parents."""
        return self.required & ~pack(unpack(self.allowed).T)

    @cached_property
    def open_pairs(self) -> Ints:
        """The pairs, lower node first, that may be adjacent but need not be."""
        allowed = unpack(self.allowed & ~self.required)
        return np.argwhere(np.triu(allowed | allowed.T))

    @cached_property
    def feasible_order(self) -> Ints:
        """An order of the nodes along which every required edge can point.

        Taking off a node that can be last never harms the rest, so this fails only if no order
        exists.
        """
        pending = self.required.any(axis=1)
        order = np.flatnonzero(~pending).tolist()
        if pending.any():
            required, allowed = unpack(self.required), unpack(self.allowed)
        while pending.any():
            parents = required & pending
            last = pending & ~(parents & ~allowed).any(axis=1)
            last &= parents.sum(axis=1) <= self.max_parents
            if not last.any():
                stuck = quote(self.names[node] for node in np.flatnonzero(pending))
                raise EvographError(
                    f"The required edges among {stuck}"
                    " cannot all hold: they force a cycle, a forbidden edge or too many parents."
                )
            order += np.flatnonzero(last).tolist()
            pending &= ~last
        return np.array(order[::-1], np.int64)

    def confined(self, edges: Masks) -> Space:
        """Keep only the adjacencies of ``edges``, in either direction, and the required ones."""
        return replace(self, allowed=self.allowed & (symmetrised(edges) | self.required))

    def violation(self, masks: Masks) -> str | None:
        """Name an edge or parent limit that the graph breaks, or give None."""
        arrow = EDGE_KINDS[self.kind.edge_kind].symbol
        if (forbidden := self.kind.forbidden(masks, self)).any():
            return "has the forbidden edge {0} {2} {1}".format(*self._named(forbidden)[0], arrow)
        if self.has_required and (missing := self.required & ~symmetrised(masks)).any():
            return "lacks the required edge between {} and {}".format(*self._named(missing)[0])
        if self.max_parents < len(self) - 1:
            sizes = self.kind.count_parents(masks)
            if sizes.max() > self.max_parents:
                return f"gives {self.names[sizes.argmax()]} more than {self.max_parents} parents"
        return None

    def decode(self, masks: Masks) -> Graph:
        """Give the named graph that the masks describe."""
        return self.kind.graph(self.columns, self._named(masks))

    def encode(self, graph: GraphLike) -> Masks:
        """Undo `decode`. Variables that the graph leaves out are unconnected."""
        graph = as_graph(graph)
        graph.check_nodes(self.columns)
        form = FORMS[self.kind.name]
        if any(kind not in form.edge_kinds for _, _, kind in graph.edge_list()):
            raise EvographError(
                f"Expected {form.indefinite}, but the graph's kind is {graph.kind!r}."
            )
        if aside := {node for edge in graph.pairs for node in edge} - self.index.keys():
            raise EvographError(f"No edge can touch a column that is set aside: {quote(aside)}.")
        arcs = [(self.index[a], self.index[b]) for a, b in self.kind.arcs_in(graph)]
        return masks_from_arcs(len(self), np.array(arcs, np.int64))

    def allows(self, source: Hashable, target: Hashable) -> bool:
        """Tell whether an edge may run from the one named variable to the other."""
        parent = self.index[source]
        return bool(self.allowed[self.index[target], parent >> 6] >> (parent & 63) & 1)

    def _named(self, masks: Masks) -> list[Edge]:
        return [(self.names[a], self.names[b]) for a, b in arcs_of(masks).tolist()]
