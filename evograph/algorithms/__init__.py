"""Search algorithms over DEAP toolboxes, each loaded on first use."""

lazy from evograph.algorithms.algorithm import Algorithm
lazy from evograph.algorithms.annealing import Annealing
lazy from evograph.algorithms.edwards_havranek import EdwardsHavranek
lazy from evograph.algorithms.elitist import Elitist
lazy from evograph.algorithms.exact import Exact
lazy from evograph.algorithms.exhaustive import Exhaustive
lazy from evograph.algorithms.greedy import Greedy
lazy from evograph.algorithms.islands import Islands
lazy from evograph.algorithms.memetic import Memetic
lazy from evograph.algorithms.nsga2 import Nsga2
lazy from evograph.algorithms.peer import Peer
lazy from evograph.algorithms.random_search import RandomSearch
lazy from evograph.algorithms.semga import Semga
lazy from evograph.algorithms.stepwise import Backward, Forward
lazy from evograph.algorithms.tempering import Tempering
lazy from evograph.algorithms.truncation import Truncation

__all__ = [
    "Algorithm",
    "Annealing",
    "Backward",
    "EdwardsHavranek",
    "Elitist",
    "Exact",
    "Exhaustive",
    "Forward",
    "Greedy",
    "Islands",
    "Memetic",
    "Nsga2",
    "Peer",
    "RandomSearch",
    "Semga",
    "Tempering",
    "Truncation",
]
