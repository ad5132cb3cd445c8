"""Fitting a given graph to a table."""

from evograph.data.dataset import DataLike, as_dataset
from evograph.foundation.errors import plain_interrupts
from evograph.graphs.graph import GraphLike, as_graph
lazy from evograph.families.registry import FAMILIES
lazy from evograph.models.dag import DagModel
lazy from evograph.models.undirected import UndirectedModel

__all__ = ["family_of", "fit"]


@plain_interrupts()
def fit(
    data: DataLike, graph: GraphLike | str, family: str | None = None
) -> DagModel | UndirectedModel:
    """Fit a graph by maximum likelihood.

    Parameters
    ----------
    data
        A DataFrame, a 2-D array, the path of a table, or a `Dataset`.
    graph
        A DAG, a pattern (any of whose DAGs is fitted), an undirected graph, or a clique formula
        such as ``"smoke:phys + family"``. Columns that it leaves out are unconnected.
    family
        As in `learn_dag` or `learn_undirected`. By default that of a result given as ``graph``,
        and otherwise the columns' types decide.

    Returns
    -------
    DagModel or UndirectedModel
        With ``loglik``, ``n_params``, ``bic``, ``deviance``, ``df``, ``parameters`` and
        ``summary()``.

    Raises
    ------
    EvographError
        If the family cannot hold the graph, or the likelihood has no maximum that can be reached.

    Examples
    --------
    >>> eg.fit(eg.example(), eg.Graph(directed=[("altitude", "rainfall")])).n_params
    17
    """
    dataset = as_dataset(data)
    family = family_of(graph) if family is None else family
    if isinstance(graph, str) or not as_graph(graph).form.has_arrows:
        return UndirectedModel(dataset, graph, family)
    return DagModel(dataset, graph, family)


def family_of(graph: object) -> str | None:
    """Give the built-in family that a result or a fitted model has, or None for anything else."""
    family = getattr(graph, "settings", {}).get("family", getattr(graph, "family", None))
    return family if family in FAMILIES else None
