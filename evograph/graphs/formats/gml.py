"""GML as networkx writes it, which is what DoWhy loads."""

lazy import networkx as nx

from evograph.foundation.errors import EvographError
from evograph.graphs.graph import Graph

__all__ = ["read_gml", "write_gml"]


def write_gml(graph: Graph) -> str:
    """Write a pattern's undirected edge as two opposite arcs with ``kind "undirected"``."""
    return "\n".join(nx.generate_gml(graph.to_networkx())) + "\n"


def read_gml(text: str) -> Graph:
    """Read a graph whose nodes are named by their labels, or else by their ids."""
    try:
        graph = nx.parse_gml(text, label="id")
    except (nx.NetworkXError, AttributeError, TypeError, IndexError) as error:
        raise EvographError(f"The file is not valid GML: {error}.") from error
    names = {node: str(data.get("label", node)) for node, data in graph.nodes(data=True)}
    Graph(names.values())  # refuses a label that two nodes share, which relabelling would merge
    return Graph.from_networkx(nx.relabel_nodes(graph, names))
