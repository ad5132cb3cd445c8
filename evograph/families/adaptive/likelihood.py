"""One likelihood by which to compare columns read as values and as ranks."""

import functools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from evograph.families.adaptive.blocks import NOISE_PARAMETERS
from evograph.families.adaptive.design import Design
from evograph.foundation.arrays import Bools, Floats, Ints

__all__ = ["Likelihood", "Trial"]

_GRID = np.linspace(-3.5, 3.5, 21)


class Trial(NamedTuple):
    """One scale for all variables, with the DAG, curves and noise that suit it."""

    design: Design
    parents: Bools
    bends: Bools
    has_shape: bool


@functools.lru_cache(4)
def _bins(n: int) -> tuple[Floats, Floats, Floats]:
    """Give the places of the quantiles that so many rows tell, and the bins' widths and mass."""
    shares = ndtr(_GRID)
    is_seen = np.minimum(shares, 1 - shares) > 2 / n
    shares = shares[is_seen]
    return shares * n - 0.5, np.diff(_GRID[is_seen]), np.diff([0, *shares[1:-1], 1])


def _negentropy(values: Floats) -> float:
    """Give how much less entropy a centred sample has than a normal one of its variance.

    The density is that of a normal variable, stretched evenly between some of its quantiles.
    """
    places, widths, masses = _bins(len(values))
    if len(places) < 3:
        return 0.0
    quantiles = np.interp(places, np.arange(len(values)), np.sort(values))
    spread = math.sqrt(values @ values / len(values)) + 1e-12
    stretches = np.maximum(quantiles[1:] - quantiles[:-1], 1e-9 * spread) / widths
    return math.log(spread) - float(masses @ np.log(stretches))


class Likelihood:
    """Each node's BIC in the units of the data, under any mixture of two trials' scales."""

    def __init__(self, trials: list[Trial], flexible: list[int], is_fine: Bools) -> None:
        self._trials, self._is_fine = trials, is_fine
        design = trials[-1].design
        self._n = len(design.weights)
        self._jacobians = {
            node: 2 * self._n * _negentropy(design.rows[design.firsts[node]]) for node in flexible
        }
        self._costs: dict[tuple[bytes, bytes, int], float] = {}

    def regress(self, node: int, parents: Bools, is_raw: Bools) -> tuple[Floats, int]:
        """Give a node's residuals, and how many lines and curves it took."""
        design = self._trials[int(is_raw[node])].design
        own = design.rows[design.lines(node)]
        blocks, is_line = [], []
        for parent in np.flatnonzero(parents[node]).tolist():
            trial = self._trials[int(is_raw[parent])]
            lines, end = trial.design.lines(parent), trial.design.firsts[parent + 1]
            end = end if trial.bends[node, parent] else lines.stop
            blocks.append(trial.design.rows[lines.start : end])
            is_line += [feature < lines.stop for feature in range(lines.start, end)]
        if not blocks:
            return own, 0
        given = np.concatenate(blocks)
        gram, links = given @ given.T + 1e-8 * self._n * np.eye(len(given)), given @ own.T
        kept: Ints | slice = slice(None)
        if not all(is_line):
            inverse = np.linalg.inv(gram)
            slopes = inverse @ links
            variances = (1 - (slopes * links).sum(axis=0) / self._n).clip(1e-12)
            tests = (slopes**2 / variances).mean(axis=1) / inverse.diagonal()
            kept = np.flatnonzero((tests > np.log(self._n)) | is_line)
        slopes = np.linalg.solve(gram[kept][:, kept], links[kept])
        return own - slopes.T @ given[kept], slopes.size

    def cost(self, nodes: Iterable[int], parents: Bools, is_raw: Bools) -> float:
        """Give -2 log-likelihood and the price of the parameters, up to a constant."""
        return sum(self._cost(node, parents, is_raw) for node in nodes)

    def _cost(self, node: int, parents: Bools, is_raw: Bools) -> float:
        key = parents[node].tobytes(), is_raw[parents[node]].tobytes(), node * 2 + is_raw[node]
        if key not in self._costs:
            (noise, n_params), n = self.regress(node, parents, is_raw), self._n
            price, spread = NOISE_PARAMETERS * math.log(n), noise @ noise.T / n
            sizes = np.linalg.eigvalsh(spread) if len(spread) > 1 else spread[0]
            cost = n * sum(math.log(max(size, 1e-9)) for size in sizes.tolist())
            cost += n_params * math.log(n) + 2 * math.log(len(parents)) * np.count_nonzero(
                parents[node]
            )
            if self._is_fine[node]:
                cost -= max(2 * n * _negentropy(noise[0]) - price, 0)
            if node in self._jacobians and not is_raw[node]:
                cost -= max(self._jacobians[node] - price, 0)
            self._costs[key] = cost
        return self._costs[key]
