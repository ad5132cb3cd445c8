"""GML and GraphML, through networkx."""

from typing import Any
from xml.etree.ElementTree import ParseError

lazy import networkx as nx

from evograph.foundation.errors import EvographError
from evograph.graphs.formats.assembly import assemble, marked_edges
from evograph.graphs.graph import Graph

__all__ = ["read_gml", "read_graphml", "write_gml", "write_graphml"]

_FAULTS = (AttributeError, LookupError, ParseError, RecursionError, TypeError, ValueError)


def write_gml(graph: Graph) -> str:
    """Write what `Graph.to_networkx` gives, which is what DoWhy loads."""
    return "\n".join(nx.generate_gml(graph.to_networkx())) + "\n"


def write_graphml(graph: Graph) -> str:
    """Write what `Graph.to_networkx` gives."""
    return "\n".join(nx.generate_graphml(graph.to_networkx())) + "\n"


def read_gml(text: str) -> Graph:
    """Read a graph whose nodes go by their labels, or else their names, or else their ids."""
    try:
        network = nx.parse_gml(text, label="id")
    except (nx.NetworkXError, *_FAULTS) as error:
        raise EvographError(f"The file is not valid GML: {error}.") from error
    return _from_network(network)


def read_graphml(text: str) -> Graph:
    """Read a graph whose nodes go by their labels, or else their names, or else their ids."""
    try:
        network = nx.parse_graphml(text.lstrip())
    except (nx.NetworkXError, *_FAULTS) as error:
        raise EvographError(f"The file is not valid GraphML: {error}.") from error
    return _from_network(network)


def _from_network(network: nx.Graph[Any]) -> Graph:
    names = {
        node: str(next((data[key] for key in ("label", "name") if data.get(key, "") != ""), node))
        for node, data in network.nodes(data=True)
    }
    weighted = network.edges(data=True)
    kept = [(a, b, data) for a, b, data in weighted if data.get("weight") != 0]
    network.clear_edges()
    network.add_edges_from(kept)
    graph = Graph.from_networkx(network)
    edges = [(names[a], names[b], ends) for a, b, ends in marked_edges(graph)]
    kind = str(network.graph.get("kind")) if network.is_directed() else graph.kind
    return assemble(names.values(), edges, kind)
