"""Linear Gaussian data from a random DAG in which some common causes are hidden."""

from collections import Counter
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from evograph.foundation.errors import EvographError, check_count
from evograph.graphs.graph import Graph
from evograph.graphs.pags import to_pag
from evograph.models.simulation.linear import Seed, random_dag, simulate_linear

__all__ = ["Confounded", "simulate_hidden"]

_TRIES = 200


class Confounded(NamedTuple):
    """A sample without its hidden columns, and the truth behind it."""

    data: pd.DataFrame
    pag: Graph
    dag: Graph
    hidden: tuple[Hashable, ...]


def simulate_hidden(
    n_observed: int, n_hidden: int, n: int, *, degree: float = 3.0, seed: Seed = 0
) -> Confounded:
    """Draw a DAG, a linear model and a sample, and hide nodes that have two children or more.

    Parameters
    ----------
    n_observed, n_hidden
        How many nodes of each sort. The observed are ``x1``, ``x2`` and so on, and the hidden
        ``h1``, ``h2`` and so on. A hidden node may have parents.
    n
        The number of rows.
    degree
        The mean number of edges at a node of the whole DAG.
    seed
        A number or a NumPy generator.

    Returns
    -------
    Confounded
        The ``data``, the true ``pag``, the whole ``dag``, and its ``hidden`` nodes.

    Examples
    --------
    >>> truth = eg.simulate_hidden(10, 2, 1000)
    >>> truth.data.shape, truth.hidden, truth.pag.kind
    ((1000, 10), ('h1', 'h2'), 'pag')
    """
    check_count("n_observed", n_observed, 1)
    check_count("n_hidden", n_hidden)
    rng = np.random.default_rng(seed)
    for _ in range(_TRIES):
        drawn = random_dag(n_observed + n_hidden, degree, seed=rng)
        n_children = Counter(source for source, _ in drawn.directed)
        if len(common := [node for node in drawn.nodes if n_children[node] > 1]) >= n_hidden:
            break
    else:
        raise EvographError(
            f"A DAG of degree {degree:g} seldom has {n_hidden} common causes. Raise the degree."
        )
    chosen = [common[place] for place in rng.permutation(len(common))[:n_hidden]]
    kept = (node for node in drawn.nodes if node not in chosen)
    names = {node: f"x{number}" for number, node in enumerate(kept, 1)}
    names |= {node: f"h{number}" for number, node in enumerate(chosen, 1)}
    dag = Graph(names.values(), [(names[a], names[b]) for a, b in drawn.directed])
    hidden = dag.nodes[n_observed:]
    data = simulate_linear(dag, n, seed=rng).drop(columns=list(hidden))
    return Confounded(data, to_pag(dag, hidden), dag, hidden)
