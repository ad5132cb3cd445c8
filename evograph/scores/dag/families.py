"""Choosing a DAG score by name."""

from typing import Any

from evograph.data.dataset import Dataset
from evograph.foundation.errors import EvographError, check_choice, quote
from evograph.scores.dag.bayesian import BDeu, BdeuScore, BGe, BgeScore
from evograph.scores.dag.conditional import ConditionalScore
from evograph.scores.dag.custom import CustomLocalScore, CustomScore
from evograph.scores.dag.discrete import DiscreteScore
from evograph.scores.dag.gaussian import GaussianScore
from evograph.scores.dag.regression import RegressionScore
from evograph.scores.dag.score import DagScore
from evograph.scores.score import CRITERIA, Score

__all__ = ["FAMILIES", "dag_score", "likelihood_score"]

FAMILIES = ("gaussian", "discrete", "mixed", "conditional-gaussian", "additive")

_PRIORS = {"bdeu": BDeu, "bge": BGe}


def _check_columns(dataset: Dataset, family: str, chosen: str) -> None:
    discrete, continuous = dataset.names[: dataset.n_discrete], dataset.names[dataset.n_discrete :]
    if family == "gaussian" and discrete:
        raise EvographError(
            f"The {chosen} cannot model the discrete columns {quote(discrete)}. The family 'mixed' "
            "can. To have numbers read as measurements, use discrete=[]."
        )
    if family == "discrete" and continuous:
        raise EvographError(
            f"The {chosen} cannot model the continuous columns {quote(continuous)}. The family "
            "'mixed' can. To have numbers read as levels, list them under discrete=."
        )
    if family != "gaussian" and not dataset.has_rows:
        raise EvographError(f"The {chosen} needs the rows of a table, not a covariance matrix.")


def likelihood_score(dataset: Dataset, name: str, penalty: float, family: str | None) -> DagScore:
    """Build a penalised likelihood, after checking that the family suits the columns."""
    has_discrete, has_continuous = dataset.n_discrete > 0, len(dataset.names) > dataset.n_discrete
    if family is None:
        family = "gaussian" if not has_discrete else "mixed" if has_continuous else "discrete"
    check_choice("family for DAGs", family, FAMILIES)
    _check_columns(dataset, family, f"family {family!r}")
    kind: type[DagScore]
    if not has_discrete and family != "additive":
        kind = GaussianScore
    elif not has_continuous and family in ("discrete", "conditional-gaussian"):
        kind = DiscreteScore
    elif family == "conditional-gaussian":
        kind = ConditionalScore
    else:
        kind = RegressionScore
    return kind(dataset, family, name, penalty)


def dag_score(dataset: Dataset, *, score: Any, penalty: float, family: str | None) -> Score:
    """Build the score that the options of `learn_dag` name."""
    is_custom = hasattr(score, "local_score") or (callable(score) and not isinstance(score, type))
    if not is_custom and not isinstance(score, BDeu | BGe):
        score = {BDeu: "bdeu", BGe: "bge"}.get(score, score) if isinstance(score, type) else score
        check_choice("score", score, [*CRITERIA, *_PRIORS])
        if score in CRITERIA:
            return likelihood_score(dataset, score, penalty, family)
        score = _PRIORS[score]()
    own = "custom" if is_custom else "discrete" if isinstance(score, BDeu) else "gaussian"
    title = "A score of your own" if is_custom else type(score).__name__
    if penalty != 1:
        raise EvographError(f"{title} has no complexity term for a penalty to scale. Leave it out.")
    if family not in (None, own):
        raise EvographError(f"{title} does not go with the family {family!r}. Leave that out.")
    if is_custom:
        return (CustomLocalScore if hasattr(score, "local_score") else CustomScore)(dataset, score)
    _check_columns(dataset, own, f"score {title}")
    return BdeuScore(dataset, score) if isinstance(score, BDeu) else BgeScore(dataset, score)
