"""The search for an undirected graph, by flipping edges."""

lazy from evograph.search.undirected.flips import flip_search as Ranking  # noqa: N812
lazy from evograph.search.undirected.width import prepared

__all__ = ["Ranking", "prepared"]
