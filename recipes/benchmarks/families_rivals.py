"""The published scores for mixed data that rival the built-in one, as scores of one's own."""

import math
from collections.abc import Hashable
from functools import cache

import numpy as np
import pandas as pd

__all__ = ["ConditionalGaussianRatio", "DegenerateGaussian"]


class _Ratio:
    """BIC as the difference between a family's and its parents' joint models."""

    equivalent = True

    def __init__(self, frame: pd.DataFrame) -> None:
        self.n = len(frame)
        factors = frame.select_dtypes("category")
        self.codes = {name: pd.factorize(frame[name])[0] for name in factors}
        self.values = {name: frame[name].to_numpy() for name in frame if name not in factors}
        self.joint = cache(self.joint_bic)

    def joint_bic(self, names: frozenset[Hashable]) -> float:
        raise NotImplementedError

    def local_score(self, node: Hashable, parents: tuple[Hashable, ...]) -> float:
        """Score a node given its parents."""
        return self.joint(frozenset((node, *parents))) - self.joint(frozenset(parents))


class DegenerateGaussian(_Ratio):
    """Indicators of levels are taken for normal variables (Andrews, Ramsey and Cooper 2019)."""

    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__(frame)
        columns = list(self.values.items())
        for name, codes in self.codes.items():
            columns += [(name, codes == level) for level in range(1, codes.max() + 1)]
        self.owners = [name for name, _ in columns]
        self.covariance = np.cov([column for _, column in columns], bias=True)

    def joint_bic(self, names: frozenset[Hashable]) -> float:
        """Give the BIC of a normal distribution, but for terms that all DAGs share."""
        places = [place for place, owner in enumerate(self.owners) if owner in names]
        block = self.covariance[places][:, places] + 1e-9 * np.eye(len(places))
        n_params = len(places) * (len(places) + 3) / 2
        return float(self.n * np.linalg.slogdet(block)[1] + n_params * math.log(self.n))


class ConditionalGaussianRatio(_Ratio):
    """Each set is normal within its cells (Andrews, Ramsey and Cooper 2018)."""

    def joint_bic(self, names: frozenset[Hashable]) -> float:
        """Give the BIC, where a cell with too few rows borrows the overall covariance matrix."""
        cells, n_cells = np.zeros(self.n, np.int64), 1
        for name in names & self.codes.keys():
            levels = int(self.codes[name].max()) + 1
            cells, n_cells = cells * levels + self.codes[name], n_cells * levels
        order = np.argsort(cells)
        starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
        counts = np.diff(starts, append=self.n)
        fit, size = -2 * counts @ np.log(counts / self.n), len(names & self.values.keys())
        if size:
            values = np.array([self.values[name][order] for name in names & self.values.keys()]).T
            means = np.add.reduceat(values, starts) / counts[:, None]
            products = np.add.reduceat(values[:, :, None] * values[:, None], starts)
            covariances = products / counts[:, None, None] - means[:, :, None] * means[:, None]
            covariances[counts < size + 5] = np.cov(values.T, bias=True)
            fit += counts @ np.linalg.slogdet(covariances)[1]
        return float(fit + (n_cells * (size + 1) * (size + 2) / 2 - 1) * math.log(self.n))
