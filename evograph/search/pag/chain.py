"""A Markov chain over DAGs with hidden nodes, and their parameters.

A move takes one or two equations out and grows them again, each from its posterior given those
before it. The Metropolis-Hastings ratio is then the ratio of the equations' weights. A hidden node
with fewer than two children changes no likelihood, so hidden causes come and go by plain moves.
"""

import math
from typing import NamedTuple

from evograph.foundation.arrays import Bools, Floats, Ints
from evograph.numerics.jit.compiled import inline, lean_kernel, subroutine
from evograph.numerics.randomness import draw_below, draw_uniform
from evograph.search.pag.equations import Equations, absorb, draw_from_prior, recompute, weigh

__all__ = ["Rules", "sweep"]

_STEPS_A_NODE, _TURNS_A_NODE = 6, 2
_REDEALT = 0.35  # the chance that a parent of either of two nodes changes its children


class Rules(NamedTuple):
    """What the knowledge allows, which parents are proposed, and room to work."""

    allowed: Bools
    required: Ints
    """The pairs that must be adjacent, each with 1 if it must be an arrow."""
    max_parents: int
    tickets: Ints
    """By node, the parents to propose, each as often as it is listed."""
    log_chances: Floats
    found: Ints
    is_found: Bools


@subroutine
def _place_of(model: Equations, row: int, parent: int) -> int:
    for place in range(model.sizes[row]):
        if model.parents[row, place] == parent:
            return place
    return -1


@inline
def _append(model: Equations, row: int, parent: int) -> None:
    """Add a parent. A row that fills up is refused later."""
    model.sizes[row] = min(model.sizes[row] + 1, model.parents.shape[1])
    model.parents[row, model.sizes[row] - 1] = parent


@subroutine
def _exchange(model: Equations, row: int, other: int) -> None:
    parents, slopes, sizes, noise = model.parents, model.slopes, model.sizes, model.noise
    for place in range(max(sizes[row], sizes[other])):
        parents[row, place], parents[other, place] = parents[other, place], parents[row, place]
        slopes[row, place], slopes[other, place] = slopes[other, place], slopes[row, place]
    sizes[row], sizes[other] = sizes[other], sizes[row]
    noise[row], noise[other] = noise[other], noise[row]


@subroutine
def _list_children(model: Equations, hidden: int, found: Ints) -> int:
    count = 0
    for node in range(model.n_observed):
        for place in range(model.sizes[node]):
            if model.parents[node, place] == hidden:
                found[count] = node
                count += 1
    return count


@subroutine
def _is_on_cycle(model: Equations, rules: Rules, node: int) -> bool:
    found, is_found, count, done = rules.found, rules.is_found, 1, 0
    found[0] = node
    while done < count and not is_found[node]:
        for place in range(model.sizes[found[done]]):
            parent = model.parents[found[done], place]
            if not is_found[parent]:
                found[count], is_found[parent] = parent, True
                count += 1
        done += 1
    answer = bool(is_found[node])
    for place in range(count):
        is_found[found[place]] = False
    return answer


@subroutine
def _keeps_knowledge(model: Equations, rules: Rules) -> bool:
    """Check the graph over the observed nodes, in which a hidden node passes its parents on."""
    first, allowed = model.n_observed, rules.allowed
    for node in range(first):
        count = 0
        for parent in model.parents[node, : model.sizes[node]]:
            count += 1 if parent < first else model.sizes[parent]
            if parent >= first:
                for cause in model.parents[parent, : model.sizes[parent]]:
                    if not allowed[node, cause]:
                        return False
                for other in range(node):
                    is_apart = not (allowed[node, other] or allowed[other, node])
                    if is_apart and _place_of(model, other, parent) >= 0:
                        return False
        if count > rules.max_parents:
            return False
    for pair in range(len(rules.required)):
        source, target = rules.required[pair, 0], rules.required[pair, 1]
        is_joined = _place_of(model, target, source) >= 0 or _place_of(model, source, target) >= 0
        for parent in model.parents[target, : model.sizes[target]]:
            if parent >= first and not rules.required[pair, 2]:
                is_joined |= _place_of(model, source, parent) >= 0
        if not is_joined:
            return False
    return True


@subroutine
def _is_legal(model: Equations, rules: Rules, node: int) -> bool:
    if model.sizes[node] == model.parents.shape[1] or _is_on_cycle(model, rules, node):
        return False
    return not len(rules.allowed) or _keeps_knowledge(model, rules)


@subroutine
def _update_node(model: Equations, rules: Rules, node: int, n: float) -> None:
    """Draw a node's parameters, then try to add, drop or replace a parent, several times."""
    draft, stream = len(model.moments), model.stream
    is_idle = node >= model.n_observed and not _list_children(model, node, rules.found)
    weight = 0.0
    if not is_idle:
        absorb(model, node, node, -1.0)
        weight = weigh(model, node, node, n, -math.inf)
    for step in range(_STEPS_A_NODE + 1):
        size = model.sizes[draft] = model.sizes[node]
        for place in range(size):
            model.parents[draft, place] = model.parents[node, place]
        move = draw_below(stream, 3) if step else -1
        floor, saving = weight + math.log(1 - draw_uniform(stream)), 0.0
        if move > 0:
            if not size:
                continue
            place = draw_below(stream, size)
            dropped = model.parents[draft, place]
            model.parents[draft, place], model.sizes[draft] = (
                model.parents[draft, size - 1],
                size - 1,
            )
            floor -= rules.log_chances[node, dropped] + math.log(size)
            saving += model.costs[node, dropped]
        if move == 0 or move == 1:
            added = rules.tickets[node, draw_below(stream, rules.tickets.shape[1])]
            if _place_of(model, node, added) >= 0 or added == node:
                continue
            _append(model, draft, added)
            floor += rules.log_chances[node, added] + math.log(model.sizes[draft])
            saving -= model.costs[node, added]
        proposed = weight + saving if is_idle else weigh(model, node, draft, n, floor)
        if proposed > floor:
            _exchange(model, node, draft)
            if move < 0 or _is_legal(model, rules, node):
                weight = proposed
            else:
                _exchange(model, node, draft)
    if is_idle:
        draw_from_prior(model, node)
    else:
        absorb(model, node, node, 1.0)


