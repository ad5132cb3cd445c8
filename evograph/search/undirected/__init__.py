"""The search for an undirected graph, by flipping edges."""

lazy from evograph.search.undirected.density import calibrated
lazy from evograph.search.undirected.flips import flip_search as Ranking  # noqa: N812
lazy from evograph.search.undirected.width import tractable

__all__ = ["Ranking", "calibrated", "tractable"]
