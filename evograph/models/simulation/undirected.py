"""Random undirected graphs, and Gaussian, discrete or mixed data from them."""

from collections.abc import Hashable, Mapping
from itertools import pairwise, starmap

import numpy as np
import pandas as pd

from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError, check_count, check_number
from evograph.graphs.graph import Graph, GraphLike, as_graph
from evograph.models.simulation.linear import Seed, random_dag

__all__ = ["random_graph", "simulate_undirected"]

_SWEEPS = 60
_LEAST_EIGENVALUE = 0.15


def random_graph(
    n_variables: int, degree: float = 2.0, *, shape: str = "uniform", seed: Seed = 0
) -> Graph:
    """Draw an undirected graph over ``x1``, ``x2`` and so on.

    Parameters
    ----------
    n_variables
        The number of nodes.
    degree
        The mean number of edges at a node.
    shape
        ``"uniform"`` or ``"scale-free"``, as for `random_dag`.
    seed
        A number or a NumPy generator.

    Examples
    --------
    >>> random_graph(10, degree=3)
    <Graph (undirected): 10 nodes, 15 edges>
    """
    dag = random_dag(n_variables, degree, shape=shape, seed=seed)
    return Graph(dag.nodes, undirected=dag.directed, kind="undirected")


def simulate_undirected(
    graph: GraphLike,
    n: int,
    *,
    levels: int | Mapping[Hashable, int] | None = None,
    heterogeneous: bool = False,
    strength: tuple[float, float] = (0.2, 0.4),
    seed: Seed = 0,
) -> pd.DataFrame:
    """Draw a model with one interaction for each edge of a graph, and a sample from it.

    Gaussian samples are exact. Otherwise each row is the end of its own Gibbs chain of 60 sweeps,
    which is ample unless the graph is both dense and strong.

    Parameters
    ----------
    graph
        An undirected graph.
    n
        The number of rows.
    levels
        None makes every variable continuous, and a number makes each discrete with that many
        levels. A mapping gives the levels of the discrete ones in a mixed table.
    heterogeneous
        Whether a discrete variable also changes the variance of its continuous neighbours.
    strength
        The range of the interactions' sizes. Their signs are random. Between continuous variables
        these are partial correlations, all shrunk together if no distribution would have them.
    seed
        A number or a NumPy generator.

    Returns
    -------
    DataFrame
        Discrete columns are categoricals with the levels ``"l0"``, ``"l1"`` and so on.

    Examples
    --------
    >>> table = simulate_undirected(random_graph(3), 100, levels={"x1": 3})
    >>> table.dtypes.astype(str).tolist()
    ['category', 'float64', 'float64']
    """
    graph, rng = as_graph(graph), np.random.default_rng(seed)
    if graph.directed:
        raise EvographError("Expected an undirected graph, but this one has arrows.")
    check_count("n", n, 2)
    check_number("The least strength", strength[0])
    check_number("The greatest strength", strength[1], strength[0])
    if not isinstance(levels, Mapping):
        levels = {} if levels is None else dict.fromkeys(graph.nodes, levels)
    Graph(levels).check_nodes(graph.nodes, "the graph to simulate")
    for count in levels.values():
        check_count("levels", count, 2)
    counts = np.array([levels.get(node, 0) for node in graph.nodes], np.int64)
    weights = _draw_weights(graph, counts == 0, strength, rng)
    if levels:
        values = _gibbs(
            _couplings(weights, counts.tolist(), heterogeneous, rng), counts.tolist(), n, rng
        )
    else:
        root = np.linalg.cholesky(np.linalg.inv(np.eye(len(weights)) - weights))
        values = list(root @ rng.normal(size=(len(weights), n)))
    columns = [
        pd.Categorical.from_codes(own.astype(int), pd.Index([f"l{i}" for i in range(count)]))
        if count
        else own
        for own, count in zip(values, counts, strict=True)
    ]
    names = pd.Index(graph.nodes, tupleize_cols=False)
    return pd.DataFrame(dict(enumerate(columns))).set_axis(names, axis=1)


