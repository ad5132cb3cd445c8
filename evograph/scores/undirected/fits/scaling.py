"""Iterative proportional scaling on a junction tree.

A sweep walks the tree and scales each clique's table to the observed margins that it hosts.
Where the supremum lies on the boundary, sweeps alone close the gap like 1/t, so every few sweeps
a line search follows their drift.
"""

import math
from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Codes, Floats, Ints, Masks
from evograph.foundation.overtime import overtime_check
from evograph.numerics.bits import contains, list_members
from evograph.numerics.jit.compiled import inline, kernel, subroutine

__all__ = ["Layout", "lay_out", "scale"]

_MOST_SWEEPS = 4000
_SWEEPS_A_SEARCH = 6
# A large fit pauses in turns that follow from its size, so its result never depends on the clock.
_CELLS_A_TURN, _LEAST_TURN = 1 << 26, 4 * _SWEEPS_A_SEARCH


class Layout(NamedTuple):
    """Where a tree's tables lie in flat arrays, and how their cells map onto smaller tables.

    With ``t`` cliques, projection ``i`` takes clique ``i`` to the separator above it, ``t + i``
    takes its parent there, and ``2t + j`` takes a clique to the generator ``j`` that it hosts.
    """

    parents: Ints
    sources: Ints
    clique_starts: Ints
    separator_starts: Ints
    generator_starts: Ints
    map_starts: Ints
    maps: Codes


@subroutine
def _fill_starts(sets: Masks, levels: Ints, nodes: Ints, starts: Ints) -> None:
    for number in range(len(sets)):
        cells = 1
        for place in range(list_members(sets[number], nodes)):
            cells *= levels[nodes[place]]
        starts[number + 1] = starts[number] + cells


def lay_out(sets: Masks, parents: Ints, sources: Ints, levels: Ints) -> Layout:
    """Lay out the cliques, separators and generators that follow each other in ``sets``."""
    return Layout(parents, sources, *_lay_out_tables(sets, parents, sources, levels))


@kernel
def _lay_out_tables(
    sets: Masks, parents: Ints, sources: Ints, levels: Ints
) -> tuple[Ints, Ints, Ints, Ints, Codes]:
    size = len(parents)
    nodes = np.zeros(len(levels), np.int64)
    cliques, separators = np.zeros(size + 1, np.int64), np.zeros(size + 1, np.int64)
    generators = np.zeros(len(sets) - 2 * size + 1, np.int64)
    _fill_starts(sets[:size], levels, nodes, cliques)
    _fill_starts(sets[size : 2 * size], levels, nodes, separators)
    _fill_starts(sets[2 * size :], levels, nodes, generators)
    starts = np.zeros(len(sources) + 1, np.int64)
    for number, source in enumerate(sources):
        starts[number + 1] = starts[number] + cliques[source + 1] - cliques[source]
    maps = np.zeros(starts[-1], np.int32)
    for number, source in enumerate(sources):
        target = sets[number + size if number < size else number]
        cells, filled = maps[starts[number] :], 1
        for place in range(list_members(sets[source], nodes)):
            count, kept = levels[nodes[place]], contains(target, nodes[place])
            for cell in range(filled - 1, -1, -1):
                coarse = cells[cell]
                for level in range(count):
                    cells[cell * count + level] = coarse * count + level if kept else coarse
            filled *= count
    return cliques, separators, generators, starts, maps


@inline
def _sum_onto(layout: Layout, projection: int, tables: Floats, sums: Floats) -> None:
    table = tables[layout.clique_starts[layout.sources[projection]] :]
    cells = layout.maps[layout.map_starts[projection] : layout.map_starts[projection + 1]]
    for cell in range(len(sums)):
        sums[cell] = 0.0
    for cell in range(len(cells)):
        sums[np.uint32(cells[cell])] += table[cell]


@inline
def _multiply(layout: Layout, projection: int, tables: Floats, ratios: Floats) -> None:
    table = tables[layout.clique_starts[layout.sources[projection]] :]
    cells = layout.maps[layout.map_starts[projection] : layout.map_starts[projection + 1]]
    for cell in range(len(cells)):
        table[cell] *= ratios[np.uint32(cells[cell])]


@subroutine
def _send(
    layout: Layout, sender: int, tables: Floats, separators: Floats, scratch: Floats
) -> float:
    """Pass a message through a separator's projection, and give the total it was divided by."""
    size = len(layout.parents)
    clique, receiver = sender % size, (sender + size) % (2 * size)
    held = separators[layout.separator_starts[clique] : layout.separator_starts[clique + 1]]
    message, total = scratch[: len(held)], 0.0
    _sum_onto(layout, sender, tables, message)
    for cell in range(len(held)):
        total += message[cell]
    for cell in range(len(held)):
        ratio = message[cell] / (held[cell] * total) if held[cell] > 0 else 0.0
        held[cell], message[cell] = message[cell], ratio
    _multiply(layout, receiver, tables, message)
    return total


