"""The search for an ancestral graph, and the sampling of DAGs with hidden nodes."""

lazy from evograph.search.pag.density import prepared
lazy from evograph.search.pag.descent import PairSearch as Ranking

__all__ = ["Ranking", "prepared"]
