"""The Python face of a DAG score that adds up over the nodes."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.numerics.jit.compiled import lean_kernel
from evograph.numerics.masks import row_sizes
from evograph.scores.dag.estimates import Estimate, node_estimates
from evograph.scores.dag.local import TermCache, local_terms, sum_terms
from evograph.scores.score import Score

__all__ = ["DagScore", "terms_of"]


@lean_kernel
def terms_of(model: Any, node: int, parents: Ints) -> tuple[float, float]:
    """Give a node's fit and free parameters under a model, from Python."""
    return local_terms(model, node, parents)


class DagScore(Score):
    """A score that is a sum of local scores, one for each node given its parents."""

    pilot_dag: Masks | None = None
    """The DAG by which the edge cost was set, if any. A search can start from it."""

    @abstractmethod
    def build_model(self) -> Any:
        """Make the named tuple that kernels read, as `evograph.scores.dag.local` describes."""

    @cached_property
    def model(self) -> Any:
        """The named tuple that kernels read. It holds scratch space, so serves one thread."""
        return self.build_model()

    @property
    def own_model(self) -> Any:
        """The family's own named tuple, where `model` only links to it."""
        return self.model

    @cached_property
    def _scratch(self) -> tuple[TermCache, Floats]:
        size = len(self.dataset.names)
        return TermCache.allocate(size), np.empty((size, 2))

    def __getstate__(self) -> dict[str, Any]:
        kind = type(self)
        return {
            key: value
            for key, value in vars(self).items()
            if not isinstance(getattr(kind, key, None), cached_property)
        }

    def __copy__(self) -> Self:
        _ = self.model, self._scratch  # or else each copy would build its own
        return super().__copy__()

    def measure(self, masks: Masks) -> tuple[float, float, int]:
        """Give a DAG's fit, free parameters and number of edges."""
        cache, terms = self._scratch
        return sum_terms(self.model, cache, masks, terms)

    def local_scores(self, masks: Masks) -> Floats:
        """Give each node's share of the DAG's score."""
        self.measure(masks)
        terms, penalties = self._scratch[1], self.penalties
        n_parents = row_sizes(masks)
        scores: Floats = (
            terms[:, 0] + penalties.parameter * terms[:, 1] + penalties.edge * n_parents
        )
        return scores

    def estimates(self, node: int, parents: Sequence[int]) -> Iterator[Estimate]:
        """Yield a node's maximum-likelihood parameters."""
        return node_estimates(self.dataset, node, parents)

    @property
    def reach(self) -> float:
        """How far above its start the score may rise before a sliding node turns back."""
        return np.inf

    def least_fit(self, node: int) -> float:
        """Bound from below the node's fit under any parents, for exact search to prune by."""
        return -np.inf

    def promising_order(self, rng: np.random.Generator) -> Ints:
        """Draw an order that suits the data, or any order where the family knows no better."""
        return rng.permutation(len(self.dataset.names))
