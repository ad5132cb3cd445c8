"""Finding continuous variables that are exact linear functions of others."""

import math
from collections.abc import Hashable, Iterator, Sequence

import numpy as np
lazy from scipy.linalg import lapack, solve_triangular

from evograph.foundation.arrays import Codes, Floats, Ints
from evograph.foundation.errors import EvographError, quote

__all__ = ["check_collinearity", "check_not_fixed_by_levels"]

_EXACT = 1e-12
"""The share of its variance that an exact function of other variables may leave unexplained."""

_SUSPICIOUS = 1e-7
_MOST_TERMS = 5
_BLOCK_CELLS = 2**15
_MOST_SHOWN = 5
_SCREENED_ROWS = 32


def check_collinearity(
    names: Sequence[Hashable], correlation: Floats, n_rows: int, values: Floats | None = None
) -> None:
    """Refuse exact linear dependencies, except those that so few rows force or make likely."""
    size = len(names)
    if size < n_rows and _is_well_conditioned(correlation):
        return
    if values is not None:
        # Repeated rows add no rank. Equal rows have equal sums of their bits, and others hardly.
        multipliers = 2 * np.arange(size, dtype=np.uint64) + 1
        n_rows = len(np.unique(multipliers @ values.view(np.uint64)))
    found = _by_factorisation(correlation) if size < n_rows else _by_selection(correlation, n_rows)
    groups: list[list[int]] = []
    for members in found:
        group = sorted(members.tolist(), key=lambda node: str(names[node]))
        if group not in groups and not _may_be_chance(len(group), size, n_rows):
            groups.append(group)
        if len(groups) == _MOST_SHOWN:
            break
    if groups:
        listed = "; ".join(sorted(quote(names[node] for node in group) for group in groups))
        raise EvographError(
            f"These columns are exactly collinear, each a linear function of the rest: {listed}. "
            f"Leave out one{' of each group' * (len(groups) > 1)}, for example with exclude=[...]."
        )


def _is_well_conditioned(correlation: Floats) -> bool:
    try:
        pivots = np.linalg.cholesky(correlation).diagonal()
    except np.linalg.LinAlgError:
        return False
    return bool(pivots.min(initial=1.0) ** 2 > _SUSPICIOUS)


def _may_be_chance(n_members: int, n_variables: int, n_rows: int) -> bool:
    """Tell whether unrelated variables would give such a group more than once in 1,000 tables."""
    log_chance = (n_rows - n_members) / 2 * math.log(_EXACT)
    return math.log(math.comb(n_variables, n_members)) + log_chance > math.log(1e-3)


def _group(target: int, terms: Ints, coefficients: Floats) -> Ints:
    return np.append(terms[np.abs(coefficients) > math.sqrt(_EXACT)], target)


def _by_factorisation(correlation: Floats) -> Iterator[Ints]:
    """Write each variable that a pivoted Cholesky factorisation leaves over in the others."""
    factor, pivots, rank, _ = lapack.dpstrf(correlation, tol=_EXACT)
    order = np.asarray(pivots, np.int64) - 1
    for place in range(rank, len(order)):
        coefficients = solve_triangular(factor[:rank, :rank], factor[:rank, place])
        yield _group(order[place], order[:rank], np.asarray(coefficients, np.float64))


def _by_selection(correlation: Floats, n_rows: int) -> Iterator[Ints]:
    """Regress each variable on a few others, chosen forwards, and give the exact fits.

    With more variables than rows every variable depends on the rest, so a factorisation says
    nothing, and only small groups are faults.
    """
    size = len(correlation)
    n_terms = min(_MOST_TERMS, n_rows - 2, size - 1)
    for targets in np.array_split(np.arange(size), min(size, size * size // _BLOCK_CELLS + 1)):
        each = np.arange(len(targets))
        covariances = correlation[targets]
        variances = np.ones_like(covariances)
        directions = np.empty((len(targets), max(n_terms, 0), size))
        chosen = np.empty((len(targets), max(n_terms, 0)), np.int64)
        reported = np.zeros(len(targets), np.bool_)
        for step in range(n_terms):
            gains = np.square(covariances)
            gains /= np.maximum(variances, _EXACT)
            gains[each, targets] = -1
            best = chosen[:, step] = gains.argmax(axis=1)
            spread = np.sqrt(np.maximum(variances[each, best], _EXACT))
            direction = correlation[best]
            direction -= (directions[each, None, :step, best] @ directions[:, :step])[:, 0]
            direction /= spread[:, None]
            directions[:, step] = direction
            covariances -= (covariances[each, best] / spread)[:, None] * direction
            variances -= np.square(direction, out=direction)
            for row in np.flatnonzero((covariances[each, targets] < _EXACT) & ~reported):
                reported[row], terms, target = True, chosen[row, : step + 1], targets[row]
                fit = np.linalg.lstsq(correlation[np.ix_(terms, terms)], correlation[terms, target])
                yield _group(target, terms, np.asarray(fit[0], np.float64))


def check_not_fixed_by_levels(names: Sequence[Hashable], codes: Codes, values: Floats) -> None:
    """Refuse a continuous variable that is constant within each level of a discrete one.

    Their edge would have an unbounded likelihood, so they would come out as independent.
    """
    for factor, levels in enumerate(codes if len(values) else ()):
        suspects = np.arange(len(values))
        for rows in (slice(_SCREENED_ROWS), slice(None)):
            _, firsts, places = np.unique(levels[rows], return_index=True, return_inverse=True)
            block = values[suspects, rows]
            suspects = suspects[np.abs(block - block[:, firsts[places]]).max(axis=1) < 1e-9]
            if not len(suspects):
                break
        if len(suspects) and len(levels) >= 2 * len(firsts):
            fixed = quote(names[len(codes) + suspect] for suspect in suspects.tolist())
            raise EvographError(
                f"The level of {names[factor]!r} fixes the value of {fixed} exactly. Leave one of "
                "them out with exclude=[...], or name both in discrete=[...]."
            )
