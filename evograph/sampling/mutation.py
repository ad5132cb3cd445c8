"""Mutations that leave a member's distribution as it is, by the Metropolis-Hastings rule.

A proposal changes the graph in place, after noting the rows that it touches, and gives the chance
of proposing the way back over that of the way there.

References
----------
Madigan and York (1995). Bayesian graphical models for discrete data. International Statistical
Review 63.

Grzegorczyk and Husmeier (2008). Improving the structure MCMC sampler for Bayesian networks by
introducing a new edge reversal move. Machine Learning 71.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from evograph.foundation.arrays import Ints, Masks
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, subroutine
from evograph.numerics.randomness import Stream, draw_below, draw_uniform
from evograph.sampling.target import Target, energy, is_legal

__all__ = ["Edit", "mutate"]

_AT_LARGE = 0.15  # the share of new partners drawn from all nodes, and not from the likely ones
_BIRTH, _DEATH, _REWIRING, _REVERSAL = 0.3, 0.6, 0.72, 0.88  # cumulative shares of the proposals
_MOST_TOUCHED = 3


class Edit(NamedTuple):
    """The nodes whose rows a proposal has touched, and those rows as they were."""

    size: Ints
    nodes: Ints
    rows: Masks
    trials: Masks

    @classmethod
    def allocate(cls, n_words: int) -> Edit:
        """Make room for any proposal."""
        rows, trials = np.zeros((2, _MOST_TOUCHED, n_words), np.int64)
        return cls(np.zeros(1, np.int64), np.zeros(_MOST_TOUCHED, np.int64), rows, trials)


@inline
def _touch(edit: Edit, graph: Masks, node: int) -> None:
    size = edit.size[0]
    for place in range(size):
        if edit.nodes[place] == node:
            return
    edit.nodes[size], edit.size[0] = node, size + 1
    for word in range(graph.shape[1]):
        edit.rows[size, word] = graph[node, word]


@inline
def _toggle(edit: Edit, graph: Masks, parent: int, child: int, is_mirrored: bool) -> None:
    for _ in range(1 + is_mirrored):
        _touch(edit, graph, child)
        graph[child, parent >> 6] ^= 1 << (parent & 63)
        parent, child = child, parent


@inline
def _draw_member(row: Ints, stream: Stream) -> int:
    """Draw a member of a set, or give -1 if it has none."""
    skipped = draw_below(stream, bits.count(row))
    for index in range(len(row)):
        word = row[index]
        while word:
            if not skipped:
                return int(64 * index + bits.lowest_bit(word))
            skipped, word = skipped - 1, word & (word - 1)
    return -1


@inline
def _partner_chance(likely: Masks, node: int, other: int) -> float:
    chance = _AT_LARGE / len(likely)
    if bits.contains(likely[node], other):
        chance += (1 - _AT_LARGE) / bits.count(likely[node])
    return chance


@inline
def _change_edge(
    target: Target, edit: Edit, graph: Masks, node: int, parent: int, choice: float, stream: Stream
) -> float:
    """Add a parent, remove one, or move one end of an edge and draw its direction afresh."""
    odds, anchor, likely = 1.0, node, target.likely
    is_rewiring = choice >= _DEATH
    if choice >= _BIRTH:
        if is_rewiring and draw_below(stream, 2):
            anchor = parent
        odds = bits.count(graph[node]) * _partner_chance(likely, anchor, node + parent - anchor)
        _toggle(edit, graph, parent, node, target.is_mirrored)
        if not is_rewiring:
            return odds
    if draw_uniform(stream) < _AT_LARGE:
        partner = draw_below(stream, len(graph))
    else:
        partner = _draw_member(likely[anchor], stream)
    if partner < 0 or partner == anchor:
        return 0.0
    if bits.contains(graph[anchor], partner) or bits.contains(graph[partner], anchor):
        return 0.0
    child = partner if is_rewiring and draw_below(stream, 2) else anchor
    _toggle(edit, graph, anchor + partner - child, child, target.is_mirrored)
    return odds / (bits.count(graph[child]) * _partner_chance(likely, anchor, partner))


@inline
def _share_parents(
    model: Any, target: Target, coldness: float, edit: Edit, graph: Masks, stream: Stream
) -> float:
    """Deal out afresh the other parents of an edge that has just been reversed.

    Both ends first take them all, which makes the reversal neutral to a score-equivalent fit. Each
    then stays with both or leaves one, as the weights suggest. So one step reaches an equivalence
    class that single edges reach only through far worse graphs.
    """
    nodes, rows, trials, odds = edit.nodes, edit.rows, edit.trials, 1.0
    shared = trials[2]
    for word in range(len(shared)):
        shared[word] = rows[0, word] | rows[1, word]
    bits.discard(shared, nodes[1])
    for head in range(2):  # first the way back, which must end on the former rows
        for word in range(len(shared)):
            trials[0, word] = trials[1, word] = shared[word]
        bits.add(trials[head], nodes[1 - head])
        for word in range(len(shared)):
            rest = shared[word]
            while rest:
                bit, rest = rest & -rest, rest & (rest - 1)
                first = second = 0.0
                for end in range(2):
                    gain = 0.0
                    for _ in range(2):
                        gain = -gain - energy(model, target, coldness, nodes[end], trials[end])
                        trials[end, word] ^= bit
                    first, second = second, math.exp(min(max(gain, -20.0), 20.0))
                total = first + second + 1
                if head:
                    mark = draw_uniform(stream) * total
                    leaver = 0 if mark < first else 1 if mark < first + second else 2
                else:
                    leaver = 0 if not rows[0, word] & bit else 1 if not rows[1, word] & bit else 2
                chance = (first if leaver == 0 else second if leaver == 1 else 1.0) / total
                odds = odds / chance if head else odds * chance
                if leaver < 2:
                    trials[leaver, word] ^= bit
    for end in range(2):
        for word in range(len(shared)):
            graph[nodes[end], word] = trials[end, word]
    return odds


@subroutine
def mutate(
    model: Any, target: Target, coldness: float, graph: Masks, edit: Edit, stream: Stream
) -> None:
    """Propose as many changes as there are nodes, and keep or undo each."""
    for _ in range(len(graph)):
        node, choice = draw_below(stream, len(graph)), draw_uniform(stream)
        if target.is_mirrored:
            choice *= _REWIRING
        parent = _draw_member(graph[node], stream) if choice >= _BIRTH else node
        if parent < 0:
            continue
        edit.size[0] = 0
        if choice < _REWIRING:
            odds = _change_edge(target, edit, graph, node, parent, choice, stream)
        else:
            odds = float(bits.count(graph[node]))
            _toggle(edit, graph, parent, node, False)
            _toggle(edit, graph, node, parent, False)
            if choice >= _REVERSAL:
                odds *= _share_parents(model, target, coldness, edit, graph, stream)
            odds /= bits.count(graph[parent])
        fall, size = 0.0, edit.size[0]
        for place in range(2 * size if odds > 0 else 0):
            changed, is_new = edit.nodes[place >> 1], place & 1
            row = graph[changed] if is_new else edit.rows[place >> 1]
            fall += (1 - 2 * is_new) * energy(model, target, coldness, changed, row)
        is_kept = draw_uniform(stream) < odds * math.exp(min(max(fall, -700.0), 700.0))
        for place in range(size):
            is_kept = is_kept and is_legal(target, graph, edit.nodes[place], edit.rows[place])
        for place in range(0 if is_kept else size):
            for word in range(graph.shape[1]):
                graph[edit.nodes[place], word] = edit.rows[place, word]
