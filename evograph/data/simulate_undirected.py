"""Random undirected graphs, and Gaussian, discrete or mixed data from them."""

from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from evograph.data.simulate_linear import Seed, random_dag
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError, check_count, check_number
from evograph.graphs.graph import Graph, GraphLike, as_graph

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
        values = _gibbs(weights, counts.tolist(), n, heterogeneous, rng)
    else:
        root = np.linalg.cholesky(np.linalg.inv(np.eye(len(weights)) - weights))
        values = root @ rng.normal(size=(len(weights), n))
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


def _gibbs(
    weights: Floats, counts: list[int], n: int, heterogeneous: bool, rng: np.random.Generator
) -> Floats:
    """Sample the density whose edges each add ``weight × score × score`` to its logarithm.

    A measurement is its own score. A discrete variable scores its levels anew for each edge, and
    may add to the precision of the measurement at the other end.
    """
    neighbours = [np.flatnonzero(row).tolist() for row in weights]
    scores, precisions = {}, {}
    for node, count in enumerate(counts):
        for other in neighbours[node] if count else ():
            ranks = rng.permutation(count)
            scores[node, other] = (ranks - ranks.mean()) / ranks.std()
            if heterogeneous and not counts[other]:
                precisions[node, other] = (
                    2 * abs(weights[node, other]) * rng.permutation(ranks) / (count - 1)
                )
    biases = [rng.normal(0, 0.3, count) for count in counts]
    state = [rng.integers(count, size=n) if count else np.zeros(n) for count in counts]
    for node in [*range(len(counts))] * _SWEEPS:
        around = neighbours[node]
        pulls = np.zeros((len(around), n))
        for pull, other in zip(pulls, around, strict=True):
            seen = scores[other, node].take(state[other]) if counts[other] else state[other]
            np.multiply(seen, weights[node, other], out=pull)
        if not counts[node]:
            precision = 1 + sum(
                precisions[other, node][state[other]]
                for other in around
                if (other, node) in precisions
            )
            state[node] = pulls.sum(axis=0) / precision + rng.normal(size=n) / np.sqrt(precision)
            continue
        own = np.reshape([scores[node, other] for other in around], (-1, counts[node]))
        logs = biases[node][:, None] + own.T @ pulls
        for other in around:
            if (node, other) in precisions:
                logs -= np.outer(precisions[node, other], state[other] ** 2 / 2)
        odds = np.exp(logs - logs.max(axis=0))
        chance = rng.random(n) * odds.sum(axis=0)
        state[node] = np.zeros(n, np.int64)
        for level in odds[:-1]:
            chance -= level
            state[node] += chance > 0
    return np.array(state, np.float64)
