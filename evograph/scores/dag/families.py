"""Choosing a DAG score by name."""

from evograph.data.dataset import Dataset
from evograph.foundation.errors import EvographError, check_choice, quote
from evograph.scores.dag.gaussian import GaussianScore
from evograph.scores.score import CRITERIA, Score

__all__ = ["dag_score"]


def dag_score(dataset: Dataset, *, score: object, penalty: float, family: str | None) -> Score:
    """Build the score that the options name, after checking that it suits the columns."""
    check_choice("score", score, CRITERIA)
    check_choice("family", family or "gaussian", ["gaussian"])
    if discrete := dataset.names[: dataset.n_discrete]:
        raise EvographError(f"The Gaussian family cannot model the discrete {quote(discrete)}.")
    return GaussianScore(dataset, "gaussian", str(score), penalty)
