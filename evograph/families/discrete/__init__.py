"""The discrete family: tables of probabilities, and log-linear models."""

from evograph.families.discrete.bdeu import BDeu
from evograph.families.discrete.score import DiscreteScore
from evograph.families.family import Family
lazy from evograph.scores.undirected.score import UndirectedScore

__all__ = ["DISCRETE"]

DISCRETE: Family = Family(
    "discrete",
    takes={"discrete"},
    scores={"dag": lambda _: DiscreteScore, "undirected": lambda _: UndirectedScore},
    priors={"bdeu": BDeu},
)
