"""Undirected graphs as clique formulas, such as ``cf,be,bd,ac`` or ``smoke:phys + family``."""

import re
from collections.abc import Hashable, Iterable
from itertools import combinations

lazy import networkx as nx

from evograph.foundation.errors import EvographError, suggest
from evograph.graphs.graph import Graph, GraphLike, as_graph

__all__ = ["from_formula", "to_formula"]

_TOKEN = re.compile(r"`(?:[^`]|``)*`|[+,:*`]|[^+,:*`]+")
_PLAIN = re.compile(r"[\w.]+")


def to_formula(graph: GraphLike) -> str:
    """Write an undirected graph as its maximal cliques, largest first.

    Parameters
    ----------
    graph
        If every name is one letter, they are run together. Names with spaces or signs in them
        stand in backticks.

    Examples
    --------
    >>> to_formula(eg.Graph("abcd", undirected=["ab", "bc", "ac"]))
    'abc,d'
    >>> to_formula(eg.Graph(["smoke", "phys", "blood group"], undirected=[("smoke", "phys")]))
    'smoke:phys + `blood group`'
    """
    graph = as_graph(graph)
    if graph.n_edges > len(graph.undirected):
        raise EvographError("Only an undirected graph has a clique formula.")
    place = {node: number for number, node in enumerate(graph.nodes)}
    numbered = nx.empty_graph(len(place))
    numbered.add_edges_from((place[a], place[b]) for a, b in graph.undirected)
    cliques = sorted(map(sorted, nx.find_cliques(numbered)), key=lambda c: (-len(c), c))
    names = [str(node) for node in graph.nodes]
    if all(len(name) == 1 and name.isalpha() for name in names):
        return ",".join("".join(names[node] for node in clique) for clique in cliques)
    names = [name if _PLAIN.fullmatch(name) else f"`{name.replace('`', '``')}`" for name in names]
    return " + ".join(":".join(names[node] for node in clique) for clique in cliques)


def from_formula(text: str, nodes: Iterable[Hashable]) -> Graph:
    """Read a clique formula.

    Parameters
    ----------
    text
        Cliques parted by ``+`` or ``,``, and names within one by ``:`` or ``*``. One-letter names
        may be run together. A leading ``~`` is skipped, as in R.
    nodes
        The nodes of the graph. Those that the formula leaves out are unconnected.

    Examples
    --------
    >>> print(from_formula("ab,bc", "abcd"))
    a -- b
    b -- c
    unconnected: d
    """
    nodes = list(nodes)
    known = {str(node): node for node in nodes}
    tokens = [token.strip() for token in _TOKEN.findall(text.strip().removeprefix("~"))]
    tokens = [token for token in tokens if token]
    words, signs = tokens[::2], tokens[1::2]
    if len(words) == len(signs) or {*words} & {*"+,:*`"} or {*signs} - {*"+,:*"}:
        raise EvographError(
            f"Cannot read the formula {text!r}. Write cliques as in 'smoke:phys + family' or "
            "'cf,be,bd', with backticks around a name that has a sign in it."
        )
    cliques: list[list[Hashable]] = []
    for sign, word in zip(["+", *signs], words, strict=True):
        if sign in "+,":
            cliques.append([])
        cliques[-1] += _named_by(word, known)
    edges = [edge for clique in cliques for edge in combinations(dict.fromkeys(clique), 2)]
    return Graph(nodes, undirected=edges, kind="undirected")


def _named_by(word: str, known: dict[str, Hashable]) -> list[Hashable]:
    quoted = word.startswith("`")
    name = word[1:-1].replace("``", "`") if quoted else word
    if name in known:
        return [known[name]]
    if not quoted and all(letter.isalpha() and letter in known for letter in name):
        return [known[letter] for letter in name]
    raise EvographError(f"The formula names {name!r}, which is no column.{suggest(name, known)}")
