"""The plainest score that says all that a reading needs."""

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.adaptive.adaptation import Adapted, adapt
from evograph.families.adaptive.statistics import Statistics
from evograph.families.discrete.score import DiscreteScore
from evograph.families.gaussian.score import GaussianScore
from evograph.foundation.errors import EvographError, quote
from evograph.scores.score import Score
lazy from evograph.scores.ancestral.score import AncestralScore, check_width
lazy from evograph.scores.undirected.pseudo import PseudoLikelihood
lazy from evograph.scores.undirected.score import UndirectedScore

__all__ = ["dag_score", "pag_score", "undirected_score"]

_EVEN = 1.3  # the most that an edge's inflation may exceed the mean, for one number to serve all


def dag_score(dataset: Dataset, family: str, name: str, penalty: float) -> Score:
    """Read a table, and make its score of DAGs."""
    adapted = adapt(dataset)
    if isinstance(data := adapted.data, Statistics):
        return _marked(data.score(family, name, penalty), dataset, adapted)
    kind = DiscreteScore if data.n_discrete else GaussianScore
    return _marked(kind(data, family, name, penalty), dataset, adapted)


def undirected_score(dataset: Dataset, family: str, name: str, penalty: float) -> Score:
    """Read a table, and make its score of undirected graphs.

    Categories and curves have no joint density that is quick to fit, so take a pseudo-likelihood.
    """
    adapted = adapt(dataset)
    if isinstance(data := adapted.data, Statistics):
        factors = np.ones(1) if data.inflation is None else data.inflation
        if not data.is_straight or factors.max() > _EVEN * factors.mean():
            local = data._replace(has_shape=data.has_shape & False).score(family, name, penalty)
            return _marked(PseudoLikelihood(local), dataset, adapted)
        summary = data.summary
        data = summary.summarised(
            summary.correlation, max(round(summary.n / factors.mean()), 2), summary.scales
        )
    return _marked(UndirectedScore(data, family, name, penalty), dataset, adapted)


def pag_score(dataset: Dataset, family: str, name: str, penalty: float) -> Score:
    """Read a table's columns as ordered and its effects as straight, and score ancestral graphs."""
    check_width(len(dataset.names))
    discrete = zip(dataset.names, dataset.ordered, dataset.levels, strict=False)
    if unordered := [column for column, order, levels in discrete if order is False and levels[2:]]:
        raise EvographError(
            f"A search for a PAG cannot take three or more levels without an order, as in "
            f"{quote(unordered)}. List such a column under ordinal= if its levels have an order, "
            "or else under exclude=."
        )
    adapted, surcharges = adapt(dataset, straight=True), None
    if isinstance(data := adapted.data, Statistics):
        summary, factors = data.summary, data.inflation
        usual = 1.0 if factors is None else float(np.median(factors))
        surcharges = None if factors is None else (factors / usual - 1).clip(0)
        data = summary.summarised(
            summary.correlation, max(round(summary.n / usual), 3), summary.scales
        )
    score = AncestralScore(GaussianScore(data, family, name, penalty), surcharges)
    return _marked(score, dataset, adapted)


def _marked(score: Score, source: Dataset, adapted: Adapted) -> Score:
    score.source, score.reading = source, adapted.reading
    return score
