"""The algorithms that ``algorithm=`` knows by name."""

from evograph import algorithms
from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import check_choice

__all__ = ["algorithm_named"]

# Classes stand here by name, so that a search imports only its own.
_FOR_BOTH = {
    "memetic": "Memetic",
    "elitist": "Elitist",
    "frontier": "Semga",
    "annealing": "Annealing",
    "random": "RandomSearch",
    "greedy": "Greedy",
}
_FOR_DAGS = _FOR_BOTH | {"exact": "Exact"}
_FOR_UNDIRECTED = _FOR_BOTH | {
    "forward": "Forward",
    "backward": "Backward",
    "edwards-havranek": "EdwardsHavranek",
    "exhaustive": "Exhaustive",
}


def algorithm_named(choice: str | Algorithm, *, directed: bool) -> Algorithm:
    """Give the algorithm of that name with its default settings, or pass a configured one on."""
    if isinstance(choice, Algorithm):
        return choice
    named = _FOR_DAGS if directed else _FOR_UNDIRECTED
    check_choice("algorithm", choice, named)
    kind: type[Algorithm] = getattr(algorithms, named[choice])
    return kind()
