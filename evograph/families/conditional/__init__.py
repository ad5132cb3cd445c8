"""The conditional Gaussian families: a normal distribution in each cell of the discrete variables.

References
----------
Lauritzen and Wermuth (1989). Graphical models for associations between variables, some of which
are qualitative and some quantitative. The Annals of Statistics 17.
"""

from evograph.data.dataset import Dataset
from evograph.families.discrete.score import DiscreteScore
from evograph.families.family import Family
from evograph.families.gaussian.score import GaussianScore
from evograph.scores.score import Score
lazy from evograph.families.conditional.score import ConditionalScore
lazy from evograph.scores.undirected.score import HeterogeneousScore, HomogeneousScore

__all__ = ["CONDITIONAL_GAUSSIAN", "HETEROGENEOUS", "HOMOGENEOUS"]


def _dag_score(dataset: Dataset) -> type[Score]:
    if not dataset.n_discrete:
        return GaussianScore
    return ConditionalScore if len(dataset.scales) else DiscreteScore


CONDITIONAL_GAUSSIAN: Family = Family(
    "conditional-gaussian",
    takes={"discrete", "continuous"},
    scores={"dag": _dag_score},
    fits_one_offs=False,
)
HOMOGENEOUS: Family = Family(
    "homogeneous",
    takes={"discrete", "continuous", "covariance"},
    scores={"undirected": lambda _: HomogeneousScore},
)
HETEROGENEOUS: Family = Family(
    "heterogeneous",
    takes=HOMOGENEOUS.takes,
    scores={"undirected": lambda _: HeterogeneousScore},
    fits_one_offs=False,
)
