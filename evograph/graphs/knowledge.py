"""What is known about the graph before the search."""

import os
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import replace
from itertools import product
from numbers import Integral
from typing import Any, Self

import numpy as np

from evograph.foundation.errors import EvographError, check_choice, check_count, quote, suggest
from evograph.graphs.graph import Edge, Graph
from evograph.graphs.knowledge_files import read_tetrad_knowledge, wildcard
from evograph.graphs.space import Space
from evograph.numerics.masks import pack, unpack

__all__ = ["Knowledge"]

_EDGE_LISTS = ("required", "forbidden", "required_adjacencies", "forbidden_adjacencies")
_ARGUMENTS = ("roots", "sinks", *_EDGE_LISTS, "tiers", "forbid_within", "max_parents")
_OTHERS = "*"


class Knowledge:
    """Constraints that every graph of a search keeps.

    In a search for an undirected graph, ``required`` and ``forbidden`` name pairs in either order,
    and roots, sinks, tiers and a parent limit are refused. In a name that is not a column's, ``*``
    stands for any text. A column that several tiers match is in the one that spells out most of its
    name. What is said of a column that ``columns=`` or ``exclude=`` leaves out is passed over.

    Parameters
    ----------
    roots
        Columns that no other causes, such as age or a randomised treatment.
    sinks
        Columns that cause no other, such as the final outcome.
    required, forbidden
        (source, target) pairs. Forbidding an edge leaves its reverse allowed.
    required_adjacencies, forbidden_adjacencies
        Pairs that must, or must not, be joined in either direction.
    tiers
        Lists of names, earliest first. No edge points to an earlier tier. Other names are free,
        unless one tier is ``"*"``: all columns that are in no other tier, and no root or sink.
    forbid_within
        The tiers with no edge inside, by position from 0, or True for all.
    max_parents
        The most parents that a node may have.

    Raises
    ------
    EvographError
        If the constraints contradict each other, or there is a single tier, which says nothing.

    Examples
    --------
    >>> eg.Knowledge(roots=["age", "sex"], sinks="death")
    Knowledge(roots=['age', 'sex'], sinks=['death'])
    >>> eg.Knowledge(tiers=[["age", "sex"], "*", ["income"]], forbid_within=[0])
    Knowledge(tiers=[['age', 'sex'], ['*'], ['income']], forbid_within=[0])
    """

    def __init__(
        self,
        *,
        roots: Iterable[Hashable] = (),
        sinks: Iterable[Hashable] = (),
        required: Iterable[Edge] = (),
        forbidden: Iterable[Edge] = (),
        required_adjacencies: Iterable[Edge] = (),
        forbidden_adjacencies: Iterable[Edge] = (),
        tiers: Iterable[Iterable[Hashable]] = (),
        forbid_within: Iterable[int] | bool = (),
        max_parents: int | None = None,
    ) -> None:
        self.roots, self.sinks = _group("roots", roots), _group("sinks", sinks)
        self.required = _pairs("required", required)
        self.forbidden = _pairs("forbidden", forbidden)
        self.required_adjacencies = _pairs("required_adjacencies", required_adjacencies)
        self.forbidden_adjacencies = _pairs("forbidden_adjacencies", forbidden_adjacencies)
        self.tiers = tuple(map(_tier, _listed("tiers", tiers)))
        if isinstance(forbid_within, bool):
            forbid_within = range(len(self.tiers) * forbid_within)
        closed = _listed("forbid_within", forbid_within)
        if not all(
            isinstance(tier, Integral) and tier in range(len(self.tiers)) for tier in closed
        ):
            raise EvographError(
                f"forbid_within must list positions, from 0, among the {len(self.tiers)} tiers, "
                f"not {closed}."
            )
        self.forbid_within = tuple(sorted(set(map(int, closed))))
        if max_parents is not None:
            check_count("max_parents", max_parents)
        self.max_parents = None if max_parents is None else int(max_parents)
        self._check()

    @classmethod
    def read(cls, path: str | os.PathLike[str], *, encoding: str | None = None) -> Self:
        r"""Load one of Tetrad's knowledge files, or the knowledge below its data or covariances.

        Examples
        --------
        >>> file = getfixture("tmp_path") / "knowledge.txt"
        >>> _ = file.write_text("/knowledge\naddtemporal\n1* age sex\n2 income\n")
        >>> eg.Knowledge.read(file).tiers
        (('age', 'sex'), ('income',))
        """
        settings = read_tetrad_knowledge(path, encoding)
        if len(settings["tiers"]) == 1 and not settings["forbid_within"]:
            # Tetrad allows an idle tier, so it is a fault only where the file says nothing else.
            if any(settings.get(name) for name in _EDGE_LISTS):
                del settings["tiers"]
            else:
                raise EvographError(
                    f"{path} has a single tier, which constrains nothing. To put it before all "
                    "other columns, add a later tier that holds the name *."
                )
        return cls(**settings)

    def to_dict(self) -> dict[str, Any]:
        """Give the constraints that are set, as lists that JSON can hold.

        Examples
        --------
        >>> eg.Knowledge(required=[("a", "b")], max_parents=2).to_dict()
        {'required': [['a', 'b']], 'max_parents': 2}
        """
        settings = {name: [*map(list, getattr(self, name))] for name in (*_EDGE_LISTS, "tiers")}
        whole = {
            "roots": [*self.roots],
            "sinks": [*self.sinks],
            **settings,
            "forbid_within": [*self.forbid_within],
            "max_parents": self.max_parents,
        }
        return {name: value for name, value in whole.items() if value not in ([], None)}

    @classmethod
    def from_dict(cls, settings: Mapping[str, Any]) -> Self:
        """Undo `to_dict`.

        Examples
        --------
        >>> eg.Knowledge.from_dict({"required": [["a", "b"]]}).required
        (('a', 'b'),)
        """
        for name in settings:
            check_choice("kind of knowledge", name, _ARGUMENTS)
        return cls(**settings)

    def constrain(self, space: Space, left_out: Collection[Hashable] = ()) -> Space:
        """Give the part of a space of graphs that keeps these constraints.

        They may also name the table's columns that were ``left_out``, to no effect.

        Raises
        ------
        EvographError
            If a name is unknown, or no graph of the space keeps them.

        Examples
        --------
        >>> space = Space.unconstrained("ab", directed=True)
        >>> space = eg.Knowledge(forbidden=[("a", "b")]).constrain(space)
        >>> space.allows("a", "b"), space.allows("b", "a")
        (False, True)
        """
        known, index, kind = self._with_names_of(space.columns, left_out), space.index, space.kind
        allowed, required = unpack(space.allowed), unpack(space.required)
        allowed[[index[name] for name in known.roots if name in index], :] = False
        allowed[:, [index[name] for name in known.sinks if name in index]] = False
        forbidden = [*known.forbidden, *_both_ways(known.forbidden_adjacencies)]
        for source, target in kind.arcs(forbidden):
            if source in index and target in index:
                allowed[index[target], index[source]] = False
        earlier: list[int] = []
        for rank, tier in enumerate(known.tiers):
            nodes = [index[name] for name in tier if name in index]
            allowed[np.ix_(earlier + nodes if rank in known.forbid_within else earlier, nodes)] = 0
            earlier += nodes
        arrows = dict.fromkeys(e for e in known.required if e[::-1] not in kind.arcs([e]))
        try:
            Graph(directed=arrows)
        except EvographError as cycle:
            raise EvographError(f"The required edges cannot all hold. {cycle}") from None
        for a, b in known.required + known.required_adjacencies:
            if aside := [name for name in (a, b) if name not in index]:
                raise EvographError(
                    f"An edge between {a!r} and {b!r} is required, but {aside[0]!r} is set aside "
                    "and can have none."
                )
            source, target = index[a], index[b]
            required[source, target] = required[target, source] = True
            if (a, b) in arrows:
                allowed[source, target] = False
            if not (allowed[target, source] or allowed[source, target]):
                is_possible = space.allows(a, b) or ((a, b) not in arrows and space.allows(b, a))
                cause = "the family of models does not allow it"
                cause = "it is also forbidden" if is_possible else cause
                arrow = "->" if (a, b) in arrows else "--"
                raise EvographError(f"The edge {a} {arrow} {b} is required, but {cause}.")
        limit = space.max_parents if self.max_parents is None else self.max_parents
        narrowed = replace(
            space,
            allowed=pack(allowed),
            required=pack(required),
            max_parents=min(limit, space.max_parents),
        )
        kind.check_knowledge(self, narrowed)
        return narrowed

    def _with_names_of(
        self, columns: Iterable[Hashable], left_out: Collection[Hashable]
    ) -> Knowledge:
        """Replace each name by the columns it stands for. A file can only spell 3 as '3'."""
        exact = {column: column for column in (*left_out, *columns)}
        spelled, absent = {str(column): column for column in exact}, set(left_out)

        def matches(name: Hashable) -> list[Hashable]:
            return [column for column in in_table(name) if column not in absent]

        def in_table(name: Hashable) -> list[Hashable]:
            if name in exact or str(name) in spelled:
                return [exact[name] if name in exact else spelled[str(name)]]
            pattern = wildcard(str(name))
            if found := [column for text, column in spelled.items() if pattern.fullmatch(text)]:
                return found
            hint = suggest(name, exact) or f" The columns are {quote(exact)}."
            raise EvographError(f"The knowledge names {name!r}, which is not a column.{hint}")

        def expanded(pairs: Iterable[Edge]) -> list[Edge]:
            return [(u, v) for a, b in pairs for u, v in product(matches(a), matches(b)) if u != v]

        settings = self.to_dict()
        settings.update({name: expanded(getattr(self, name)) for name in _EDGE_LISTS})
        for end in ("roots", "sinks"):
            settings[end] = [column for name in getattr(self, end) for column in matches(name)]
        ends = {*settings["roots"], *settings["sinks"]}
        claims = [
            [
                (c, _spelled_out(n, c))
                for n in tier
                for c in matches(n)
                if n != _OTHERS or c not in ends
            ]
            for tier in self.tiers
        ]
        best = dict(sorted((claim for tier in claims for claim in tier), key=lambda c: c[1]))
        settings["tiers"] = [[c for c, letters in tier if letters == best[c]] for tier in claims]
        return Knowledge(**settings)

    def _check(self) -> None:
        if len(self.tiers) == 1 and not self.forbid_within:
            tier = [name for name in self.tiers[0] if name != _OTHERS] or ["a"]
            raise EvographError(
                "A single tier constrains nothing. To put it before all other columns, use "
                f"tiers={[tier, _OTHERS]!r}, and after them, tiers={[_OTHERS, tier]!r}."
            )
        if both := [name for name in self.roots if name in self.sinks]:
            raise EvographError(
                f"{quote(both)} cannot be among both the roots and the sinks, which would allow no "
                f"edge at all. To leave a column out, use exclude={both!r}."
            )
        listed = Counter(name for tier in self.tiers for name in tier)
        if repeated := [name for name, times in listed.items() if times > 1]:
            raise EvographError(f"More than one tier holds {quote(repeated)}.")
        tier_of = {name: rank for rank, tier in enumerate(self.tiers) for name in tier}
        forbidden = {*self.forbidden, *_both_ways(self.forbidden_adjacencies)}

        def obstacle(a: Hashable, b: Hashable) -> str | None:
            if a == b:
                return "it would be a cycle of one node"
            if b in self.roots:
                return f"{b!r} is a root"
            if a in self.sinks:
                return f"{a!r} is a sink"
            if (a, b) in forbidden:
                return f"{a} -> {b} is forbidden"
            if a in tier_of and b in tier_of and tier_of[a] > tier_of[b]:
                return f"{a!r} is in a later tier than {b!r}"
            if tier_of.get(a) == tier_of.get(b) in self.forbid_within:
                return "edges inside their tier are forbidden"
            return None

        parents: dict[Hashable, list[Hashable]] = {}
        for a, b in self.required:
            if reason := obstacle(a, b):
                raise EvographError(f"The edge {a} -> {b} is required, but {reason}.")
            parents.setdefault(b, []).append(a)
        for a, b in self.required_adjacencies:
            if (forwards := obstacle(a, b)) and (backwards := obstacle(b, a)):
                reasons = " and ".join(dict.fromkeys([forwards, backwards]))
                raise EvographError(f"An edge between {a!r} and {b!r} is required, but {reasons}.")
        for child, sources in parents.items():
            if self.max_parents is not None and len(sources) > self.max_parents:
                raise EvographError(
                    f"{child!r} has the required parents {quote(sources)}, but max_parents is "
                    f"{self.max_parents}."
                )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Knowledge) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(tuple(getattr(self, name) for name in _ARGUMENTS))

    def __repr__(self) -> str:
        settings = self.to_dict()
        settings |= {name: list(getattr(self, name)) for name in _EDGE_LISTS if name in settings}
        return f"Knowledge({', '.join(f'{name}={value!r}' for name, value in settings.items())})"


