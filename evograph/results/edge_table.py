"""The evidence for each edge of a result: its size, and what the score would lose without it."""

import math
from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError, plain_interrupts
from evograph.graphs.graph import Edge, Graph
from evograph.graphs.kinds import DAG, UNDIRECTED
from evograph.graphs.stability import Stability
from evograph.models.dag import DagModel
from evograph.models.undirected import UndirectedModel
from evograph.numerics.masks import masks_from_arcs, toggled
from evograph.results.posterior import Posterior
from evograph.results.search_record import Search
from evograph.results.strengths import strengths
from evograph.scores.score import Score
lazy from evograph.models.adaptive.dag import quick_slopes
lazy from evograph.models.adaptive.table import ReadTable
lazy from evograph.scores.undirected.pseudo import PseudoLikelihood
lazy from evograph.search.undirected.surrogate import surrogate_of

__all__ = ["measure_edges", "with_posterior", "with_stability"]


@plain_interrupts()
def measure_edges(search: Search, masks: Masks, graph: Graph) -> pd.DataFrame:
    """Measure the edges of ``graph``, which has the masks' adjacencies."""
    score, space = search.problem.score, search.problem.space
    if space.kind.has_hidden:
        return _measure_marked(search, masks, graph)
    scored = space.decode(masks)
    arcs = set(scored.pairs)
    edges = [e if e in arcs else (e[1], e[0]) for e in graph.pairs]
    columns, measure = _EFFECT_SIZES[space.kind]
    sizes, unknown = measure(score, scored), (math.nan,) * len(columns)
    values = np.array([sizes.get(edge, unknown) for edge in edges]).reshape(-1, len(columns))
    values[len(graph.directed) :, :-1] = math.nan  # a coefficient needs a direction
    table = graph.edges
    pairs = [(space.index[a], space.index[b]) for a, b in edges]
    table["strength"], table[columns] = strengths(score, masks, pairs), values
    best = search.score_of(masks)
    known = score.quick_losses(masks) if search.has_stock_evaluate else {}
    table["score_lost"] = np.array(
        [
            known.get((min(pair), max(pair)))
            or search.score_of(toggled(masks, space.kind.arcs([pair]))) - best
            for pair in pairs
        ]
    )
    return table


def _measure_marked(search: Search, masks: Masks, graph: Graph) -> pd.DataFrame:
    """Measure a PAG's edges. One that the best graph does without loses nothing."""
    score, space, best = search.problem.score, search.problem.space, search.score_of(masks)
    pairs = [(space.index[a], space.index[b]) for a, b in graph.pairs]
    arcs = [masks_from_arcs(len(space), np.array([pair, pair[::-1]])) for pair in pairs]
    return graph.edges.assign(
        strength=strengths(score, masks_from_arcs(len(space), np.array(pairs)), pairs),
        score_lost=np.array([search.score_of(masks & ~both) - best for both in arcs]),
    )


def _regressions(score: Score, dag: Graph) -> dict[Edge, tuple[float, ...]]:
    try:
        return {
            (source, target): (slope, error, slope / math.hypot(slope, error * freedom**0.5))
            for source, target, slope, error, freedom in _slopes(score, dag)
        }
    except EvographError:  # a Bayesian score or the user's own may favour a DAG that has no fit
        return {}


def _slopes(score: Score, dag: Graph) -> Iterator[tuple[Hashable, Hashable, float, float, float]]:
    if score.reading is not None:
        yield from quick_slopes(ReadTable(score.source, score.reading), dag)
        return
    model = DagModel(score.dataset, dag, family=score.family)
    # All of a node's parameters but its variance use up a degree of freedom.
    freedom = dict(zip(model.nodes.index, model.n + 1 - model.nodes["n_params"], strict=True))
    for source, target, slope, error in model.coefficients.itertuples(index=False):
        yield source, target, slope, error, freedom[target]


def _partial_correlations(score: Score, graph: Graph) -> dict[Edge, tuple[float, ...]]:
    dataset = score.local.dataset if isinstance(score, PseudoLikelihood) else score.dataset
    measured: set[Hashable] = set(dataset.names[dataset.n_discrete :])
    edges = [edge for edge in graph.undirected if measured.issuperset(edge)]
    if not edges or not (score.penalised and score.shared):
        return {}
    if isinstance(score, PseudoLikelihood):
        names = list(dataset.names)
        adjacent = graph.adjacency_matrix().loc[names, names].to_numpy(np.bool_)
        matrix = pd.DataFrame(surrogate_of(dataset).partial_correlations(adjacent), columns=names)
    else:
        matrix = UndirectedModel(
            dataset, graph, None if score.reading else score.family
        ).partial_correlations
    place: dict[Hashable, int] = {name: number for number, name in enumerate(matrix.columns)}
    values = matrix.to_numpy()
    return {(a, b): (float(values[place[a], place[b]]),) for a, b in edges}


_EFFECT_SIZES = {
    DAG: (["coefficient", "standard_error", "partial_correlation"], _regressions),
    UNDIRECTED: (["partial_correlation"], _partial_correlations),
}


def with_posterior(table: pd.DataFrame, graph: Graph, posterior: Posterior) -> pd.DataFrame:
    """Put each edge's probabilities before its other measures."""
    for place, (name, values) in enumerate(posterior.measures(graph).items(), 3):
        table.insert(place, name, values)
    return table


def with_stability(table: pd.DataFrame, graph: Graph, stability: Stability) -> pd.DataFrame:
    """Add how often resamples join each pair, and how often those agree with the edge's mark."""
    counts = np.array([stability.counts(*edge) for edge in graph.pairs], np.float64).reshape(-1, 3)
    joined = counts.sum(axis=1)
    table = table.assign(adjacency=joined / stability.resamples)
    if graph.form.has_arrows:
        agreeing = np.array([stability.count(*edge) for edge in graph.edge_list()])
        table["direction"] = agreeing / np.where(joined, joined, math.nan)
    return table
