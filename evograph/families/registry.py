"""Choosing a DAG score by name."""

from typing import Any, NamedTuple

from evograph.data.dataset import Dataset
from evograph.families.conditional.score import ConditionalScore
from evograph.families.discrete.score import DiscreteScore
from evograph.families.gaussian.bge import BDeu, BdeuScore, BGe, BgeScore
from evograph.families.gaussian.score import GaussianScore
from evograph.families.regression.score import AdditiveScore, RegressionScore
from evograph.foundation.errors import EvographError, check_choice, quote
from evograph.scores.custom import CustomLocalScore, CustomScore
from evograph.scores.dag.score import DagScore
from evograph.scores.score import CRITERIA, Score
lazy from evograph.scores.undirected.score import undirected_score

__all__ = ["FAMILIES", "Family", "dag_score", "likelihood_score", "score_for"]


class Family(NamedTuple):
    """A family's score for each kind of table, or None where it cannot model that kind."""

    continuous: type[DagScore] | None
    discrete: type[DagScore] | None
    mixed: type[DagScore] | None


FAMILIES = {
    "gaussian": Family(GaussianScore, None, None),
    "discrete": Family(None, DiscreteScore, None),
    "mixed": Family(GaussianScore, RegressionScore, RegressionScore),
    "conditional-gaussian": Family(GaussianScore, DiscreteScore, ConditionalScore),
    "additive": Family(AdditiveScore, AdditiveScore, AdditiveScore),
}
"""To add a family, write its `DagScore` and name it here."""

_DEFAULTS = {"continuous": "gaussian", "discrete": "discrete", "mixed": "mixed"}
_PRIORS = {"bdeu": BDeu, "bge": BGe}


def _kind_of_table(dataset: Dataset) -> str:
    if not dataset.n_discrete:
        return "continuous"
    return "discrete" if dataset.n_discrete == len(dataset.names) else "mixed"


def _score_class(dataset: Dataset, family: str, title: str) -> type[DagScore]:
    """Give the family's score for a table, or say why the two do not go together."""
    discrete, continuous = dataset.names[: dataset.n_discrete], dataset.names[dataset.n_discrete :]
    chosen: type[DagScore] | None = getattr(FAMILIES[family], _kind_of_table(dataset))
    if chosen is None and discrete and FAMILIES[family].continuous:
        raise EvographError(
            f"The {title} cannot model the discrete columns {quote(discrete)}. The family 'mixed' "
            "can. To have numbers read as measurements, use discrete=[]."
        )
    if chosen is None:
        raise EvographError(
            f"The {title} cannot model the continuous columns {quote(continuous)}. The family "
            "'mixed' can. To have numbers read as levels, list them under discrete=."
        )
    if family != "gaussian" and not dataset.has_rows:
        raise EvographError(f"The {title} needs the rows of a table, not a covariance matrix.")
    return chosen


def likelihood_score(dataset: Dataset, name: str, penalty: float, family: str | None) -> DagScore:
    """Build a penalised likelihood, after checking that the family suits the columns."""
    family = _DEFAULTS[_kind_of_table(dataset)] if family is None else family
    check_choice("family for DAGs", family, list(FAMILIES))
    return _score_class(dataset, family, f"family {family!r}")(dataset, family, name, penalty)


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
    _score_class(dataset, own, f"score {title}")
    return BdeuScore(dataset, score) if isinstance(score, BDeu) else BgeScore(dataset, score)


def score_for(
    kind: str,
    dataset: Dataset,
    *,
    score: Any = "ebic",
    penalty: float = 1.0,
    family: str | None = None,
) -> Score:
    """Build the score of a kind of graph, ``"dag"`` or ``"undirected"``."""
    build = dag_score if kind == "dag" else undirected_score
    return build(dataset, score=score, penalty=penalty, family=family)
