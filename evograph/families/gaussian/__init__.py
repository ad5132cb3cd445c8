"""The Gaussian family: linear regressions with normal noise, from correlations alone."""

from evograph.families.family import Family
from evograph.families.gaussian.bge import BGe
from evograph.families.gaussian.score import GaussianScore
lazy from evograph.scores.ancestral.score import AncestralScore
lazy from evograph.scores.undirected.score import UndirectedScore

__all__ = ["GAUSSIAN"]

GAUSSIAN: Family = Family(
    "gaussian",
    takes={"continuous", "covariance"},
    scores={
        "dag": lambda _: GaussianScore,
        "undirected": lambda _: UndirectedScore,
        "pag": lambda _: lambda *options: AncestralScore(GaussianScore(*options)),
    },
    priors={"bge": BGe},
)
