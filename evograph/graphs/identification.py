"""Whether a PAG or a MAG lets a total effect be found by adjustment, despite hidden causes.

References
----------
Perković, Textor, Kalisch and Maathuis (2018). Complete graphical characterization and construction
of adjustment sets in Markov equivalence classes of ancestral graphs. Journal of Machine Learning
Research 18.
"""

from collections.abc import Hashable

from evograph.foundation.errors import EvographError
from evograph.graphs.ancestral import m_separated, reach, transposed, union
from evograph.graphs.chordal import members
from evograph.graphs.graph import Graph
from evograph.graphs.pags import rows_of_graph, to_mag

__all__ = ["NotIdentifiedError", "adjustment_despite_hidden"]


class NotIdentifiedError(EvographError):
    """The graph leaves an effect open, however many rows there are."""


def adjustment_despite_hidden(
    graph: Graph, cause: Hashable, outcome: Hashable
) -> list[Hashable] | None:
    """Give a set that is valid whatever is hidden, or None if the effect is zero.

    Examples
    --------
    >>> pag = eg.to_pag(eg.Graph(directed=["ax", "bx", "xy"]))
    >>> adjustment_despite_hidden(pag, "x", "y"), adjustment_despite_hidden(pag, "y", "x")
    ([], None)
    """
    nodes = graph.nodes
    place = {node: number for number, node in enumerate(nodes)}
    x, y = place[cause], place[outcome]
    adjacent, heads = [0] * len(nodes), [0] * len(nodes)
    for (a, b), mark in graph.marks().items():
        adjacent[place[b]] |= 1 << place[a]
        heads[place[b]] |= (mark == "arrow") << place[a]
    onward = [row & ~own for row, own in zip(adjacent, heads, strict=True)]  # possible children
    back = transposed(onward)
    leads_on = reach(back, 1 << y, ~(1 << x))
    if not (firsts := onward[x] & leads_on):
        return None
    refusal = f"The graph does not identify the effect of {cause!r} on {outcome!r} by adjustment"
    sure = rows_of_graph(Graph(nodes, graph.directed), nodes)[0]
    married = [row & column for row, column in zip(heads, transposed(heads), strict=True)]
    for first in members(firsts):
        # An arrow is visible if a path of colliders, all parents of its head, comes from afar.
        afar = union(heads, reach(married, 1 << x, sure[first])) & ~adjacent[first] & ~(1 << first)
        if not (sure[first] >> x & 1 and afar):
            raise NotIdentifiedError(
                f"{refusal}: a hidden cause of {cause!r} and {nodes[first]!r} cannot be ruled out."
            )
    forbidden = reach(onward, reach(onward, firsts, leads_on), ~(1 << x)) | 1 << x
    chosen = reach(back, 1 << x | 1 << y) & ~forbidden
    parents, spouses = rows_of_graph(to_mag(graph), nodes)
    for first in members(firsts):
        parents[first] &= ~(1 << x)
    if not m_separated(parents, spouses, 1 << x, 1 << y, chosen):
        raise NotIdentifiedError(f"{refusal}: no set of columns blocks the paths that confound it.")
    for node in members(chosen & ~union(adjacent, forbidden & leads_on)):  # these only add noise
        if m_separated(parents, spouses, 1 << x, 1 << y, chosen ^ 1 << node):
            chosen ^= 1 << node
    return [nodes[node] for node in members(chosen)]
