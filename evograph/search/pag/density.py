"""The price of an edge under ``"ebic"``, which is that of the search for a DAG."""

from dataclasses import replace

from evograph.graphs.kinds import DAG
from evograph.graphs.space import Space
from evograph.scores.ancestral.score import AncestralScore
from evograph.scores.score import Score
from evograph.search.dag import density
from evograph.search.preparation import Preparation

__all__ = ["prepared"]


def prepared(score: Score, whole: Space, _: Space, budget: Preparation) -> Score:
    """Price an edge of either kind from a pilot DAG."""
    if not (score.edge_cost and isinstance(score, AncestralScore)):
        return score
    dags = replace(whole, kind=DAG)
    return score.repriced(edge_cost=density.prepared(score.of_dags, dags, dags, budget).edge_cost)
