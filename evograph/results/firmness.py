"""Which of a best guess's arrows a result may draw."""

from typing import cast

from evograph.families.registry import FAMILIES
from evograph.graphs.graph import Edge, Graph
from evograph.graphs.patterns import leave_open
lazy from evograph.results.mark_posterior import MarkPosterior
lazy from evograph.results.result import Result
lazy from evograph.sampling.support import support_for

__all__ = ["FIRM", "LEANING", "claimed_graph", "is_cautious"]

FIRM, LEANING = 0.9, 0.7
"""The probabilities, given the edge, from which a direction is drawn, and worth a mention."""


def is_cautious(result: Result) -> bool:
    """Tell whether the result's family shows nothing without its probability."""
    family = FAMILIES.get(result.settings["family"])
    return family is not None and family.cautious and result.has_posterior


def claimed_graph(result: Result) -> Graph:
    """Give the best guess without the arrows that are not firm, sampling only if that can tell."""
    space = result.space
    if space.kind.has_hidden and result.has_posterior:
        return cast(MarkPosterior, result.posterior).graph
    if space.kind.has_dag and result.interrupted and result.reading and not result.has_posterior:
        return leave_open(result.dag, _required(result))
    if not (space.kind.has_dag and result.has_posterior):
        return result.best_guess
    dag = result.dag
    if is_cautious(result):
        kept = _required(result) | _firm(result)
        if result.equivalent and kept == {*result.pattern.directed}:
            return result.pattern
        return leave_open(dag, kept)
    if result.equivalent:
        return result.pattern
    known, lacking = support_for(result.problem.score, space, result.masks)
    index, compelled = space.index, set(result.pattern.directed)
    kept = {(a, b) for a, b in compelled if not lacking[index[b], index[a]]}
    if any(known[index[b], index[a]] for a, b in set(dag.directed) - compelled):
        kept |= _firm(result)
    return leave_open(dag, kept)


def _required(result: Result) -> set[Edge]:
    return {(a, b) for a, b in result.dag.directed if not result.space.allows(b, a)}


def _firm(result: Result) -> set[Edge]:
    arrows = result.dag.directed
    forward = result.posterior.probabilities(arrows)[:, 1]
    return {arrow for arrow, share in zip(arrows, forward, strict=True) if share >= FIRM}
