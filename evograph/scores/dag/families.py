"""Choosing a DAG score by name."""

from evograph.data.dataset import Dataset
from evograph.foundation.errors import EvographError, check_choice, quote
from evograph.scores.dag.discrete import DiscreteScore
from evograph.scores.dag.gaussian import GaussianScore
from evograph.scores.score import CRITERIA, Score

__all__ = ["dag_score"]


def dag_score(dataset: Dataset, *, score: object, penalty: float, family: str | None) -> Score:
    """Build the score that the options name, after checking that it suits the columns."""
    check_choice("score", score, CRITERIA)
    discrete, continuous = dataset.names[: dataset.n_discrete], dataset.names[dataset.n_discrete :]
    family = family or ("discrete" if discrete else "gaussian")
    check_choice("family", family, ["gaussian", "discrete"])
    if unfit := discrete if family == "gaussian" else continuous:
        raise EvographError(f"The family {family!r} cannot model the columns {quote(unfit)}.")
    kind = GaussianScore if family == "gaussian" else DiscreteScore
    return kind(dataset, family, str(score), penalty)
