"""The four error rates of Harwood and Scheines (2002, section 4)."""

from math import comb
from typing import NamedTuple

from evograph.graphs.distances import nodes_of_either
from evograph.graphs.graph import GraphLike
from evograph.graphs.kinds.dag import as_pattern

__all__ = ["ErrorRates", "error_rates"]


class ErrorRates(NamedTuple):
    """Errors of an estimated pattern, each as a share of those possible, or 0 if none was.

    Orientations are judged on the adjacencies that both patterns have, so that a wrong adjacency
    counts once. An arrow that points the wrong way is both a commission and an omission.

    Attributes
    ----------
    edge_commission
        The share of the truly non-adjacent pairs that the estimate joins.
    edge_omission
        The share of the true adjacencies that the estimate lacks.
    orientation_commission
        The share of the common adjacencies that the estimate gives an arrow that the truth lacks.
    orientation_omission
        The share of the true arrows, on common adjacencies, that the estimate lacks.
    """

    edge_commission: float
    edge_omission: float
    orientation_commission: float
    orientation_omission: float


def error_rates(estimate: GraphLike, truth: GraphLike) -> ErrorRates:
    """Measure the errors of an estimated pattern against the true one.

    Parameters
    ----------
    estimate, truth
        Patterns, or DAGs, which stand for their patterns. One may leave out nodes of the other,
        which then count as unconnected.

    References
    ----------
    Harwood and Scheines (2002). Genetic algorithm search over causal models. Technical report CMU-
    PHIL-131, section 4.

    Examples
    --------
    >>> truth = eg.Graph("abcd", directed=[("a", "c"), ("b", "c")])
    >>> estimate = eg.Graph(directed=[("a", "c"), ("c", "b"), ("b", "d")])
    >>> error_rates(estimate, truth)
    ErrorRates(edge_commission=0.25, edge_omission=0.0,
               orientation_commission=0.0, orientation_omission=1.0)
    """
    found, true = as_pattern(estimate), as_pattern(truth)
    n_pairs = comb(len(nodes_of_either(found, true)), 2)
    common = found.adjacencies() & true.adjacencies()
    found_arrows, true_arrows = (
        {arrow for arrow in graph.directed if frozenset(arrow) in common} for graph in (found, true)
    )
    return ErrorRates(
        _share(found.n_edges - len(common), n_pairs - true.n_edges),
        _share(true.n_edges - len(common), true.n_edges),
        _share(len(found_arrows - true_arrows), len(common)),
        _share(len(true_arrows - found_arrows), len(true_arrows)),
    )


def _share(errors: int, possible: int) -> float:
    return errors / possible if possible else 0.0
