"""Graphs with directed and bidirected edges, as one set of bits for each node.

Bit ``u`` of ``heads[v]`` is set if the edge between ``u`` and ``v`` has an arrowhead at ``v``. So
``u -> v`` sets one bit, as in a DAG, and ``u <-> v`` sets two.

References
----------
Richardson and Spirtes (2002). Ancestral graph Markov models. Annals of Statistics 30.
"""

from evograph.graphs.chordal import Rows, members

__all__ = [
    "closure",
    "is_ancestral_at",
    "m_separated",
    "maximal",
    "projected",
    "reach",
    "split",
    "transposed",
    "union",
]


def union(rows: Rows, nodes: int) -> int:
    """Join the rows of some nodes."""
    found = 0
    while nodes:
        lowest = nodes & -nodes
        found |= rows[lowest.bit_length() - 1]
        nodes ^= lowest
    return found


def reach(rows: Rows, nodes: int, within: int = -1) -> int:
    """Give the nodes and all that their rows lead to, such as their ancestors or districts."""
    newest = nodes
    while newest := union(rows, newest) & within & ~nodes:
        nodes |= newest
    return nodes


def closure(rows: Rows) -> list[int]:
    """Give each node's `reach`."""
    return [reach(rows, 1 << node) for node in range(len(rows))]


def transposed(rows: Rows) -> list[int]:
    """Turn each node's parents into each node's children."""
    columns = [0] * len(rows)
    for node, row in enumerate(rows):
        for other in members(row):
            columns[other] |= 1 << node
    return columns


def split(heads: Rows) -> tuple[list[int], list[int]]:
    """Give each node's parents, and its spouses: the nodes that a bidirected edge joins to it."""
    spouses = [row & column for row, column in zip(heads, transposed(heads), strict=True)]
    return [row ^ own for row, own in zip(heads, spouses, strict=True)], spouses


def is_ancestral_at(parents: Rows, spouses: Rows, node: int) -> bool:
    """Tell whether a node's edges keep an otherwise ancestral graph so.

    No node may be its own ancestor, or its spouse's.
    """
    above = reach(parents, parents[node])
    if above >> node & 1 or above & spouses[node]:
        return False
    in_laws = union(spouses, above | 1 << node) & ~(1 << node)
    return not reach(parents, in_laws) >> node & 1


def projected(parents: Rows, spouses: Rows, n_observed: int) -> tuple[list[int], list[int]]:
    """Give the parents and spouses among the first nodes, once all later ones are hidden.

    A pair can then be joined both ways at once.
    """
    observed = (1 << n_observed) - 1
    sources = [reach(parents, 1 << node, ~observed) for node in range(n_observed)]
    fed = transposed([*sources, *[0] * (len(parents) - n_observed)])
    return [union(parents, own) & observed for own in sources], [
        union(fed, own | union(spouses, own)) & ~(1 << node) for node, own in enumerate(sources)
    ]


def maximal(parents: Rows, spouses: Rows) -> list[int]:
    """Give the heads of the maximal ancestral graph with the same m-separations and ancestors.

    It joins each pair that no set separates, which is each pair with an inducing path.
    """
    ancestors, heads = closure(parents), list(parents)
    for node, own in enumerate(spouses):
        if not own:
            continue
        district = reach(spouses, 1 << node)
        for other in members((district | union(parents, district)) & ~(1 << node | parents[node])):
            colliders = reach(spouses, 1 << node, ancestors[node] | ancestors[other])
            if (colliders | union(parents, colliders)) >> other & 1:
                heads[node] |= (~ancestors[other] >> node & 1) << other
                heads[other] |= (~ancestors[node] >> other & 1) << node
    return heads


def m_separated(parents: Rows, spouses: Rows, first: int, second: int, given: int) -> bool:
    """Tell whether a set of nodes blocks every path between two others."""
    children = transposed(parents)
    by_tail, by_head, before = first, 0, None  # the nodes reached, by the mark that was met there
    while before != (before := (by_tail, by_head)):
        rising = by_tail & ~given | by_head & given
        by_tail |= union(parents, rising)
        by_head |= union(spouses, rising) | union(children, (by_tail | by_head) & ~given)
    return not (by_tail | by_head) & second
