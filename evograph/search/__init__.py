"""Budgets, and local search in a folder for each kind of graph."""

import importlib
from types import ModuleType

lazy from evograph.graphs.kinds import Kind

__all__ = ["search_for"]


def search_for(kind: Kind) -> ModuleType:
    """Give a kind's folder, which offers two things to the layers above.

    ``calibrated(score, space, budget)`` sets the edge cost of ``"ebic"``, and
    ``Ranking(score, space).neighbours(masks, count, ties)`` yields the best graphs one move away.
    It may also offer ``tractable(score, space)``, which replaces a score that costs too much.
    """
    return importlib.import_module(f"{__name__}.{kind.name}")
