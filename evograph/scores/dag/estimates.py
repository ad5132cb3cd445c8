"""Each node's estimated parameters and their standard errors, in the data's units."""

import math
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Floats, Ints
from evograph.numerics.cholesky import ALIASED

__all__ = [
    "Estimate",
    "fits_without_parents",
    "linear_estimates",
    "logistic_estimates",
    "moments_of",
    "node_estimates",
]


class Estimate(NamedTuple):
    """One row of `DagModel.parameters`."""

    node: Hashable
    kind: str
    term: Hashable
    level: Any
    given: str
    estimate: float
    standard_error: float


def fits_without_parents(dataset: Dataset) -> Floats:
    """Give -2 log-likelihood of each continuous variable's own normal distribution."""
    fits: Floats = dataset.n * (math.log(2 * math.pi) + 1 + 2 * np.log(dataset.scales))
    return fits


def moments_of(columns: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Give the means and the covariance matrix (divisor n) of variables that lie along rows."""
    shares = weights / weights.sum()
    centred = columns - columns[:, :1]  # so that a constant has a variance of exactly zero
    centred -= (centred @ shares)[:, None]
    centred *= np.sqrt(shares)
    return columns @ shares, centred @ centred.T


def _independent(covariance: Floats) -> list[int]:
    """List the variables that the earlier ones do not determine."""
    left, kept = covariance.copy(), []
    for place in range(len(left)):
        if left[place, place] > ALIASED * covariance[place, place]:
            kept.append(place)
            left -= np.outer(left[place], left[place] / left[place, place])
    return kept


def linear_estimates(
    node: Hashable, terms: Sequence[Hashable], means: Floats, covariance: Floats, n: float
) -> list[Estimate]:
    """Regress the last variable on the others. A term that the earlier ones determine gets NaN."""
    kept = _independent(covariance[:-1, :-1])
    scales = np.sqrt(covariance.diagonal()[kept])
    units = np.outer(scales, scales)
    inverse = np.linalg.inv(covariance[np.ix_(kept, kept)] / units) / units
    slopes = inverse @ covariance[kept, -1]
    variance = covariance[-1, -1] - slopes @ covariance[kept, -1]
    noise = variance / (n - len(kept) - 1)
    intercept = means[-1] - slopes @ means[kept]
    error = math.sqrt(noise * (1 + means[kept] @ inverse @ means[kept]))
    table = np.full((len(terms), 2), np.nan)
    table[kept] = np.column_stack([slopes, np.sqrt(noise * inverse.diagonal())])
    return [
        Estimate(node, "intercept", None, None, "", intercept, error),
        *(Estimate(node, "coefficient", terms[i], None, "", *table[i]) for i in range(len(terms))),
        Estimate(node, "variance", None, None, "", variance, variance * math.sqrt(2 / n)),
    ]


def logistic_estimates(
    node: Hashable,
    levels: Sequence[Any],
    terms: Sequence[Hashable],
    effects: Floats,
    factor: Floats,
    to_units: Floats,
) -> Iterator[Estimate]:
    """Yield a logistic regression's effects, given its information as `eliminate` leaves it.

    ``to_units`` maps one level's effects to the data's units.
    """
    kept, transform = factor.diagonal() > 0, np.kron(to_units, np.eye(len(levels)))
    lower = np.tril(factor[kept][:, kept], -1) + np.diag(1 / factor.diagonal()[kept])
    errors = np.linalg.norm(np.linalg.solve(lower, transform[:, kept].T), axis=0)
    table = np.where(kept, [transform @ effects, errors], np.nan).reshape(2, -1, len(levels))
    for code, level in enumerate(levels):
        for place, term in enumerate([None, *terms]):
            kind = "coefficient" if place else "intercept"
            yield Estimate(node, kind, term, level, "", *table[:, place, code])


def _configurations(dataset: Dataset, factors: Sequence[int]) -> Iterator[tuple[str, Ints]]:
    """Yield the name and the rows of each observed configuration of some discrete variables."""
    if not factors:
        yield "", np.arange(len(dataset.weights))
        return
    order = np.lexsort(dataset.codes[factors[::-1]])
    changes = np.diff(dataset.codes[factors][:, order]).any(axis=0)
    for rows in np.split(order, np.flatnonzero(changes) + 1):
        named = ((dataset.names[f], dataset.levels[f][dataset.codes[f, rows[0]]]) for f in factors)
        yield ", ".join(f"{name}={level}" for name, level in named), rows


def node_estimates(dataset: Dataset, node: int, parents: Sequence[int]) -> Iterator[Estimate]:
    """Yield the probabilities, or the regression, in each configuration of the discrete parents."""
    first, name = dataset.n_discrete, dataset.names[node]
    factors = [parent for parent in parents if parent < first]
    measured = [variable - first for variable in (*parents, node) if variable >= first]
    terms = [dataset.names[first + variable] for variable in measured[:-1]]
    centres, scales = dataset.means[measured], dataset.scales[measured]
    if node >= first and not factors:
        covariance = dataset.correlation[np.ix_(measured, measured)] * np.outer(scales, scales)
        centres = centres if dataset.has_rows else np.full(len(measured), np.nan)
        yield from linear_estimates(name, terms, centres, covariance, dataset.n)
        return
    for given, rows in _configurations(dataset, factors):
        weights = dataset.weights[rows]
        if node < first:
            codes, total = dataset.codes[node, rows], weights.sum()
            shares = np.bincount(codes, weights, len(dataset.levels[node])) / total
            errors = np.sqrt(shares * (1 - shares) / total)
            for level, share, error in zip(dataset.levels[node], shares, errors, strict=True):
                yield Estimate(name, "probability", None, level, given, share, error)
        else:
            means, covariance = moments_of(
                dataset.values[np.array(measured)[:, None], rows], weights
            )
            moments = centres + scales * means, covariance * np.outer(scales, scales)
            for estimate in linear_estimates(name, terms, *moments, weights.sum()):
                yield estimate._replace(given=given)
