"""The Python face of a DAG score that adds up over the nodes."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.numerics.jit.compiled import lean_kernel
from evograph.numerics.masks import row_sizes
from evograph.scores.dag.distribution import Distribution
from evograph.scores.dag.linked import LinkedModel
from evograph.scores.dag.local import TermCache, local_terms, sum_terms
from evograph.scores.score import Score

__all__ = ["DagScore", "terms_of"]


@lean_kernel
def terms_of(model: Any, node: int, parents: Ints) -> tuple[float, float]:
    """Give a node's fit and free parameters under a model, from Python."""
    return local_terms(model, node, parents)


class DagScore(Score):
    """A score that is a sum of local scores, one for each node given its parents.

    A subclass fits any node on all of its ``dataset``. Where the data leave rows out for a node,
    `of_node` puts a copy of the score on the rest, at the same penalties.
    """

    pilot_dag: Masks | None = None
    """The DAG by which the edge cost was set, if any. A search can start from it."""
    inlined = False
    """Whether the model is so fast that it pays to compile the search anew around it."""

    def __init__(self, dataset: Dataset, family: str, name: str, penalty: float) -> None:
        super().__init__(dataset, family, name, penalty)
        self.equivalent = self.equivalent and not dataset.excluded

    @abstractmethod
    def build_model(self) -> Any:
        """Make the family's own named tuple, as `evograph.scores.dag.local` describes."""

    @cached_property
    def own_model(self) -> Any:
        """The family's own named tuple. Fitting nodes through it compiles no scan."""
        return self.build_model()

    @cached_property
    def model(self) -> Any:
        """The named tuple that kernels read. It holds scratch space, so serves one thread."""
        if self.inlined and not self.dataset.excluded:
            return self.own_model
        return LinkedModel.to([self.of_node(n).own_model for n in range(len(self.dataset.names))])

    def of_node(self, node: int) -> Self:
        """Give this score on the rows that count for a node. Nodes with the same rows share it."""
        if node not in self.dataset.excluded:
            return self
        if (key := self.dataset.excluded[node].tobytes()) not in self._subsets:
            other = self._subsets[key] = object.__new__(type(self))
            vars(other).update(self.__getstate__(), dataset=self.dataset.rows_for(node))
        return self._subsets[key]

    @cached_property
    def _subsets(self) -> dict[bytes, Self]:
        return {}

    @property
    def fewest_rows(self) -> int:
        """The least number of observations that count for a node."""
        return min(self.of_node(node).dataset.n for node in range(len(self.dataset.names)))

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
        return sum_terms(self.model, cache, masks, terms, self.meter)

    def local_scores(self, masks: Masks) -> Floats:
        """Give each node's share of the DAG's score."""
        self.measure(masks)
        (fits, n_params), (parameter, edge) = self._scratch[1].T, self.penalties
        return np.asarray(fits + parameter * n_params + edge * row_sizes(masks))

    def distribution(self, node: int, parents: Sequence[int]) -> Distribution:
        """Fit a node by maximum likelihood. Ask this of the score that `of_node` gives."""
        raise NotImplementedError(f"The family {self.family!r} has no fitted distributions.")

    @cached_property
    def sketch(self) -> Self | None:
        """The same score on a sample of the rows, if all are slow to scan."""
        return None

    @property
    def fit_cost(self) -> float:
        """About how many Gaussian fits take as long as one of its own, to budget sampling by."""
        return 2 + len(self.dataset.weights) / 200

    @property
    def reach(self) -> float:
        """How far above its start the score may rise before a sliding node turns back."""
        return np.inf

    def least_fit(self, node: int) -> float:
        """Bound from below the node's fit under any parents, for exact search to prune by."""
        return -np.inf

    def saturated_fit(self, node: int) -> float:
        """Give the node's fit with all other variables as parents."""
        return terms_of(self.model, node, np.delete(np.arange(len(self.dataset.names)), node))[0]

    def promising_order(self, rng: np.random.Generator) -> Ints:
        """Draw an order that suits the data, or any order where the family knows no better."""
        return rng.permutation(len(self.dataset.names))
