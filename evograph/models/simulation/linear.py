"""Random DAGs, and linear Gaussian data from them."""

from graphlib import TopologicalSorter

import numpy as np
import pandas as pd

from evograph.families.gaussian.distribution import LinearGaussian
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import check_choice, check_count, check_number
from evograph.graphs.graph import Graph, GraphLike, as_graph
from evograph.graphs.patterns import to_dag

__all__ = ["Seed", "example", "random_dag", "simulate_linear"]

Seed = int | np.random.Generator


def random_dag(
    n_variables: int, degree: float = 2.0, *, shape: str = "uniform", seed: Seed = 0
) -> Graph:
    """Draw a DAG over ``x1``, ``x2`` and so on, whose numbers say nothing of the causal order.

    Parameters
    ----------
    n_variables
        The number of nodes.
    degree
        The mean number of edges at a node, which is twice the mean number of parents.
    shape
        ``"uniform"`` makes all pairs equally likely. ``"scale-free"`` attaches each new node to
        earlier ones in proportion to their degrees, and then directs the edges along a random
        order.
    seed
        A number or a NumPy generator.

    Examples
    --------
    >>> eg.random_dag(10, degree=3)
    <Graph (dag): 10 nodes, 15 edges>
    """
    check_count("n_variables", n_variables, 1)
    check_number("degree", degree, 0, max(n_variables - 1, 2))
    check_choice("shape", shape, ("uniform", "scale-free"))
    rng = np.random.default_rng(seed)
    if shape == "uniform":
        pairs = np.column_stack(np.triu_indices(n_variables, 1))
        n_edges = min(round(degree * n_variables / 2), len(pairs))
        edges = pairs[rng.choice(len(pairs), n_edges, replace=False)].tolist()
    else:
        edges, degrees = [], np.zeros(n_variables)
        for node in range(1, n_variables):
            count = min(node, round(degree * (node + 1) / 2) - len(edges))
            pull = np.maximum(degrees[:node], 1)
            chosen = rng.choice(node, count, replace=False, p=pull / pull.sum())
            edges += [(other, node) for other in chosen]
            degrees[chosen] += 1
            degrees[node] = count
        edges = np.sort(rng.permutation(n_variables)[np.array(edges, int).reshape(-1, 2)]).tolist()
    names = [f"x{number + 1}" for number in range(n_variables)]
    shuffled = [names[index] for index in rng.permutation(n_variables)]
    return Graph(names, [(shuffled[a], shuffled[b]) for a, b in edges])


def simulate_linear(
    dag: GraphLike,
    n: int,
    *,
    weights: tuple[float, float] = (0.25, 1.0),
    noise: tuple[float, float] = (0.5, 2.0),
    standardise: bool = True,
    seed: Seed = 0,
) -> pd.DataFrame:
    """Draw a linear model with normal noise on a DAG, and a sample from it.

    Parameters
    ----------
    dag
        The causal graph.
    n
        The number of rows.
    weights
        The range of the coefficients' sizes. Their signs are random.
    noise
        The range of the noise variances.
    standardise
        Whether to scale each column to mean 0 and variance 1, since the raw variances give the
        causal order away.
    seed
        A number or a NumPy generator.

    Examples
    --------
    >>> eg.simulate_linear(eg.random_dag(5), 100).shape
    (100, 5)
    """
    check_count("n", n, 2)
    dag, rng = to_dag(as_graph(dag)), np.random.default_rng(seed)
    parents, columns = dag.parents(), dict.fromkeys(dag.nodes, np.empty(0))
    for node in TopologicalSorter(parents).static_order():
        variance, draws = rng.uniform(*noise), rng.standard_normal(n)
        slopes = [(2 * rng.integers(2) - 1) * rng.uniform(*weights) for _ in parents[node]]
        regression = LinearGaussian(np.array([0, *slopes, variance]))
        columns[node] = regression.respond([columns[parent] for parent in parents[node]], draws)
    values = np.column_stack(list(columns.values()))
    if standardise:
        values = (values - values.mean(axis=0)) / values.std(axis=0)
    return pd.DataFrame(values, columns=pd.Index(dag.nodes, tupleize_cols=False))


def example() -> pd.DataFrame:
    """Give a small made-up table: 500 fields of a farm, simulated from a linear model.

    Examples
    --------
    >>> eg.example().shape
    (500, 8)
    """
    effects: dict[str, dict[str, float]] = {
        "altitude": {},
        "rainfall": {"altitude": 0.8},
        "temperature": {"altitude": -0.9},
        "irrigation": {},
        "soil moisture": {"rainfall": 0.8, "irrigation": 0.7},
        "pests": {"temperature": 0.6},
        "growth": {"soil moisture": 0.7, "temperature": 0.6},
        "harvest": {"growth": 0.9, "pests": -0.6},
    }
    rng, columns = np.random.default_rng(1), dict[str, Floats]()
    for name, causes in effects.items():
        regression = LinearGaussian(np.array([0, *causes.values(), 1.0]))
        columns[name] = regression.sample([columns[cause] for cause in causes], 500, rng)
    return pd.DataFrame(columns).round(3)
