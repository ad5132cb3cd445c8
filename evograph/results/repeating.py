"""What it takes to repeat a run beyond its options, and why a call may not."""

from collections.abc import Callable
from functools import partial
from typing import Any

from evograph.genomes.binding import is_built_in, slots_of
from evograph.genomes.choice import OneOf
from evograph.genomes.toolbox import genome_name
from evograph.graphs.graph import Graph
from evograph.results.search_record import Search

__all__ = ["obstacles", "start_option"]

_MOST_EDGES = 300  # to spell out
_SUPPLIED = ("problem", "toolbox", "rng", "budget")
_ENDINGS = {
    "time": "the clock ended it",
    "interrupted": "it was interrupted",
    "callback": "a callback ended it",
}


def start_option(search: Search) -> str | None:
    """Give the Python for the run's ``start``, or a mere name if its graphs are large."""
    if sum(graph.n_edges for graph in search.start) > _MOST_EDGES:
        return "start"
    return f"[{', '.join(map(_spelled, search.start))}]" if search.start else None


def _spelled(graph: Graph) -> str:
    edges = "directed" if graph.form.has_arrows else "undirected"
    return f"eg.Graph({edges}={list(graph.pairs)!r}, kind={graph.kind!r})"


def obstacles(search: Search, stop_reason: str) -> list[str]:
    """List the reasons why a call with the run's options would not give its result."""
    reasons = [_ENDINGS[stop_reason]] if stop_reason in _ENDINGS else []
    if search.problem.score.provisional:
        reasons.append("its score is provisional")
    if start_option(search) == "start":
        reasons.append("it needs the same starting graphs, which are too large to list")
    if not search.problem.posed:
        reasons.append("its problem was built or changed by hand")
    if not _has_stock_toolbox(search):
        reasons.append("it had operators or a genome of your own")
    return reasons


def _has_stock_toolbox(search: Search) -> bool:
    own = slots_of(search.toolbox)
    if (genome := genome_name(search.genome)) is None:
        return False
    stock = slots_of(search.algorithm.default_toolbox(search.problem, genome))
    slots = (own.keys() | stock.keys()) - {"clone", "map"}
    return all(_essence(own.get(slot)) == _essence(stock.get(slot)) for slot in slots)


def _essence(operator: Callable[..., Any] | None) -> Any:
    """Reduce an operator to what can be compared: its function and settings, or its choices."""
    settings: dict[str, Any] = {}
    while isinstance(operator, partial) and not operator.args:
        settings, operator = operator.keywords | settings, operator.func
    if isinstance(operator, OneOf):
        return [(_essence(choice), weight) for choice, weight in operator.weights.items()]
    if operator is None or not is_built_in(operator):
        return operator
    return operator, {name: value for name, value in settings.items() if name not in _SUPPLIED}
