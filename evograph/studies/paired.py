"""Statistics of paired differences between two variants."""

import math
from collections.abc import Callable

import numpy as np
lazy from scipy import stats

from evograph.foundation.arrays import Floats

__all__ = ["holm", "paired_statistics", "success_interval"]

_RESAMPLES = 1999


def paired_statistics(differences: Floats, confidence: float) -> dict[str, float]:
    """Count, size and test the differences, in which ties are exact zeros."""
    row: dict[str, float] = {
        "pairs": len(differences),
        "lower": int((differences < 0).sum()),
        "tied": int((differences == 0).sum()),
        "higher": int((differences > 0).sum()),
    }
    for name, statistic in (("difference", np.mean), ("effect", _rank_biserial)):
        estimates = _with_interval(statistic, differences, confidence)
        row |= dict(zip((name, f"{name}_low", f"{name}_high"), estimates, strict=True))
    if not differences.any():
        return row | {"p": 1.0 if len(differences) else math.nan}
    return row | {"p": float(stats.wilcoxon(differences[differences != 0]).pvalue)}


def _rank_biserial(differences: Floats, axis: int = -1) -> Floats:
    """Give the signed share of the ranks. Ties take ranks too, so they draw it towards zero."""
    ranks = stats.rankdata(np.abs(differences), axis=axis)
    effect: Floats = (np.sign(differences) * ranks).sum(axis) / ranks.sum(axis)
    return effect


def _with_interval(
    statistic: Callable[..., Floats], differences: Floats, confidence: float
) -> tuple[float, float, float]:

    if len(differences) < 2:
        return float(statistic(differences)) if len(differences) else math.nan, math.nan, math.nan
    low, high = stats.bootstrap(
        (differences,),
        statistic,
        n_resamples=_RESAMPLES,
        batch=200,
        confidence_level=confidence,
        method="percentile",  # the others fail when nearly all pairs tie
        random_state=np.random.default_rng(0),
    ).confidence_interval
    return float(statistic(differences)), float(low), float(high)


def holm(p_values: Floats) -> Floats:
    """Adjust p-values by Holm's step-down method. Missing ones count for nothing.

    Examples
    --------
    >>> holm(np.array([0.04, 0.01, 0.03])).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(p_values), np.nan)
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def success_interval(successes: int, runs: int, confidence: float) -> tuple[float, float]:
    """Give Wilson's interval for a rate."""
    low, high = stats.binomtest(successes, runs).proportion_ci(confidence, method="wilson")
    return float(low), float(high)