@subroutine
def _deal(model: Equations, first: int, second: int, spared: int) -> None:
    """Draft two nodes' other parents, each of which may move to either node or to both."""
    draft = len(model.moments)
    model.sizes[draft] = model.sizes[draft + 1] = 0
    for node in (first, second):
        for parent in model.parents[node, : model.sizes[node]]:
            owners = (_place_of(model, first, parent) >= 0) + 2 * (
                _place_of(model, second, parent) >= 0
            )
            is_dealt = node == second and owners == 3
            if is_dealt or parent == first or parent == second or parent == spared:  # noqa: SIM109
                continue
            if draw_uniform(model.stream) < _REDEALT:
                owners = (owners + draw_below(model.stream, 2)) % 3 + 1
            if owners & 1:
                _append(model, draft, parent)
            if owners & 2:
                _append(model, draft + 1, parent)


@subroutine
def _regrow(model: Equations, rules: Rules, first: int, second: int, n: float, odds: float) -> None:
    """Replace two equations by the drafts, if the ratio with the proposal's ``odds`` says so."""
    draft, floor = len(model.moments), math.log((1 - draw_uniform(model.stream)) / odds)
    for node in (second, first):
        absorb(model, node, node, -1.0)
        floor += weigh(model, node, node, n, -math.inf)
    weight = weigh(model, first, draft, n, -math.inf)
    if weight > -math.inf:
        absorb(model, first, draft, 1.0)
        if weight + weigh(model, second, draft + 1, n, floor - weight) > floor:
            _exchange(model, first, draft)
            _exchange(model, second, draft + 1)
            if _is_legal(model, rules, first) and _is_legal(model, rules, second):
                absorb(model, second, second, 1.0)
                return
            _exchange(model, first, draft)
            _exchange(model, second, draft + 1)
        absorb(model, first, draft, -1.0)
    for node in (first, second):
        absorb(model, node, node, 1.0)


@subroutine
def _turn_edge(model: Equations, rules: Rules, n: float) -> None:
    """Reverse a random edge, and deal the parents of its ends anew."""
    child = draw_below(model.stream, len(model.moments))
    if not model.sizes[child]:
        return
    parent = model.parents[child, draw_below(model.stream, model.sizes[child])]
    first, second = max(parent, child), min(parent, child)
    if first >= model.n_observed:  # it goes first, and must have another child to learn from
        if _list_children(model, first, rules.found) <= (first == parent):
            return
    elif draw_below(model.stream, 2):
        first, second = second, first
    _deal(model, first, second, first)
    row = len(model.moments) + (parent == second)
    _append(model, row, child)
    _regrow(model, rules, first, second, n, model.sizes[child] / model.sizes[row])


@subroutine
def _confound(model: Equations, rules: Rules, hidden: int, n: float) -> None:
    """Put an idle hidden node in an edge's place, undo that, or redraw two of its children."""
    stream, draft, size = model.stream, len(model.moments), model.n_observed
    count, odds = _list_children(model, hidden, rules.found), 1.0
    if count == 0:
        child = draw_below(stream, size)
        if not model.sizes[child]:
            return
        parent = model.parents[child, draw_below(stream, model.sizes[child])]
        odds = size * model.sizes[child] / 4
    else:
        child, parent = rules.found[draw_below(stream, count)], hidden
        while count > 1 and (parent >= size or parent == child):
            parent = rules.found[draw_below(stream, count)]
    if parent >= size:
        return
    first, second = (parent, child) if draw_below(stream, 2) else (child, parent)
    _deal(model, first, second, hidden)
    forward, backward = _place_of(model, second, first) >= 0, _place_of(model, first, second) >= 0
    if count == 2 and draw_below(stream, 2):
        if forward or backward:
            return
        row = draft + (child == second)
        _append(model, row, parent)
        odds = 4 / (size * model.sizes[row])
    else:
        _append(model, draft, hidden)
        _append(model, draft + 1, hidden)
        if count and (forward or backward):
            _append(model, draft + forward, first if forward else second)
    _regrow(model, rules, first, second, n, odds)


@lean_kernel
def sweep(model: Equations, rules: Rules, rows: Floats, is_new: bool) -> None:
    """Move at every node, once for each of ``rows``: the observations that the data count as.

    The equations of a new model, which has only its graph, are first fitted.
    """
    draft = len(model.moments)
    for _ in range(8 * is_new):
        recompute(model)
        for node in range(model.n_observed):
            absorb(model, node, node, -1.0)
            model.sizes[draft] = model.sizes[node]
            for place in range(model.sizes[node]):
                model.parents[draft, place] = model.parents[node, place]
            if weigh(model, node, draft, rows[0], -math.inf) > -math.inf:
                _exchange(model, node, draft)
            absorb(model, node, node, 1.0)
    for n in rows:
        recompute(model)
        for node in range(draft):
            _update_node(model, rules, node, n)
            for _ in range(_TURNS_A_NODE):
                _turn_edge(model, rules, n)
                if node >= model.n_observed:
                    _confound(model, rules, node, n)
