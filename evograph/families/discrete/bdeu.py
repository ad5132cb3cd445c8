"""The marginal likelihood BDeu, as -2 times its logarithm."""

from dataclasses import dataclass

from evograph.data.dataset import Dataset
from evograph.families.discrete.score import DiscreteScore
from evograph.foundation.errors import check_number

__all__ = ["BDeu"]


@dataclass(frozen=True)
class BDeu:
    """The Bayesian Dirichlet score of discrete data, to pass as ``score``.

    Parameters
    ----------
    sample_size
        How many observations the uniform prior is worth. More gives denser graphs.

    References
    ----------
    Heckerman, Geiger and Chickering (1995). Learning Bayesian networks: the combination of
    knowledge and statistical data. Machine Learning 20.

    Examples
    --------
    >>> table = {"a": list("xxyy"), "b": list("uvuv"), "count": [30, 10, 10, 30]}
    >>> print(eg.learn_dag(eg.Dataset(table, counts="count"), score=BDeu(sample_size=10)).graph)
    a -- b
    """

    sample_size: float = 1.0

    def __post_init__(self) -> None:
        check_number("sample_size", self.sample_size, 1e-9, 1e9)

    def marginal_score(self, dataset: Dataset, family: str) -> DiscreteScore:
        """Build the score of DAGs under this prior."""
        score = DiscreteScore(dataset, family, "bdeu", 1.0)
        score.choice, score.sample_size = self, self.sample_size
        return score
