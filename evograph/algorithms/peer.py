"""Any outside learner, as an algorithm to compare with."""

from collections.abc import Callable
from dataclasses import dataclass
from graphlib import TopologicalSorter
from typing import Any

import pandas as pd

from evograph.algorithms.algorithm import Algorithm
from evograph.data.dataset import Dataset
from evograph.foundation.errors import EvographError
from evograph.genomes.binding import bind
from evograph.genomes.genome import Genome
from evograph.graphs.graph import Graph, as_graph
from evograph.graphs.space import Space
from evograph.runs.run import Run
from evograph.runs.snapshot import graph_to_data

__all__ = ["Peer"]


@dataclass(frozen=True)
class Peer(Algorithm):
    """An outside learner, whose graph is scored like any other. It can be a study's variant.

    A pattern gets the score of its DAGs. A partly directed graph that has none, as PC may give,
    gets that of one DAG with its adjacencies and arrows. A study measures the errors of the graph
    as it was given.

    Parameters
    ----------
    function
        From a DataFrame, whose discrete columns are categoricals, to an `eg.Graph`, a networkx
        graph, or an adjacency matrix as a DataFrame with arrows from row to column. It is handed
        the run's ``seed``, ``rng`` or ``problem`` if it has a parameter of that name.

    Examples
    --------
    >>> import networkx as nx
    >>> chow_liu = eg.Peer(
    ...     lambda table: nx.maximum_spanning_tree(nx.from_pandas_adjacency(table.corr().abs()))
    ... )
    >>> eg.learn_dag(eg.example(), algorithm=chow_liu).graph.n_edges
    7
    """

    function: Callable[..., Any]

    def __post_init__(self) -> None:
        if not callable(self.function):
            raise EvographError(f"Peer takes a function of a DataFrame, not {self.function!r}.")

    def initialise(self, run: Run) -> list[Genome]:
        """Call the learner. The run is charged for that, and not for the handing over."""
        space, context = (
            run.problem.space,
            {"seed": run.seed, "rng": run.rng, "problem": run.problem},
        )
        with run.budget.paused():
            table = _rows_of(run.problem.dataset)
        found = bind(self.function, context)(table)
        with run.budget.paused():
            graph = _graph_of(found, space)
            masks = space.encode(_member(graph, space))
            if fault := space.violation(masks):
                raise EvographError(f"The peer's graph {fault}.")
            run.details["peer's graph"] = graph_to_data(graph, space.columns)
            run.end()
            return [run.evaluate(run.encode(masks))]

    def advance(self, run: Run) -> list[Genome]:
        """Keep the answer, which the first generation has found."""
        return run.population


def _rows_of(dataset: Dataset) -> pd.DataFrame:
    """Give a row for each observation, as other programs know nothing of a column of counts."""
    table = dataset.to_frame()
    if len(table.columns) > len(dataset.names):
        table = table.iloc[table.index.repeat(table.iloc[:, -1]), :-1].reset_index(drop=True)
    return table


def _graph_of(found: Any, space: Space) -> Graph:
    if isinstance(found, pd.DataFrame):
        arcs = {(a, b) for (a, b), cell in found.stack().items() if cell}  # type: ignore[misc]
        links = {(a, b) for a, b in arcs if (b, a) in arcs}
        found = Graph(found.columns, arcs - links, links)
    graph = as_graph(found)
    graph.check_nodes(space.columns)
    return graph


def _member(graph: Graph, space: Space) -> Any:
    try:
        return space.kind.member(graph)
    except EvographError:
        if not space.kind.has_dag:
            raise
    graph.check_edges(["directed", "undirected"], "A search for a DAG")
    order = TopologicalSorter(graph.parents()).static_order()
    ranks = {node: rank for rank, node in enumerate(order)}
    return Graph(graph.nodes, [(a, b) if ranks[a] < ranks[b] else (b, a) for a, b in graph.pairs])
