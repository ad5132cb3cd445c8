"""Ranking several variants at once: Friedman's test and Nemenyi's critical difference."""

import math

import numpy as np
import pandas as pd
lazy from scipy import stats

from evograph.foundation.errors import EvographError

__all__ = ["rank_table"]


def rank_table(values: pd.DataFrame, tied: float, confidence: float) -> pd.DataFrame:
    """Rank the columns within each row, the lowest first, and test the mean ranks."""
    n_blocks, n_variants = values.shape
    if n_variants < 2 or n_blocks < 2:
        raise EvographError("Ranks need two variants or more, on two problems or seeds or more.")
    ranks = np.array([_ranks(block, tied) for block in values.to_numpy(float)])
    means, middle = ranks.mean(axis=0), (n_variants + 1) / 2
    spread = ((ranks - middle) ** 2).sum() / (n_blocks * (n_variants - 1))  # allows for ties
    statistic = n_blocks * ((means - middle) ** 2).sum() / spread if spread else 0.0
    quantile = stats.studentized_range.ppf(confidence, n_variants, math.inf)
    table = pd.DataFrame({"mean_rank": means}, values.columns).assign(
        critical_difference=quantile * math.sqrt(n_variants * (n_variants + 1) / (12 * n_blocks)),
        blocks=n_blocks,
        friedman=statistic,
        p=stats.chi2.sf(statistic, n_variants - 1),
    )
    return table.sort_values("mean_rank", kind="stable")


def _ranks(block: np.ndarray, tied: float) -> np.ndarray:
    """Rank values, of which those that are missing come last and those that are close tie."""
    values = np.nan_to_num(block, nan=np.finfo(float).max / 2)
    order, groups = np.argsort(values), np.empty(len(values))
    groups[order] = np.cumsum(np.diff(values[order], prepend=values[order[0]]) > tied)
    return np.asarray(stats.rankdata(groups))
