"""Splitting the rows of a table into the observed cells of some discrete variables.

A variable is stored as the binary digits of its level, one *plane* of bits over the rows for
each digit. A cell is a list of the nonzero words of its own bit set. So neither time nor memory
grows with the cells that stay empty.
"""

from typing import NamedTuple

import numpy as np

from evograph.foundation.arrays import Bools, Codes, Floats, Ints
from evograph.numerics import bits
from evograph.numerics.jit.compiled import inline, subroutine

__all__ = [
    "COUNT",
    "GROUP",
    "PLACES",
    "START",
    "STOP",
    "WEIGHTS",
    "WORDS",
    "Cells",
    "first_row",
    "lay_out",
    "level_in",
    "list_rows",
    "split_rows",
]

_OCCUPIED, WEIGHTS = 0, 1
WORDS, PLACES, START, STOP, GROUP, COUNT = range(6)
_HALF = 6


def _pack(truths: Bools) -> Ints:
    """Pack the last axis, whose length is a multiple of 64, into words."""
    return np.ascontiguousarray(np.packbits(truths, axis=-1, bitorder="little")).view(np.int64)


def lay_out(weights: Floats) -> tuple[Ints, Ints]:
    """Arrange the rows in whole words that each have one weight, a power of two.

    A row appears once for each binary digit of its weight. Returns the rows and their new
    weights, which are 0 for padding.
    """
    counts, rows, layered = weights.astype(np.int64), [], []
    for digit in range(int(counts.max()).bit_length()):
        layer = np.flatnonzero(counts >> digit & 1)
        padding = np.zeros(-len(layer) % 64, np.int64)
        rows += [layer, padding]
        layered += [np.full(len(layer), 1 << digit), padding]
    return np.concatenate(rows), np.concatenate(layered)


class Cells(NamedTuple):
    """The planes of a table, and room to split it."""

    planes: Ints
    """Which bits are rows, the weight of each word's rows, and then every variable's planes."""
    first_planes: Ints
    """Where each variable's planes begin, and where the last one's end."""
    lists: Ints
    """Two sets of lists that take turns. WORDS and their PLACES in a plane run from each cell's
    START to its STOP. Cells of one GROUP are adjacent, and COUNT is a cell's total weight."""

    @classmethod
    def build(cls, codes: Codes, cardinalities: Ints, weights: Ints) -> Cells:
        """Store rows that are arranged by `lay_out`."""
        depths = [int(levels - 1).bit_length() for levels in cardinalities]
        planes = [_pack(weights > 0), weights[::64]]
        for column, depth in zip(codes, depths, strict=True):
            planes += [_pack(column & (1 << digit) > 0) for digit in range(depth)]
        lists = np.empty((2 * _HALF, 2 * len(weights) + 8), np.int64)
        return cls(np.array(planes), np.cumsum([2, *depths]), lists)


@subroutine
def _halve(plane: Ints, old: Ints, new: Ints, n_cells: int) -> int:
    made, free = 0, np.int64(0)
    for cell in range(n_cells):
        start, stop = old[START, cell], old[STOP, cell]
        middle = free + stop - start
        low, high = np.uint64(free), np.uint64(middle)
        for entry in range(np.uint64(start), np.uint64(stop)):
            word, place = old[WORDS, entry], old[PLACES, entry]
            ones = word & plane[np.uint64(place)]
            new[WORDS, low], new[PLACES, low] = word ^ ones, place
            new[WORDS, high], new[PLACES, high] = ones, place
            low += np.uint64(word != ones)
            high += np.uint64(ones != 0)
        for first, last in ((free, np.int64(low)), (middle, np.int64(high))):
            new[START, made], new[STOP, made], new[GROUP, made] = first, last, old[GROUP, cell]
            made += int(last > first)
        free = np.int64(high)
    return made


@subroutine
def split_rows(cells: Cells, parents: Ints, node: int) -> tuple[Ints, int]:
    """Give the lists of the cells of the parents and the node, and the number of those cells.

    A group is a configuration of the parents. A negative node stands for none.
    """
    planes, found, spare = cells.planes, cells.lists[:_HALF], cells.lists[_HALF:]
    for place in range(planes.shape[1]):
        found[WORDS, place], found[PLACES, place] = planes[_OCCUPIED, place], place
    found[START, 0], found[STOP, 0], n_cells = 0, planes.shape[1], 1
    for index in range(len(parents) + 1):
        variable = parents[index] if index < len(parents) else node
        for cell in range(n_cells):
            found[GROUP, cell] = cell
        if variable >= 0:
            for plane in range(cells.first_planes[variable], cells.first_planes[variable + 1]):
                n_cells = _halve(planes[plane], found, spare, n_cells)
                found, spare = spare, found
    for cell in range(n_cells):
        count = 0
        for entry in range(np.uint64(found[START, cell]), np.uint64(found[STOP, cell])):
            weight = planes[WEIGHTS, np.uint64(found[PLACES, entry])]
            count += bits.popcount(found[WORDS, entry]) * weight
        found[COUNT, cell] = count
    return found, n_cells


@inline
def first_row(found: Ints, cell: int) -> int:
    """Give one row of a cell."""
    entry = found[START, cell]
    row: int = 64 * found[PLACES, entry] + bits.lowest_bit(found[WORDS, entry])
    return row


@inline
def level_in(cells: Cells, variable: int, row: int) -> int:
    """Give a variable's level in a row."""
    level = 0
    for plane in range(cells.first_planes[variable + 1] - 1, cells.first_planes[variable] - 1, -1):
        level = 2 * level + ((cells.planes[plane, row >> 6] >> (row & 63)) & 1)
    return level


@subroutine
def list_rows(found: Ints, start: int, stop: int, rows: Ints) -> int:
    """Write the rows that some of the words hold, which uses them up. Return how many.

    Each round takes one row from every word, so that no branch depends on the bits.
    """
    words, places, n_rows = found[WORDS], found[PLACES], np.uint64(0)
    first, last = np.uint64(start), np.uint64(stop)
    while last > first:
        kept = first
        for entry in range(first, last):
            word, place = words[entry], places[entry]
            rows[n_rows] = 64 * place + bits.lowest_bit(word)
            n_rows += np.uint64(1)
            word &= word - 1
            words[kept], places[kept] = word, place
            kept += np.uint64(word != 0)
        last = kept
    return int(np.int64(n_rows))
