"""The algorithms that ``algorithm=`` knows by name."""

from evograph import algorithms
from evograph.algorithms.algorithm import Algorithm
from evograph.foundation.errors import check_choice
from evograph.graphs.kinds import Kind

__all__ = ["algorithm_named"]

# Classes stand here by name, so that a search imports only its own.
_CLASSES = {
    "memetic": "Memetic",
    "elitist": "Elitist",
    "frontier": "Semga",
    "annealing": "Annealing",
    "random": "RandomSearch",
    "greedy": "Greedy",
    "exact": "Exact",
    "forward": "Forward",
    "backward": "Backward",
    "edwards-havranek": "EdwardsHavranek",
    "exhaustive": "Exhaustive",
}


def algorithm_named(choice: str | Algorithm, kind: Kind) -> Algorithm:
    """Give the algorithm of that name with its default settings, or pass a configured one on."""
    if isinstance(choice, Algorithm):
        return choice
    check_choice("algorithm", choice, kind.algorithms)
    algorithm: Algorithm = getattr(algorithms, _CLASSES[choice])()
    return algorithm
