"""A joint distribution as a list of variables, each given some of the earlier ones."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Bools, Floats
from evograph.foundation.errors import EvographError
from evograph.models.variables import Variable
from evograph.scores.dag.distribution import Column, Distribution

__all__ = ["Mechanism", "causal_order", "in_causal_order", "matters"]


class Mechanism(NamedTuple):
    """A variable's distribution. Its parents are given by their places in the list."""

    variable: Variable
    parents: Sequence[int]
    distribution: Distribution

    def logpdf(self, own: Column, columns: Sequence[Column], rows: Bools | slice) -> Floats:
        """Give the log density in some rows, in which the node and its parents are known."""
        return self.distribution.logpdf(own[rows], [columns[p][rows] for p in self.parents])


def causal_order[T: Hashable](parents: Mapping[T, Iterable[T]]) -> list[T]:
    """List the nodes so that parents come first."""
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle = " -> ".join(map(str, error.args[1]))
        raise EvographError(f"The network has a cycle: {cycle}.") from None


def in_causal_order(
    parts: Iterable[tuple[Variable, Sequence[Hashable], Distribution]],
) -> list[Mechanism]:
    """Order variables whose parents are given by name."""
    named = {part[0].name: part for part in parts}
    order = causal_order({name: parents for name, (_, parents, _) in named.items()})
    place = {name: number for number, name in enumerate(order)}
    return [
        Mechanism(variable, [place[parent] for parent in parents], distribution)
        for variable, parents, distribution in map(named.__getitem__, order)
    ]


def matters(parents: Sequence[Sequence[int]], known: Bools) -> Bools:
    """Mark, by node and row, the known cells and their ancestors. All others integrate to 1."""
    marked = np.array(known)
    for node in reversed(range(len(parents))):
        marked[list(parents[node])] |= marked[node]
    return marked
