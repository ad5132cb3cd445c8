"""The user's own function of an undirected graph."""

from collections.abc import Callable

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError
from evograph.graphs.graph import Graph
from evograph.graphs.space import Space
from evograph.scores.custom import CustomScore

__all__ = ["own_score"]


class _CustomUndirectedScore(CustomScore):
    def __init__(self, dataset: Dataset, function: Callable[[Graph], float]) -> None:
        super().__init__(dataset, function)
        self._space = Space.unconstrained(dataset.names, directed=False, columns=dataset.columns)

    def measure(self, masks: Masks) -> tuple[float, float, int]:
        """Give a graph's score, and its number of edges for its parameters too."""
        value, _, n_arcs = super().measure(masks)
        return value, n_arcs // 2, n_arcs // 2


def own_score(
    dataset: Dataset, function: Callable[[Graph], float], penalty: float, family: str | None
) -> CustomScore:
    """Wrap the function, and refuse the options that only built-in scores have."""
    if penalty != 1 or family is not None:
        raise EvographError("A score of your own takes no penalty or family. Build them into it.")
    return _CustomUndirectedScore(dataset, function)
