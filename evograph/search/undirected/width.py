"""Choosing the pseudo-likelihood where a table's graph is too wide for exact fits."""

from evograph.graphs.chordal import rows_of
from evograph.graphs.space import Space
from evograph.scores.score import Score
from evograph.scores.undirected.pseudo import PseudoLikelihood
from evograph.scores.undirected.score import UndirectedScore
from evograph.search.preparation import Preparation
from evograph.search.undirected.density import calibrated
from evograph.search.undirected.effort import effort, whole_effort
from evograph.search.undirected.neighbourhoods import Neighbourhoods

__all__ = ["prepared"]

_WIDEST = 1 << 18  # the effort of a fit that takes some tenths of a second
_MOST_DISCRETE = 300  # variables, beyond which even the forecasts of exact fits take seconds


def prepared(score: Score, whole: Space, space: Space, budget: Preparation) -> Score:
    """Set the edge cost, and replace a likelihood whose fits a search could not afford.

    Neighbourhood selection foresees the graph, so the seed has no say.
    """
    is_iterative = isinstance(score, UndirectedScore) and not space.decomposable
    if is_iterative and score.dataset.n_discrete > _MOST_DISCRETE:
        score = _pseudo_likelihood(score, "There are too many discrete variables")
    if score.edge_cost:
        score = calibrated(score, whole, budget)
    if is_iterative and isinstance(score, UndirectedScore) and whole_effort(score) > _WIDEST:
        foreseen = Neighbourhoods(score, space, budget).proposed()
        if effort(score, rows_of(foreseen)) > _WIDEST:
            return _pseudo_likelihood(score, "The graph is too wide")
    return score


def _pseudo_likelihood(score: Score, reason: str) -> Score:
    local, model = score.nodewise(score)
    pseudo = PseudoLikelihood(local)
    pseudo.caveats = (
        f"{reason} for exact fits, so the score is a pseudo-likelihood: each variable "
        f"has {model} its neighbours.",
    )
    pseudo.pilot_graph, pseudo.source, pseudo.reading = (
        score.pilot_graph,
        score.source,
        score.reading,
    )
    return pseudo.repriced(edge_cost=score.edge_cost)