def _spelled_out(name: Hashable, column: Hashable) -> int:
    """Count the letters of a column that a name gives, and one more if it has no wildcard."""
    text = str(name)
    return len(text) + 1 if text == str(column) else len(text.replace("*", ""))


def _listed(what: str, given: Any) -> list[Any]:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise EvographError(f"{what} must be a list, not {given!r}.")
    return sorted(given, key=repr) if isinstance(given, set | frozenset) else list(given)


def _names(what: str, given: Any) -> tuple[Hashable, ...]:
    """List names as plain values. JSON gives back a name that is a tuple as a list."""
    names = [name.item() if isinstance(name, np.generic) else name for name in _listed(what, given)]
    return tuple(_names(what, name) if isinstance(name, list) else name for name in names)


def _group(what: str, given: Any) -> tuple[Hashable, ...]:
    return tuple(dict.fromkeys(_names(what, [given] if isinstance(given, str) else given)))


def _tier(given: Any) -> tuple[Hashable, ...]:
    # Were any bare name a tier, ["age", "sex"] would put age before sex, which few would mean.
    if isinstance(given, str) and given != _OTHERS:
        raise EvographError(
            f"Each tier must be a list, such as {[given]!r}, or '*', not {given!r}."
        )
    return _group("Each tier", given)


def _pairs(option: str, given: Any) -> tuple[Edge, ...]:
    pairs = [_names(f"Each pair in {option}", pair) for pair in _listed(option, given)]
    for pair in pairs:
        if len(pair) != 2:
            raise EvographError(f"{option} must list pairs of names, not {pair!r}.")
    return tuple(dict.fromkeys((a, b) for a, b in pairs))


def _both_ways(pairs: Iterable[Edge]) -> list[Edge]:
    return [edge for a, b in pairs for edge in ((a, b), (b, a))]
