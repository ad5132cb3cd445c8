"""The search for a DAG, over orders of its nodes."""

lazy from evograph.search.dag.density import prepared
lazy from evograph.search.dag.ranking import Ranking

__all__ = ["Ranking", "prepared"]
