"""The kinds of graph that can be searched, and the forms in which graphs are shown."""

lazy from evograph.graphs.kinds.dag import DAG
lazy from evograph.graphs.kinds.kind import Kind
lazy from evograph.graphs.kinds.pag import PAG
lazy from evograph.graphs.kinds.undirected import UNDIRECTED

__all__ = ["DAG", "PAG", "UNDIRECTED", "Kind", "kind_named"]


def kind_named(name: str) -> Kind:
    """Give the kind that a file names."""
    return {kind.name: kind for kind in (DAG, UNDIRECTED, PAG)}[name]
