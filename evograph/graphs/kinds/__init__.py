"""The kinds of graph that can be searched, and the forms in which graphs are shown."""

lazy from evograph.graphs.kinds.dag import DAG
lazy from evograph.graphs.kinds.kind import Kind
lazy from evograph.graphs.kinds.undirected import UNDIRECTED

__all__ = ["DAG", "UNDIRECTED", "Kind"]