@subroutine
def _load(
    layout: Layout,
    observed: Floats,
    logs: Floats,
    tables: Floats,
    separators: Floats,
    scratch: Floats,
) -> float:
    """Fill the tables from log potentials, collect them at the root, and give the likelihood."""
    size, starts, likelihood = len(layout.parents), layout.generator_starts, 0.0
    for cell in range(len(tables)):
        tables[cell] = 1.0
    for cell in range(len(separators)):
        separators[cell] = 1.0
    for generator in range(len(starts) - 1):
        top = -np.inf
        for cell in range(starts[generator], starts[generator + 1]):
            top = max(top, logs[cell])
        likelihood -= top
        for cell in range(starts[generator], starts[generator + 1]):
            scratch[cell - starts[generator]] = math.exp(logs[cell] - top)
            if observed[cell] > 0:
                likelihood += observed[cell] * logs[cell]
        _multiply(layout, 2 * size + generator, tables, scratch)
    for clique in range(size - 1, 0, -1):
        likelihood -= math.log(_send(layout, clique, tables, separators, scratch))
    total = 0.0
    for cell in range(layout.clique_starts[1]):
        total += tables[cell]
    for cell in range(layout.clique_starts[1]):
        tables[cell] /= total
    return likelihood - math.log(total) if total > 1e-200 else -np.inf


@subroutine
def _sweep(
    layout: Layout,
    observed: Floats,
    logs: Floats,
    tables: Floats,
    separators: Floats,
    scratch: Floats,
) -> float:
    """Scale to every margin once, and give about the likelihood that this gained."""
    size, starts = len(layout.parents), layout.generator_starts
    here, generator, gain = 0, 0, 0.0
    for clique in range(size + 1):
        while here != (layout.parents[clique] if clique < size else 0):
            _send(layout, here, tables, separators, scratch)
            here = layout.parents[here]
        if 0 < clique < size:
            _send(layout, size + clique, tables, separators, scratch)
            here = clique
        while generator < len(starts) - 1 and layout.sources[2 * size + generator] == clique:
            first, last = starts[generator], starts[generator + 1]
            _sum_onto(layout, 2 * size + generator, tables, scratch[: last - first])
            for cell in range(first, last):
                fitted, ratio = scratch[cell - first], 0.0
                if fitted > 0:
                    ratio = observed[cell] / fitted
                    gain += fitted * (ratio - 1) ** 2 / (ratio + 1)
                scratch[cell - first] = ratio
                logs[cell] += math.log(ratio)
            _multiply(layout, 2 * size + generator, tables, scratch)
            generator += 1
    return gain


@subroutine
def _extrapolate(
    layout: Layout,
    observed: Floats,
    logs: Floats,
    earlier: Floats,
    trial: Floats,
    tables: Floats,
    separators: Floats,
    scratch: Floats,
) -> None:
    """Move on along the line from ``earlier``, doubling the step while the likelihood rises."""
    best, taken, step = -np.inf, 0.0, 0.0
    while step < 1e7:
        for cell in range(len(logs)):
            drift = logs[cell] - earlier[cell] if logs[cell] > -np.inf else 0.0
            trial[cell] = logs[cell] + step * drift
        likelihood = _load(layout, observed, trial, tables, separators, scratch)
        if not likelihood > best + 1e-14:
            break
        best, taken, step = likelihood, step, max(2 * step, 0.25)
    for cell in range(len(logs)):
        if logs[cell] > -np.inf:
            logs[cell] += taken * (logs[cell] - earlier[cell])
    _load(layout, observed, logs, tables, separators, scratch)


@subroutine
def _copy(source: Floats, target: Floats) -> None:
    for cell in range(len(source)):
        target[cell] = source[cell]


@kernel
def _scale(
    layout: Layout, observed: Floats, logs: Floats, tolerance: float, most_sweeps: int
) -> float:
    tables, scratch = np.zeros(layout.clique_starts[-1]), np.zeros(layout.clique_starts[-1])
    separators = np.zeros(layout.separator_starts[-1])
    history, trial = np.zeros((3, len(logs))), np.zeros(len(logs))
    _load(layout, observed, logs, tables, separators, scratch)
    previous, searches = np.inf, 0
    for sweep in range(1, most_sweeps + 1):
        _copy(logs, history[2])
        gain = _sweep(layout, observed, logs, tables, separators, scratch)
        if gain < tolerance:
            return _load(layout, observed, logs, tables, separators, scratch)
        if sweep % _SWEEPS_A_SEARCH == 0 and gain > 0.3 * previous:
            _extrapolate(layout, observed, logs, history[2], trial, tables, separators, scratch)
            older = history[searches % 2]
            if searches > 1:  # parallel tangents: the zigzag of two searches points along a valley
                _extrapolate(layout, observed, logs, older, trial, tables, separators, scratch)
            _copy(logs, older)
            searches += 1
        previous = gain
    return np.nan


def scale(layout: Layout, observed: Floats, logs: Floats, tolerance: float) -> float:
    """Scale until a sweep gains less than ``tolerance`` an observation.

    ``observed`` holds each generator's margin, and ``logs`` its log potentials, which are updated.
    Gives the mean log-likelihood, or NaN if the sweeps ran out.
    """
    check_time = overtime_check()
    a_turn = min(max(_CELLS_A_TURN // int(layout.map_starts[-1]), _LEAST_TURN), _MOST_SWEEPS)
    for _ in range(_MOST_SWEEPS // a_turn):
        if not math.isnan(likelihood := _scale(layout, observed, logs, tolerance, a_turn)):
            break
        check_time()
    return likelihood
