"""The pseudo-likelihood of undirected graphs, under any local score of DAGs."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Ints, Masks
from evograph.graphs.chordal import Rows, masks_of, members
from evograph.numerics.jit.compiled import lean_kernel
from evograph.scores.cache import Cache
from evograph.scores.dag.local import Changes, scan_changes
from evograph.scores.dag.score import DagScore, terms_of
from evograph.scores.score import Penalties, Score

__all__ = ["PseudoLikelihood"]

_UNFIT = 1e12  # for each neighbour, in place of an infinite score, so that removing one pays


@lean_kernel
def _scan(
    model: Any, penalties: Penalties, node: int, size: int, candidates: Ints, changes: Changes
) -> tuple[float, int]:
    return scan_changes(model, penalties, node, size, candidates, changes)


class PseudoLikelihood(Score):
    """Half the sum, over the nodes, of each one's local score given its neighbours.

    Both ends see an edge, so the half counts its evidence, its parameters and its cost once. No
    joint distribution is fitted, so a graph's width costs nothing.

    Parameters
    ----------
    local
        The score of a node given others, whose family, criterion and penalty this one takes.
    dataset
        The data to report, if ``local`` works on a summary of them.

    References
    ----------
    Besag (1975). Statistical analysis of non-lattice data. The Statistician 24.

    Examples
    --------
    >>> score = PseudoLikelihood(eg.dag_problem(eg.example(), score="bic").score)
    >>> space = eg.undirected_problem(eg.example(), score="bic").space
    >>> eg.Memetic().run(eg.toolbox_for(eg.Problem(score, space))).graph.kind
    'undirected'
    """

    def __init__(self, local: DagScore, dataset: Dataset | None = None) -> None:
        dataset = local.dataset if dataset is None else dataset
        super().__init__(dataset, local.family, local.name, local.penalty)
        self.local, self.choice, self.parameter_cost = local, local.choice, local.parameter_cost
        self._terms: Cache[tuple[float, float]] = Cache()
        self._proposals: Cache[list[int]] = Cache()
        self._prices = self.penalties

    def repriced(self, *, penalty: float | None = None, edge_cost: float | None = None) -> Self:
        """Give the same score at other penalties, sharing the fits made so far."""
        other = super().repriced(penalty=penalty, edge_cost=edge_cost)
        other._proposals, other._prices = Cache(), other.penalties
        return other

    def measure(self, masks: Masks) -> tuple[float, float, int]:
        """Give a graph's fit (infinite if it has none), free parameters and number of edges."""
        fit, n_params, n_arcs = self.local.measure(masks)
        return fit / 2, n_params / 2, n_arcs // 2

    def node_terms(self, node: int, neighbours: int) -> tuple[float, float]:
        """Give a node's fit and free parameters. Its neighbours are the bits of an integer."""
        if (terms := self._terms.get((node, neighbours))) is None:
            terms = terms_of(self.local.model, node, np.array(members(neighbours), np.int64))
            self._terms.keep((node, neighbours), terms, neighbours.bit_length() // 8)
        return terms

    def node_score(self, node: int, neighbours: int) -> float:
        """Give a node's share of the score, or a huge number where it has no fit."""
        (fit, n_params), degree = self.node_terms(node, neighbours), neighbours.bit_count()
        if not fit < np.inf:
            return _UNFIT * (degree + 1)
        return (fit + self._prices.parameter * n_params + self._prices.edge * degree) / 2

    def flip_gain(self, rows: Rows, a: int, b: int) -> float:
        """Give the fall in the score from adding an edge, or from removing it if it is there."""
        at_a = self.node_score(a, rows[a]) - self.node_score(a, rows[a] ^ 1 << b)
        return at_a + (self.node_score(b, rows[b]) - self.node_score(b, rows[b] ^ 1 << a))

    def proposals(self, node: int, neighbours: int, share: float = 1.0) -> Sequence[int]:
        """List the flips that would lower the node's own share: removals, then the best additions.

        No flip pays unless one of its ends proposes it. At a smaller ``share`` of the penalties,
        the additions include the near misses.
        """
        if (known := self._proposals.get((node, neighbours, share))) is None:
            changes, present, size = self._changes, members(neighbours), len(self.dataset.names)
            changes.parents[: len(present)] = present
            others = masks_of([(1 << size) - 1 ^ neighbours ^ 1 << node], size)[0]
            prices = Penalties(share * self._prices.parameter, share * self._prices.edge)
            score, found = _scan(self.local.model, prices, node, len(present), others, changes)
            known = list(present)
            if score < np.inf:
                losses = changes.losses[: len(present)].tolist()
                known = [other for other, loss in zip(present, losses, strict=True) if loss < 0]
                # Single precision keeps rounding errors out of ties.
                order = (-changes.gains[:found]).astype(np.float32).argsort(kind="stable")
                known += changes.additions[order].tolist()
            self._proposals.keep((node, neighbours, share), known, size // 8 + 40 * len(known))
        return known

    @cached_property
    def _changes(self) -> Changes:
        return Changes.allocate(len(self.dataset.names))

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "_changes"}
