"""A population of Markov chains at several temperatures, in tribes that never meet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from evograph.foundation.arrays import Bools, Floats, Ints, Masks
from evograph.numerics.jit.compiled import lean_kernel
from evograph.numerics.masks import pack, unpack
from evograph.numerics.randomness import Stream, stream_from
from evograph.sampling.crossover import exchange_parts
from evograph.sampling.marks import Counts, count_marks
from evograph.sampling.mutation import Edit, mutate
from evograph.sampling.target import Target, toggle_rises

__all__ = ["Population"]

_SWEEPS, _COLD_SWEEPS = 4, 12  # between crossovers; only the coldest member's work gives draws
_MOST_LIKELY, _LIKELY_RISE = 8, 4.0  # new partners of a node, and the energy that they may add


@lean_kernel
def _evolve(
    model: Any,
    target: Target,
    coldness: Floats,
    tribe: Masks,
    draws: Masks,
    edit: Edit,
    spare: Ints,
    stream: Stream,
) -> None:
    """Mutate and cross a tribe once for each of ``draws``, and copy its coldest member there."""
    for draw in range(len(draws)):
        for member in range(len(tribe)):
            for _ in range(_SWEEPS if member else _COLD_SWEEPS):
                mutate(model, target, coldness[member], tribe[member], edit, stream)
        for member in range(len(tribe) - 2, -1, -1):
            both = slice(member, member + 2)
            exchange_parts(model, target, coldness[both], tribe[both], spare, stream)
        for node in range(tribe.shape[1]):
            for word in range(tribe.shape[2]):
                draws[draw, node, word] = tribe[0, node, word]


@dataclass
class Population:
    """The chains and what they have drawn. It holds only what a checkpoint can."""

    start: Masks
    coldness: Floats
    """The inverse temperature of each member of a tribe, the first of which is 1."""
    members: Masks
    """By tribe and member."""
    known: Masks
    """The arcs that count as directed wherever they occur."""
    lacking: Masks
    """The arcs whose pairs never count as directed."""
    likely: Masks
    counts: Ints
    """Each tribe's `Counts` over all its draws."""
    kept: Masks
    """Every ``stride``-th draw, by draw and tribe."""
    stride: int = 1
    n_draws: int = 0
    """Of each tribe."""
    n_steps: int = 0
    n_fits: int = 0

    @classmethod
    def found(
        cls,
        starts: Sequence[Masks],
        known: Masks,
        lacking: Masks,
        n_tribes: int,
        temperatures: Sequence[float],
    ) -> Self:
        """Start the colder members from the first graph, and the hotter ones from all in turn."""
        start, size, n_members = starts[0], len(known), len(temperatures)
        members = np.tile(start, (n_tribes, n_members, 1, 1))
        for turn, (tribe, member) in enumerate(np.ndindex(n_tribes, n_members // 2), 1):
            members[tribe, -1 - member] = starts[turn % len(starts)]
        counts = np.zeros((n_tribes, 2, size, size), np.int64)
        kept = np.empty((0, n_tribes, *start.shape), np.int64)
        coldness = 1 / np.array(temperatures, np.float64)
        return cls(start, coldness, members, known, lacking, np.zeros_like(start), counts, kept)

    @property
    def steps_a_draw(self) -> int:
        """How many mutations are proposed while each tribe makes one draw."""
        n_tribes, n_members, size, _ = self.members.shape
        return int(n_tribes * size * (_COLD_SWEEPS + _SWEEPS * (n_members - 1)))

    def favour_neighbours(self, model: Any, target: Target, graph: Masks) -> None:
        """Make likely the pairs that a graph joins or marries, and each node's best additions."""
        rises, parents = toggle_rises(model, target, graph), unpack(graph)
        rises[parents | np.eye(len(graph), dtype=np.bool_)] = np.inf
        rank = min(_MOST_LIKELY, len(graph) - 1)
        limits = np.partition(rises, rank, axis=1)[:, [rank]].clip(max=_LIKELY_RISE)
        likely: Bools = parents | (rises < limits)
        if not target.is_mirrored:
            likely |= parents.T.astype(np.float32) @ parents > 0
        likely &= unpack(target.allowed)
        self.likely |= pack(likely | likely.T)

    def evolve(self, model: Any, target: Target, n_draws: int, rng: np.random.Generator) -> Masks:
        """Let each tribe make so many draws, and give them by tribe."""
        n_tribes, _, size, n_words = self.members.shape
        draws = np.empty((n_tribes, n_draws, size, n_words), np.int64)
        target, before = target._replace(likely=self.likely), int(target.n_fits[0])
        scratch = Edit.allocate(n_words), np.empty((3, size), np.int64), stream_from(rng)
        for tribe, own in zip(self.members, draws, strict=True):
            _evolve(model, target, self.coldness, tribe, own, *scratch)
        self.n_steps += n_draws * self.steps_a_draw
        self.n_fits += int(target.n_fits[0]) - before
        return draws

    def record(self, draws: Masks, *, is_mirrored: bool) -> None:
        """Count the marks of new draws, and keep an even selection of all so far."""
        size = len(self.start)
        # Directed along the numbering, an undirected graph is a DAG with the same edges.
        dags = draws & pack(np.tri(size, dtype=np.bool_)) if is_mirrored else draws
        for own, counts in zip(dags, self.counts, strict=True):
            count_marks(own, self.known, Counts(*counts))
        chosen = draws.swapaxes(0, 1)[-self.n_draws % self.stride :: self.stride]
        self.kept, self.n_draws = np.concatenate([self.kept, chosen]), self.n_draws + len(draws[0])
        most = min(max(65_536 // size, 256), 8192)
        while len(self.kept) > math.ceil(most / len(draws)):
            self.kept, self.stride = self.kept[::2], 2 * self.stride

    def shares(self, least: float) -> tuple[Ints, Floats]:
        """List the pairs that the start or at least this share of the draws join.

        Also gives, by tribe and pair, the shares of draws that join it, that compel it to point
        from its first node to its second, and that compel the reverse.
        """
        arcs, compelled = self.counts.swapaxes(0, 1)
        totals, start = arcs.sum(axis=0), unpack(self.start)
        is_listed = (totals + totals.T >= least * self.n_draws * len(arcs)) & (totals > 0) | start
        first, second = np.nonzero(np.triu(is_listed | is_listed.T))
        joined = arcs[:, first, second] + arcs[:, second, first]
        lacking = unpack(self.lacking)
        counted = ~(lacking[first, second] | lacking[second, first])
        counts = [
            joined,
            counted * compelled[:, second, first],
            counted * compelled[:, first, second],
        ]
        return np.column_stack([first, second]), np.stack(counts, axis=2) / max(self.n_draws, 1)
