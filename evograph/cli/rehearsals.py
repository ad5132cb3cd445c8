"""Small jobs that between them use every kernel, so that running them fills the cache."""

from typing import Any

import numpy as np
import pandas as pd

import evograph as eg
from evograph.genomes.genome import Genome
from evograph.genomes.ordering_operators import mutate_regions

__all__ = ["EVERYTHING", "gaussian_posterior", "linked_posterior"]

_ONCE, _BRIEFLY = eg.Stop(generations=0), eg.Stop(generations=12)


def gaussian_posterior() -> None:
    """Use what follows the search of a clean Gaussian table, and not that search itself."""
    options: dict[str, Any] = {"algorithm": "greedy", "genome": "ordering", "stop": _ONCE}
    _ = eg.learn_dag(eg.example(), score="bic", **options).edges


def linked_posterior() -> None:
    """Use the search and the sampler that all other families share."""
    _ = eg.learn_dag(eg.example(), family="mixed", stop=_ONCE).edges


def _mixed_table(n_discrete: int = 3) -> pd.DataFrame:
    graph = eg.random_graph(10, 3.5)
    return eg.simulate_undirected(graph, 600, levels=dict.fromkeys(graph.nodes[:n_discrete], 3))


def _consult(result: eg.Result) -> None:
    _ = str(result), result.edges, result.alternatives


def _search_dags(table: Any, **model: Any) -> None:
    for algorithm in ("memetic", "elitist", "exact"):
        result = eg.learn_dag(table, algorithm=algorithm, stop=_BRIEFLY, **model)
    _consult(result)


def _vary(toolbox: Any) -> None:
    pair: list[Genome] = toolbox.population(2)
    for _ in range(40):  # enough for each of a slot's operators to be drawn
        pair = [toolbox.mutate(each)[0] for each in toolbox.mate(*pair)]


def gaussian_dags() -> None:
    """Use every algorithm and genome on clean Gaussian tables, long and short."""
    table = eg.example()
    _search_dags(table)
    _search_dags(table, score="bge")
    for genome in ("ordering", "edge-states"):
        for improve in (True, False):
            _vary(eg.dag_toolbox(table, genome=genome, improve=improve))
    mutate_regions(eg.dag_toolbox(table).individual())
    eg.learn_dag(table, algorithm="annealing", stop=_BRIEFLY)
    eg.fit(table, eg.learn_dag(table.head(10), family="gaussian", stop=_ONCE)).summary()


def other_families() -> None:
    """Use each family whose model is linked to the search, and the pseudo-likelihood."""
    mixed, discrete, measured = _mixed_table(), _mixed_table(10), eg.example()
    curved = measured.assign(harvest=np.square(measured["growth"] - measured["growth"].mean()))
    curved["harvest"] += measured["harvest"].rank()
    for table, family in (
        (mixed, "adaptive"),
        (curved, "adaptive"),
        (discrete, "discrete"),
        (mixed, "mixed"),
        (measured, "additive"),
        (mixed, "conditional-gaussian"),
    ):
        _search_dags(table, family=family)
        eg.fit(table, eg.learn_dag(table, family=family, stop=_ONCE)).summary()
    _consult(eg.learn_undirected(mixed, stop=_BRIEFLY))


def undirected_graphs() -> None:
    """Use the exact fits of each family of undirected graphs."""
    wide = eg.simulate_undirected(eg.random_graph(70, 2), 300)
    for table, family in (
        (eg.example(), "gaussian"),
        (wide, "gaussian"),
        (_mixed_table(10), "discrete"),
        (_mixed_table(), "homogeneous"),
        (_mixed_table(6), "heterogeneous"),
    ):
        _consult(result := eg.learn_undirected(table, family=family, stop=_BRIEFLY))
        eg.fit(table, result).summary()
    eg.learn_undirected(eg.example(), algorithm="forward")


def hidden_causes() -> None:
    """Use RICF and the chain over DAGs with hidden nodes."""
    _consult(eg.learn_pag(eg.example(), stop=_ONCE))


EVERYTHING = (other_families, gaussian_dags, undirected_graphs, hidden_causes)
