"""Scores of DAGs, which add up over the nodes."""
