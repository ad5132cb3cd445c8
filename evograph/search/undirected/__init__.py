"""The search for an undirected graph, by flipping edges."""

lazy from evograph.search.undirected.flips import FlipSearch as Ranking
lazy from evograph.search.undirected.neighbourhoods import calibrated

__all__ = ["Ranking", "calibrated"]
