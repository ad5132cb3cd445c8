"""Samples of DAGs with explicit hidden nodes, and the marks of their PAGs.

A hidden node costs a parameter for each child, where bidirected edges cost one for each pair of
children, and it can pass on its own parents. So these DAGs explain with a few strong edges what a
MAG needs many weak ones for.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.graphs.ancestral import maximal, projected, split
from evograph.graphs.chordal import masks_of, members, rows_of
from evograph.graphs.orientation import marks_in
from evograph.graphs.space import Space
from evograph.numerics.masks import symmetrised, unpack
from evograph.numerics.randomness import stream_from
from evograph.scores.ancestral.score import AncestralScore
from evograph.search.pag.chain import Rules, sweep
from evograph.search.pag.equations import Equations

__all__ = ["HiddenCauses"]

# The prior: a hidden node for every few observed ones, with so many children and parents.
_OBSERVED_A_HIDDEN, _CHILDREN, _PARENTS = 4, 1.7, 1.0
_SPARSER = 0.6  # in log odds; the DAG that priced an edge has edges that hidden nodes explain
_LOOSE = 3.0  # times the root of the rows: so few that weak edges and hidden nodes come and go
_CHAINS, _DRAWS_A_CHAIN = 12, 16
_SWEEPS_A_NODE, _MOST_SWEEPS, _MOST_VISITS = 18, 500, 50_000  # in each chain
_TICKETS_A_NODE, _SPARE_PARENTS = 8, 12
_SWEEPS_AT_ONCE = 50  # between which Ctrl-C is heard


class HiddenCauses:
    """The chains of one score and space."""

    def __init__(self, score: AncestralScore, space: Space) -> None:
        self._score, self._space, size = score, space, len(space)
        self._size, self._total = size, size + size // _OBSERVED_A_HIDDEN + 2
        self._n = float(score.dataset.n)
        self._allowed = unpack(space.allowed)
        # The chain integrates over a slope, for which BIC charges log n.
        price = sum(score.penalties)
        rise = np.zeros((size, size)) if score.surcharges is None else score.surcharges * price / 2
        rise += (price - price / score.penalty) / 2 if score.penalty else 0
        plain = max(score.parameter_cost + score.edge_cost - math.log(self._n), 0) / 2 + _SPARSER
        self._costs = costs = np.full((self._total, self._total), np.inf)
        costs[:size, :size] = np.where(self._allowed, (plain + rise).clip(0), np.inf)
        by_node = np.median(rise, axis=1).clip(0)
        costs[:size, size:] = (math.log(max(size, 6) / _CHILDREN) + by_node)[:, None]
        costs[size:, :size] = math.log(max(size, 6) / _PARENTS) + by_node

    def propose(self, masks: Masks, sweeps: int, rng: np.random.Generator) -> Masks:
        """Give the MAG that a short chain reaches from a graph."""
        return masks_of(next(self._chain(masks, sweeps, 1, rng)), self._size)

    def sample(
        self, starts: Sequence[Masks], rng: np.random.Generator
    ) -> tuple[Masks, Floats, Floats]:
        """Run independent chains from these graphs in turn.

        Returns
        -------
        masks, shares, errors
            The MAGs drawn. By pair, how often their PAGs have each pair of marks, and the greatest
            standard error of those shares.
        """
        size, draws = self._size, []
        (shares, squares), (rows, columns) = (
            np.zeros((2, size, size, 4, 4)),
            np.indices((size, size)),
        )
        sweeps = round(
            min(_SWEEPS_A_NODE * max(size, 10), _MOST_SWEEPS, _MOST_VISITS / max(size, 1))
        )
        for chain in range(_CHAINS):
            mags = list(self._chain(starts[chain % len(starts)], sweeps, _DRAWS_A_CHAIN, rng))
            own = np.zeros_like(shares)
            for mag, count in Counter(map(tuple, mags)).items():
                marks = marks_in(mag, self._space)
                own[rows, columns, marks, marks.T] += count / len(mags)
            shares += own / _CHAINS
            squares += own**2 / _CHAINS
            draws += [masks_of(mag, size) for mag in mags]
        variances = (squares - shares**2).max(axis=(2, 3)).clip(0) / (_CHAINS - 1)
        return np.array(draws), shares, np.sqrt(variances)

    def _chain(
        self, start: Masks, sweeps: int, n_draws: int, rng: np.random.Generator
    ) -> Iterator[list[int]]:
        """Yield MAGs, after letting the data count as ever more rows for half of the sweeps."""
        model, rules = self._equations(start, rng), self._rules(start)
        rising = np.geomspace(min(_LOOSE * math.sqrt(self._n), self._n), self._n, sweeps // 2 + 1)
        for first in range(0, len(rising), _SWEEPS_AT_ONCE):
            sweep(model, rules, rising[first : first + _SWEEPS_AT_ONCE], first == 0)
        for _ in range(n_draws):
            sweep(model, rules, np.full(max(sweeps // (2 * n_draws), 1), self._n), False)
            lists = zip(model.parents[: self._total].tolist(), model.sizes.tolist(), strict=False)
            parents = [sum(1 << parent for parent in row[:count]) for row, count in lists]
            yield maximal(*projected(parents, [0] * self._total, self._size))

    def _equations(self, start: Masks, rng: np.random.Generator) -> Equations:
        """Put a hidden node in the place of each bidirected edge, as far as they go round."""
        size, total, space = self._size, self._total, self._space
        parents, spouses = split(rows_of(start))
        pairs = [(a, b) for a, row in enumerate(spouses) for b in members(row >> a << a)]
        pairs = [pairs[place] for place in rng.permutation(len(pairs))]
        pairs.sort(key=lambda pair: not space.required[pair[0], pair[1] >> 6] >> (pair[1] & 63) & 1)
        for hidden, (a, b) in zip(range(size, total), pairs, strict=False):
            parents[a] |= 1 << hidden
            parents[b] |= 1 << hidden
        width = max(map(int.bit_count, parents), default=0) + _SPARE_PARENTS
        lists, sizes = np.zeros((total + 2, width), np.int64), np.zeros(total + 2, np.int64)
        for node, row in enumerate(parents):
            sizes[node] = row.bit_count()
            lists[node, : sizes[node]] = members(row)
        moments = np.zeros((total, total))
        moments[:size, :size] = self._score.dataset.correlation
        return Equations(
            *(
                size,
                lists,
                sizes,
                np.where(lists >= size, 0.3, 0.0),
                np.ones(total + 2),
                self._costs,
                moments,
            ),
            spread=np.zeros((total, total)),
            factor=np.empty((width + 1, width + 1)),
            spare=np.zeros((2, total)),
            stream=stream_from(rng),
        )

    def _rules(self, start: Masks) -> Rules:
        size, total, space = self._size, self._total, self._space
        tickets = self._tickets(start)
        counts = np.array([np.bincount(row, minlength=total) for row in tickets])
        required, arrows = unpack(space.required), unpack(space.required_arrows)
        pairs = np.argwhere(np.triu(required))
        is_arrow = (arrows | arrows.T)[pairs[:, 0], pairs[:, 1]]
        is_free = self._allowed.sum() == size * (size - 1) and space.max_parents >= size - 1
        return Rules(
            allowed=self._allowed[: 0 if is_free and not len(pairs) else size].copy(),
            required=np.ascontiguousarray(np.column_stack([pairs, is_arrow])),
            max_parents=space.max_parents,
            tickets=tickets,
            log_chances=np.log(counts.clip(1e-9) / tickets.shape[1]),
            found=np.zeros(total + 1, np.int64),
            is_found=np.zeros(total, np.bool_),
        )

    def _tickets(self, start: Masks) -> Ints:
        """Propose any parent, but mostly a hidden one or one within two steps at the start."""
        size, total = self._size, self._total
        steps = unpack(symmetrised(start)) + np.eye(size)
        near = steps @ steps > 0
        weights = np.zeros((total, total))
        weights[:, :size], weights[:size, size:] = 0.25 / size, 0.3 / (total - size)
        weights[:size, :size] += 0.45 * near / near.sum(axis=1, keepdims=True)
        ends = weights.cumsum(axis=1) / weights.sum(axis=1, keepdims=True)
        points = (np.arange(_TICKETS_A_NODE * total) + 0.5) / (_TICKETS_A_NODE * total)
        return np.array([np.searchsorted(row, points) for row in ends])
