"""What a graph says about independence and adjustment."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

lazy import networkx as nx

from evograph.foundation.errors import EvographError, quote, suggest
from evograph.graphs.adjustment import Adjustment, dags_of
from evograph.graphs.chordal import members
from evograph.graphs.graph import Graph, GraphLike, as_graph
from evograph.graphs.patterns import to_dag
lazy from evograph.graphs.ancestral import m_separated
lazy from evograph.graphs.identification import adjustment_despite_hidden
lazy from evograph.graphs.pags import rows_of_graph, to_mag

__all__ = [
    "adjustment_set",
    "adjustments_in",
    "d_separated",
    "implied_independences",
    "is_adjustment_set",
    "markov_blanket",
    "scored_graph",
]

type Nodes = Hashable | Iterable[Hashable]


def scored_graph(graph: GraphLike) -> Graph:
    """Give the DAG or ancestral graph that a result scored, or else the graph itself."""
    kind = getattr(getattr(graph, "space", None), "kind", None)
    held: Any = graph
    if kind is not None and kind.has_hidden:
        return as_graph(held.mag)
    return as_graph(held.dag if kind is not None and kind.has_dag else graph)


def _listed(graph: Graph, nodes: Nodes) -> list[Hashable]:
    is_one = (
        isinstance(nodes, str)
        or not isinstance(nodes, Iterable)
        or any(isinstance(nodes, tuple) and nodes == node for node in graph.nodes)
    )
    listed: list[Any] = [nodes] if is_one else list(nodes)  # type: ignore[arg-type]
    for node in listed:
        if node not in graph.nodes:
            raise EvographError(f"The graph has no node {node!r}.{suggest(node, graph.nodes)}")
    return listed


def _network(graph: Graph) -> Any:
    """Give a networkx graph with the same independences: undirected, or a DAG."""
    return (to_dag(graph) if graph.form.has_arrows else graph).to_networkx()


def d_separated(graph: GraphLike, a: Nodes, b: Nodes, given: Nodes = ()) -> bool:
    """Tell whether a graph makes ``a`` independent of ``b``, given some other nodes.

    Parameters
    ----------
    graph
        A DAG, a pattern, an undirected graph (where this is plain separation), a MAG or a PAG
        (where it is m-separation), or a result.
    a, b, given
        Each a node or several.

    Examples
    --------
    >>> collider = eg.Graph(directed=[("rain", "wet"), ("hose", "wet")])
    >>> eg.d_separated(collider, "rain", "hose"), eg.d_separated(collider, "rain", "hose", "wet")
    (True, False)
    """
    graph = scored_graph(graph)
    first, second, held = (set(_listed(graph, nodes)) for nodes in (a, b, given))
    if twice := first & second | (first | second) & held:
        raise EvographError(f"{quote(twice)} cannot be in more than one of a, b and given.")
    if graph.form.has_hidden:
        sets = (
            sum(1 << graph.nodes.index(node) for node in each) for each in (first, second, held)
        )
        return m_separated(*rows_of_graph(to_mag(graph), graph.nodes), *sets)
    network = _network(graph)
    if network.is_directed():
        return bool(nx.is_d_separator(network, first, second, held))
    network.remove_nodes_from(held)
    return not any(part & first and part & second for part in nx.connected_components(network))


def markov_blanket(graph: GraphLike, node: Hashable) -> list[Hashable]:
    """List the nodes given which a node is independent of all others.

    These are its parents, its children and their other parents, or its undirected neighbours.

    Examples
    --------
    >>> eg.markov_blanket(eg.Graph(directed=[("rain", "wet"), ("hose", "wet")]), "rain")
    ['wet', 'hose']
    """
    graph = scored_graph(graph)
    _listed(graph, [node])
    network = _network(graph)
    around = (nx.moral_graph(network) if network.is_directed() else network)[node]
    return [other for other in graph.nodes if other in around]


def implied_independences(graph: GraphLike) -> Iterator[tuple[Hashable, Hashable, list[Hashable]]]:
    """Yield each pair without an edge, and nodes that separate it.

    Those are the parents of the later node, or the neighbours of the one that has fewer.
    """
    graph = scored_graph(graph)
    network, place = _network(graph), {node: number for number, node in enumerate(graph.nodes)}
    if network.is_directed():
        order, around = list(nx.topological_sort(network)), network.pred
    else:
        order, around = sorted(network, key=network.degree, reverse=True), network.adj
    for number, later in enumerate(order):
        given = sorted(around[later], key=place.__getitem__)
        yield from ((node, later, given) for node in order[:number] if node not in around[later])


def _check_question(graph: Graph, cause: Hashable, outcome: Hashable) -> None:
    _listed(graph, [cause, outcome])
    if cause == outcome:
        raise EvographError(f"{cause!r} cannot be both the cause and the outcome.")
    if not graph.form.has_arrows:
        raise EvographError("An undirected graph says nothing of causes. Use learn_dag.")


def adjustments_in(graph: Graph, cause: Hashable, outcome: Hashable) -> list[Adjustment]:
    """Give the adjustment problem in each DAG that a graph stands for, numbered as its nodes."""
    _check_question(graph, cause, outcome)
    ends = graph.nodes.index(cause), graph.nodes.index(outcome)
    return [Adjustment(parents, *ends) for parents in dags_of(graph, ends[1])]


def adjustment_set(graph: GraphLike, cause: Hashable, outcome: Hashable) -> list[Hashable] | None:
    """Give the optimal set to adjust for, in a regression for the total effect of a cause.

    Of all valid sets, it gives the least variance: the parents of the nodes on causal paths,
    without those nodes and the cause.

    Parameters
    ----------
    graph
        A DAG or a pattern, or a result for its ``dag``. For a MAG, a PAG or the result of
        `learn_pag`, the set is valid whatever is hidden, but need not be optimal.
    cause, outcome
        Two nodes.

    Returns
    -------
    list or None
        None if no directed path leads from the cause to the outcome, so that the effect is zero.

    Raises
    ------
    EvographError
        If the DAGs of a pattern need different sets. `eg.effect` then gives each answer. Also
        if a hidden cause may confound the effect.

    References
    ----------
    Henckel, Perković and Maathuis (2022). Graphical criteria for efficient total effect estimation
    via adjustment in causal linear models. Journal of the Royal Statistical Society B 84.

    Examples
    --------
    >>> dag = eg.Graph(directed=[("age", "dose"), ("age", "pain"), ("dose", "pain")])
    >>> eg.adjustment_set(dag, "dose", "pain"), eg.adjustment_set(dag, "pain", "dose")
    (['age'], None)
    """
    if scored_graph(graph).form.has_hidden:
        _check_question(shown := as_graph(graph), cause, outcome)
        return adjustment_despite_hidden(shown, cause, outcome)
    graph = scored_graph(graph)
    problems = adjustments_in(graph, cause, outcome)
    if not any(problem.on_paths for problem in problems):
        return None
    for nodes in dict.fromkeys(problem.optimal for problem in problems if problem.on_paths):
        if all(problem.is_valid(nodes) for problem in problems):
            return [graph.nodes[node] for node in members(nodes)]
    raise EvographError(
        f"The effect of {cause!r} on {outcome!r} depends on directions that the graph leaves open. "
        "eg.effect gives each possible answer."
    )


def is_adjustment_set(graph: GraphLike, cause: Hashable, outcome: Hashable, nodes: Nodes) -> bool:
    """Tell whether adjusting for some nodes gives the total effect, in every DAG of a graph.

    Examples
    --------
    >>> dag = eg.Graph(directed=[("age", "dose"), ("age", "pain"), ("dose", "pain")])
    >>> [eg.is_adjustment_set(dag, "dose", "pain", nodes) for nodes in ([], ["age"])]
    [False, True]
    """
    graph = scored_graph(graph)
    chosen = sum({1 << graph.nodes.index(node) for node in _listed(graph, nodes)})
    return all(problem.is_valid(chosen) for problem in adjustments_in(graph, cause, outcome))
