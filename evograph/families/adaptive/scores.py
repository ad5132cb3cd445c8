"""The plainest score that says all that a reading needs."""

import numpy as np

from evograph.data.dataset import Dataset
from evograph.families.adaptive.adaptation import Adapted, adapt
from evograph.families.adaptive.statistics import Statistics
from evograph.families.discrete.score import DiscreteScore
from evograph.families.gaussian.score import GaussianScore
from evograph.scores.score import Score
lazy from evograph.scores.undirected.pseudo import PseudoLikelihood
lazy from evograph.scores.undirected.score import UndirectedScore

__all__ = ["dag_score", "undirected_score"]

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


def _marked(score: Score, source: Dataset, adapted: Adapted) -> Score:
    score.source, score.reading = source, adapted.reading
    return score
