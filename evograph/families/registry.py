"""The families by name, and the score that a search's options name."""

from typing import Any

from evograph.data.dataset import Dataset
from evograph.families.adaptive import ADAPTIVE
from evograph.families.conditional import CONDITIONAL_GAUSSIAN, HETEROGENEOUS, HOMOGENEOUS
from evograph.families.discrete import DISCRETE
from evograph.families.family import Family, Prior, inputs_of
from evograph.families.gaussian import GAUSSIAN
from evograph.families.regression import ADDITIVE, MIXED
from evograph.foundation.errors import EvographError, check_choice, quote
from evograph.graphs.kinds.kind import Kind
from evograph.scores.score import CRITERIA, Score
lazy from evograph.families.discrete.score import DiscreteScore
lazy from evograph.families.regression.features import size_fault
lazy from evograph.families.regression.score import RegressionScore
lazy from evograph.scores.custom import CustomLocalScore, CustomScore
lazy from evograph.scores.dag.score import DagScore

__all__ = ["FAMILIES", "score_for"]

FAMILIES = {
    family.name: family
    for family in (
        *(ADAPTIVE, GAUSSIAN, DISCRETE),
        *(MIXED, CONDITIONAL_GAUSSIAN, ADDITIVE),
        *(HOMOGENEOUS, HETEROGENEOUS),
    )
}
"""The default is the first that serves the kind of graph and takes the data."""


def score_for(
    kind: Kind,
    dataset: Dataset,
    *,
    score: Any = "ebic",
    penalty: float = 1.0,
    family: str | None = None,
) -> Score:
    """Build the score of a kind of graph. The options are `learn_dag`'s.

    Examples
    --------
    >>> table = eg.Dataset({"kind": list("aabbab"), "size": [1.2, 0.7, 3.1, 2.6, 1.1, 2.9]})
    >>> from evograph.graphs.kinds import UNDIRECTED
    >>> score_for(UNDIRECTED, table, score="bic").family
    'homogeneous'
    """
    is_local = kind.has_dag and hasattr(score, "local_score")
    if is_local or (callable(score) and not isinstance(score, type)):
        _refuse_options("A score of your own", "custom", penalty, family)
        dataset = dataset.complete()
        return CustomLocalScore(dataset, score) if is_local else CustomScore(dataset, score, kind)
    serving = {name: each for name, each in FAMILIES.items() if kind.name in each.scores}
    owners = [each for each in serving.values() if kind.has_dag]
    for owner in owners:
        for name, prior in owner.priors.items():
            if isinstance(score, prior) or score is prior or (type(score) is str and score == name):
                _refuse_options(prior.__name__, owner.name, penalty, family)
                _check_inputs(kind, dataset, owner, f"score {prior.__name__}")
                chosen: Prior = score if isinstance(score, prior) else prior()
                return chosen.marginal_score(dataset.complete(), owner.name)
    marginal = [name for owner in owners for name in owner.priors]
    check_choice("score", score, [*CRITERIA, *sorted(marginal)])
    family = _default(kind, dataset, score) if family is None else family
    check_choice(f"family for {kind.plural}", family, list(serving))
    if "missing" not in serving[family].takes:
        # The other scores stay comparable with other programs', wherever they have a fit at all.
        dataset = dataset.complete(one_offs=score == "ebic" or not serving[family].fits_one_offs)
    _check_inputs(kind, dataset, serving[family], f"family {family!r}")
    built = serving[family].scores[kind.name](dataset)(dataset, family, score, penalty)
    built.nodewise = _nodewise
    return built


def _nodewise(score: Score) -> tuple[DagScore, str]:
    dataset, options = score.dataset, (score.family, score.name, score.penalty)
    if dataset.n_discrete == len(dataset.names) and size_fault(dataset, score.family, 0):
        return DiscreteScore(dataset, *options), "a table over"
    return RegressionScore(dataset, *options), "a regression, with main effects only, on"


def _default(kind: Kind, dataset: Dataset, criterion: str) -> str:
    return next(
        name
        for name, family in FAMILIES.items()
        if kind.name in family.scores
        and criterion in family.default_under
        and set(inputs_of(dataset)).issubset(family.takes)
    )


def _check_inputs(kind: Kind, dataset: Dataset, family: Family, title: str) -> None:
    refused = [name for name in inputs_of(dataset) if name not in family.takes]
    if refused == ["covariance"]:
        raise EvographError(f"The {title} needs the rows of a table, not a covariance matrix.")
    if refused:
        names, first = dataset.names, dataset.n_discrete
        columns, advice = {
            "discrete": (names[:first], "measurements, use discrete=[]"),
            "continuous": (names[first:], "levels, list them under discrete="),
        }[refused[0]]
        raise EvographError(
            f"The {title} cannot model the {refused[0]} columns {quote(columns)}. The family "
            f"{_default(kind, dataset, 'bic')!r} can. To have numbers read as {advice}."
        )


def _refuse_options(title: str, own_family: str, penalty: float, family: str | None) -> None:
    if penalty != 1:
        raise EvographError(f"{title} has no complexity term for a penalty to scale. Leave it out.")
    if family not in (None, own_family):
        raise EvographError(f"{title} does not go with the family {family!r}. Leave that out.")
