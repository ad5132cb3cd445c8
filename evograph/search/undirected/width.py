"""Choosing the pseudo-likelihood where a table's graph is too wide for exact fits."""

from evograph.graphs.chordal import rows_of
from evograph.graphs.space import Space
from evograph.scores.score import Score
from evograph.scores.undirected.pseudo import PseudoLikelihood
from evograph.scores.undirected.score import UndirectedScore
from evograph.search.undirected.effort import effort, whole_effort
from evograph.search.undirected.neighbourhoods import Neighbourhoods
lazy from evograph.families.discrete.score import DiscreteScore
lazy from evograph.families.regression.features import size_fault
lazy from evograph.families.regression.score import RegressionScore

__all__ = ["tractable"]

_WIDEST = 1 << 18  # the effort of a fit that takes some tenths of a second


def tractable(score: Score, space: Space) -> Score:
    """Give the score itself if a search can afford its fits, and otherwise a pseudo-likelihood.

    Neighbourhood selection foresees the graph, so neither the seed nor the clock has a say.
    """
    if not isinstance(score, UndirectedScore) or space.decomposable:
        return score
    if whole_effort(score) <= _WIDEST:
        return score
    if effort(score, rows_of(Neighbourhoods(score, space).proposed())) <= _WIDEST:
        return score
    dataset, options = score.dataset, (score.family, score.name, score.penalty)
    if dataset.n_discrete == len(space) and size_fault(dataset, score.family, 0):
        pseudo, model = PseudoLikelihood(DiscreteScore(dataset, *options)), "a table over"
    else:
        pseudo = PseudoLikelihood(RegressionScore(dataset, *options))
        model = "a regression, with main effects only, on"
    pseudo.caveats = (
        "The graph is too wide for exact fits, so the score is a pseudo-likelihood: each variable "
        f"has {model} its neighbours.",
    )
    return pseudo.repriced(edge_cost=score.edge_cost)