def _draw_weights(
    graph: Graph, continuous: np.ndarray, strength: tuple[float, float], rng: np.random.Generator
) -> Floats:
    place = {node: number for number, node in enumerate(graph.nodes)}
    weights = np.zeros((len(place), len(place)))
    for a, b in graph.undirected:
        weights[place[a], place[b]] = rng.choice([-1, 1]) * rng.uniform(*strength)
    weights += weights.T
    block = np.ix_(continuous, continuous)
    weights[block] /= max(
        1, np.linalg.eigvalsh(weights[block]).max(initial=0) / (1 - _LEAST_EIGENVALUE)
    )
    return weights


def _couplings(
    weights: Floats, counts: list[int], heterogeneous: bool, rng: np.random.Generator
) -> list[dict[int, Floats]]:
    """Give each node, for each neighbour, what the products of their features add to the density.

    A discrete variable's features are the indicators of its levels, which it scores anew for each
    edge. A measurement's are ``x`` and ``-x² / 2``.
    """
    scores, precisions = {}, {}
    for node, other in np.argwhere(weights).tolist():
        scores[node, other] = np.array([1.0, 0.0])
        if count := counts[node]:
            ranks = rng.permutation(count)
            scores[node, other] = (ranks - ranks.mean()) / ranks.std()
            if heterogeneous and not counts[other]:
                precisions[node, other] = 2 * rng.permutation(ranks) / (count - 1)
    couplings: list[dict[int, Floats]] = [{} for _ in counts]
    for node, other in scores:
        couplings[node][other] = weights[node, other] * np.outer(
            scores[node, other], scores[other, node]
        )
    for (node, other), added in precisions.items():
        couplings[node][other][:, 1] = couplings[other][node][1] = abs(weights[node, other]) * added
    return couplings


def _gibbs(
    couplings: list[dict[int, Floats]], counts: list[int], n: int, rng: np.random.Generator
) -> list[Floats]:
    """Run a chain for each row, and give each node's values or the numbers of its levels."""
    biases = [rng.normal(0, 0.3, count) if count else [0.0, 1.0] for count in counts]
    ends = np.cumsum([1, *map(len, biases)]).tolist()
    features, spans = np.ones((ends[-1], n)), list(starmap(range, pairwise(ends)))
    updates = []
    for count, span, bias, around in zip(counts, spans, biases, couplings, strict=True):
        own = features[span.start : span.stop]
        own[:] = np.arange(count)[:, None] == rng.integers(count, size=n) if count else 0
        seen = np.array([0, *(row for other in around for row in spans[other])])
        slopes = np.column_stack([bias, *around.values()])
        if count:
            slopes = slopes[1:] - slopes[0]  # the log odds against the first level
        elif not slopes[1, 1:].any():
            slopes = slopes[:1]  # the precision is always 1
        used = slopes.any(axis=0)
        updates.append((count, own, slopes[:, used], seen[used]))
    for count, own, slopes, seen in updates * _SWEEPS:
        terms = slopes.dot(features.take(seen, 0))
        if count:
            totals = np.exp(terms, out=terms)
            totals[0] += 1
            for level in range(1, count - 1):
                totals[level] += totals[level - 1]
            drawn = rng.random(n) * totals[-1]
            own[0] = below = drawn <= 1
            for level in range(1, count - 1):
                own[level] = (reached := drawn <= totals[level - 1]) > below
                below = reached
            own[-1] = ~below
        else:
            noise = rng.standard_normal(n)
            if len(terms) == 1:
                np.add(terms[0], noise, out=own[0])
            else:
                own[0] = (terms[0] + noise * np.sqrt(terms[1])) / terms[1]
            own[1] = -0.5 * own[0] ** 2
    return [
        np.arange(count, dtype=float) @ own if count else own[0] for count, own, _, _ in updates
    ]
