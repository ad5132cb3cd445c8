"""Budgets, and local search in a folder for each kind of graph."""

import importlib
from types import ModuleType

lazy from evograph.graphs.kinds import Kind

__all__ = ["search_for"]


def search_for(kind: Kind) -> ModuleType:
    """Give a kind's folder, which offers two things to the layers above.

    ``prepared(score, whole, space, budget)`` fits a score to the table, as by setting the edge cost
    of ``"ebic"``, where ``whole`` is the space before the knowledge. And
    ``Ranking(score, space).neighbours(masks, count, ties)`` yields the best graphs one move away.
    Its ``lookahead`` is how many of those hold the best, or None if they come in no order.
    """
    return importlib.import_module(f"{__name__}.{kind.name}")
