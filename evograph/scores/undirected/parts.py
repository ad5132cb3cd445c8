"""What the fit of one part of a graph gives, or why it has none."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError, quote
from evograph.graphs.chordal import members

__all__ = [
    "MOST_NUMBERS",
    "TOLERANCE",
    "Factor",
    "NoFitError",
    "PartFit",
    "fit_of_units",
    "named",
    "split",
    "too_wide",
    "unsettled",
]

MOST_NUMBERS = 1 << 25
"""The most numbers that one array of a fit may hold."""
TOLERANCE = 1e-9
"""A fit has converged when a step gains less log-likelihood than this."""


class NoFitError(EvographError):
    """A graph's likelihood is unbounded, its tables are too large, or its fit did not converge."""


class Factor(NamedTuple):
    """A term ``constant + linear·x - x·precision·x / 2`` of the log density, for each cell.

    The first axis of each array runs over the cells of the discrete nodes, the last node fastest.
    ``x`` is standardised. A precision that all cells share is given once.
    """

    nodes: int
    constant: Floats
    linear: Floats
    precision: Floats


class PartFit(NamedTuple):
    """The fit of a marginal model on standardised data."""

    fit: float
    """Minus twice the log-likelihood."""
    n_params: int
    factors: Callable[[], list[Factor]]
    """Builds the terms of the fitted density, which a search never needs."""


def fit_of_units(dataset: Dataset) -> float:
    """Give what the data's units add to a fit on standardised data."""
    return 2 * dataset.n * float(np.log(dataset.scales).sum())


def split(dataset: Dataset, nodes: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """Give a set's discrete variables and its continuous ones, each numbered from 0."""
    return members(nodes & (1 << dataset.n_discrete) - 1), members(nodes >> dataset.n_discrete)


def named(dataset: Dataset, nodes: int) -> str:
    """List a set's variables for a message."""
    return quote(dataset.names[node] for node in members(nodes))


def too_wide(dataset: Dataset, nodes: int) -> NoFitError:
    """Give the error for a part whose fit would take too much memory."""
    return NoFitError(
        f"The graph is too wide to fit: the edges among {named(dataset, nodes)} need tables of "
        f"more than {MOST_NUMBERS:,} numbers. Remove edges or merge levels."
    )


def unsettled(dataset: Dataset, nodes: int) -> NoFitError:
    """Give the error for a part whose fit does not converge."""
    cause = "There are too few rows for so many edges."
    if nodes >> dataset.n_discrete:
        cause = (
            "The likelihood is unbounded, or all but: there are too few rows for so many edges, or "
            "a column is almost a function of others."
        )
    return NoFitError(
        f"The fit of the edges among {named(dataset, nodes)} does not converge. {cause}"
    )
