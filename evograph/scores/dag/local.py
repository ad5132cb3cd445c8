"""What a DAG score supplies to compiled code, and the sum over a graph's nodes.

A family's *model* is a named tuple of arrays with a method `local_terms` and, if it can do
better than the loop here, a method `scan_changes`. Kernels are compiled once for each such class.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.numerics import bits
from evograph.numerics.jit.compiled import dispatched, inline, lean_kernel, subroutine
from evograph.numerics.randomness import scramble
from evograph.scores.score import Penalties

__all__ = [
    "Changes",
    "TermCache",
    "local_score",
    "local_terms",
    "member_key",
    "parent_set_key",
    "scan_changes",
    "sum_terms",
]


class Changes(NamedTuple):
    """A parent set and the one-parent changes to it, as the search asks and a model answers."""

    parents: Ints
    """The set in rising order, then spare room."""
    losses: Floats
    """For each parent, what removing it adds to the score, or anything that ranks and signs so."""
    additions: Ints
    """The nodes whose addition lowers the score."""
    gains: Floats
    """For each addition, a positive number that ranks it: larger is better."""
    trial: Ints
    """Room to spell out a changed set."""

    @classmethod
    def allocate(cls, n_nodes: int) -> Changes:
        """Make room for any set over so many nodes."""
        nodes, reals = np.zeros((3, n_nodes + 1), np.int64), np.zeros((2, n_nodes + 1))
        return cls(nodes[0], reals[0], nodes[1], reals[1], nodes[2])


@dispatched
def local_terms(self: Any, node: int, parents: Ints) -> tuple[float, float]:
    """Give a node's fit (infinite if there is none) and free parameters, given rising parents."""
    raise NotImplementedError


@inline
def local_score(model: Any, penalties: Penalties, node: int, parents: Ints) -> float:
    """Give a node's share of the score."""
    fit, n_params = local_terms(model, node, parents)
    return fit + penalties.parameter * n_params + penalties.edge * len(parents)


@dispatched
def scan_changes(
    self: Any, penalties: Penalties, node: int, size: int, candidates: Ints, changes: Changes
) -> tuple[float, int]:
    """Fill in `Changes` for the first ``size`` parents, given the mask of nodes that may be added.

    Returns the set's local score and the number of additions. Where that score is infinite the
    changes are not read.
    """
    parents, trial = changes.parents, changes.trial
    score = local_score(self, penalties, node, parents[:size])
    if not score < np.inf:
        return np.inf, 0
    for dropped in range(size):
        for place in range(size - 1):
            trial[place] = parents[place + (place >= dropped)]
        changes.losses[dropped] = local_score(self, penalties, node, trial[: size - 1]) - score
    found = 0
    for index in range(bits.list_members(candidates, changes.additions)):
        added, place = changes.additions[index], size
        for earlier in range(size):
            trial[earlier] = parents[earlier]
        while place and trial[place - 1] > added:
            trial[place] = trial[place - 1]
            place -= 1
        trial[place] = added
        gain = score - local_score(self, penalties, node, trial[: size + 1])
        if gain > 0:
            changes.additions[found], changes.gains[found] = added, gain
            found += 1
    return score, found


@inline
def member_key(parent: int) -> np.int64:
    """Give the word by which a key changes when this parent joins or leaves the set."""
    return np.int64(scramble(parent))


@subroutine
def parent_set_key(node: int, parents: Ints) -> np.int64:
    """Hash a node with its parents, so that a neighbouring set's key is one XOR away."""
    key = member_key(-1 - node)
    for parent in parents:
        key ^= member_key(parent)
    return key


class TermCache(NamedTuple):
    """The latest `local_terms` by key, so that only nodes whose parents changed are rescored."""

    keys: NDArray[np.int64]
    terms: Floats
    parents: Ints

    @classmethod
    def allocate(cls, n_nodes: int) -> TermCache:
        """Make an empty cache whose size suits so many nodes."""
        slots = 1 << min((1024 * n_nodes).bit_length(), 20)
        return cls(np.zeros(slots, np.int64), np.empty((slots, 2)), np.empty(n_nodes, np.int64))


@lean_kernel
def sum_terms(
    model: Any, cache: TermCache, masks: Masks, terms: Floats, meter: Ints
) -> tuple[float, float, int]:
    """Write each node's fit and parameters into ``terms``; return their sums and the edges."""
    fit, n_params, n_edges = 0.0, 0.0, 0
    for node in range(len(masks)):
        parents = cache.parents[: bits.list_members(masks[node], cache.parents)]
        key = parent_set_key(node, parents)
        slot = key & (len(cache.keys) - 1)
        if cache.keys[slot] != key:
            cache.terms[slot, 0], cache.terms[slot, 1] = local_terms(model, node, parents)
            cache.keys[slot] = key
            meter[0] += 1
        terms[node, 0], terms[node, 1] = cache.terms[slot, 0], cache.terms[slot, 1]
        fit += terms[node, 0]
        n_params += terms[node, 1]
        n_edges += len(parents)
    return fit, n_params, n_edges
