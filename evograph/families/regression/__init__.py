"""The mixed and additive families: a linear or a logistic regression for each node."""

from evograph.families.family import Family
from evograph.families.gaussian.score import GaussianScore
lazy from evograph.families.regression.score import AdditiveScore, RegressionScore

__all__ = ["ADDITIVE", "MIXED"]

MIXED: Family = Family(
    "mixed",
    takes={"discrete", "continuous"},
    scores={"dag": lambda dataset: RegressionScore if dataset.n_discrete else GaussianScore},
)
ADDITIVE: Family = Family(
    "additive",
    takes={"discrete", "continuous"},
    scores={"dag": lambda _: AdditiveScore},
)
