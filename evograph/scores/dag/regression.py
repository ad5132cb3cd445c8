"""The mixed and additive families: a linear or a logistic regression for each node."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation import bits
from evograph.foundation.arrays import Floats, Ints
from evograph.foundation.compiled import inline, subroutine
from evograph.graphs.space import Space
from evograph.scores.dag.cells import lay_out
from evograph.scores.dag.elimination import ALIASED, eliminate
from evograph.scores.dag.estimates import (
    Estimate,
    linear_estimates,
    logistic_estimates,
    moments_of,
)
from evograph.scores.dag.features import Features, check_size, expand, spline_size
from evograph.scores.dag.gaussian import parent_limit
from evograph.scores.dag.linked import LinkedScore
from evograph.scores.dag.local import Changes, local_terms, member_key, parent_set_key
from evograph.scores.dag.logistic import (
    ESTIMATES,
    Workbench,
    extend_equations,
    fit_after_step,
    fit_logistic,
    guess_score_test,
    wald_test,
)
from evograph.scores.dag.score import terms_of
from evograph.scores.score import Prices

__all__ = ["RegressionModel", "RegressionScore"]

_MOST_UNKNOWNS = 2048
_SLOTS = 1 << 16
_IN_DOUBT = math.inf
_WALD, _GUESS, _TEST, _STEPPED = range(4)


class RegressionModel(NamedTuple):
    """Least squares from the regressors' covariances, and logistic fits from the rows."""

    bench: Workbench
    firsts: Ints
    offsets: Floats
    """Each continuous node's fit without parents."""
    n: float
    n_discrete: int
    known_fits: Ints
    """The latest logistic fits, each as a key and the bits of the number."""
    test_keys: Ints
    tests: Floats
    """The latest tests of a change to a logistic regression, NaN where not yet needed."""
    on_bench: Ints
    """The key of the logistic fit whose equations the bench holds."""

    def local_terms(self, node: int, parents: Ints) -> tuple[float, float]:
        """Give the node's fit and free parameters."""
        size = _choose_all(self, parents)
        n_params = float(size * _responses(self, node) + (node >= self.n_discrete))
        key = parent_set_key(node, parents)
        if self.known_fits[key & (_SLOTS - 1), 0] == key:
            return np.int64(self.known_fits[key & (_SLOTS - 1), 1]).view(np.float64), n_params
        return _fit_chosen(self, node, size, key), n_params

    def scan_changes(
        self, prices: Prices, node: int, size: int, candidates: Ints, changes: Changes
    ) -> tuple[float, int]:
        """Rate each change from the present equations, and by a full fit only where in doubt."""
        parents, bench, m = changes.parents[:size], self.bench, _responses(self, node)
        known, is_logistic = _choose_all(self, parents), node < self.n_discrete
        key, self.on_bench[0] = parent_set_key(node, parents), 0
        fit = local_terms(self, node, parents)[0]
        if not fit < np.inf:
            return np.inf, 0
        score = fit + prices.parameter * (known * m + (not is_logistic)) + prices.edge * size
        variance, kept, start = 1 - _explain(bench, self.firsts[node], 1, known), 0, m
        for other in changes.additions[: bits.list_members(candidates, changes.additions)]:
            wider = _choose(self, other, known)
            price = prices.parameter * (wider - known) * m + prices.edge
            left = variance - _explain(bench, self.firsts[node], known, wider)
            if is_logistic:
                gain = _logistic_gain(self, node, key, other, known, wider, fit, price)
            else:
                gain = self.n * math.log(variance / left) - price if left > ALIASED else 0.0
            changes.additions[kept], changes.gains[kept] = other, gain
            kept += gain > 0
        for place in range(size):
            stop = start + m * (self.firsts[parents[place] + 1] - self.firsts[parents[place]])
            price = prices.parameter * (stop - start) + prices.edge
            test = 0.0
            if is_logistic:
                tests = self.tests[_slot_of_tests(self, key, parents[place])]
                if math.isnan(tests[_WALD]):
                    _put_on_bench(self, node, known, key)
                    tests[_WALD] = wald_test(bench, start, stop, known * m)
                test = tests[_WALD]
            changes.losses[place], start = test - price if test > 2 * price else _IN_DOUBT, stop
        found = 0
        for index in range(-size, kept):  # the removals, and then the additions
            other = parents[size + index] if index < 0 else changes.additions[index]
            gain = -changes.losses[size + index] if index < 0 else changes.gains[index]
            if abs(gain) == _IN_DOUBT:
                trial = changes.trial[: _toggle(parents, other, changes.trial)]
                fit, n_params = local_terms(self, node, trial)
                gain = score - fit - prices.parameter * n_params - prices.edge * len(trial)
            if index < 0:
                changes.losses[size + index] = -gain
            else:
                changes.additions[found], changes.gains[found] = other, gain
                found += gain > 0
        return score, found


@subroutine
def _slot_of_tests(model: RegressionModel, key: np.int64, other: int) -> int:
    """Find the tests of adding or removing a parent. A search scans the same sets many times."""
    own = member_key(int(key)) ^ member_key(other)
    slot = int(own & (_SLOTS - 1))
    if model.test_keys[slot] != own:
        model.test_keys[slot] = own
        for place in range(model.tests.shape[1]):
            model.tests[slot, place] = np.nan
    return slot


@subroutine
def _put_on_bench(model: RegressionModel, node: int, size: int, key: np.int64) -> None:
    if model.on_bench[0] != key:
        _fit_chosen(model, node, size, key)


@subroutine
def _logistic_gain(
    model: RegressionModel,
    node: int,
    key: np.int64,
    other: int,
    known: int,
    size: int,
    fit: float,
    price: float,
) -> float:
    """Bound from below what more regressors gain, or give 0 if a score test is far short."""
    bench, m = model.bench, _responses(model, node)
    tests = model.tests[_slot_of_tests(model, key, other)]
    if price >= fit or size * m > len(bench.matrix):
        return 0.0
    if math.isnan(tests[_GUESS]):
        _put_on_bench(model, node, known, key)
        tests[_GUESS] = guess_score_test(bench, m, known, size)
    if tests[_GUESS] < 0.3 * price or tests[_TEST] < 0.6 * price:
        return 0.0
    if math.isnan(tests[_STEPPED]):
        _put_on_bench(model, node, known, key)
        tests[_TEST] = extend_equations(bench, m, known, size)
        if tests[_TEST] < 0.6 * price:
            return 0.0
        tests[_STEPPED] = fit_after_step(bench, model.firsts[node], m, known, size, 1.0, False)
    gain: float = fit - tests[_STEPPED] - price
    return gain if gain > 0 else _IN_DOUBT


@inline
def _responses(model: RegressionModel, node: int) -> int:
    return int(model.firsts[node + 1] - model.firsts[node]) if node < model.n_discrete else 1


@inline
def _choose(model: RegressionModel, parent: int, size: int) -> int:
    for feature in range(model.firsts[parent], model.firsts[parent + 1]):
        model.bench.chosen[size] = feature
        size += 1
    return size


@inline
def _choose_all(model: RegressionModel, parents: Ints) -> int:
    size = 1
    for parent in parents:
        size = _choose(model, parent, size)
    return size


@subroutine
def _explain(bench: Workbench, response: int, known: int, size: int) -> float:
    """Extend a least-squares fit, and give the share of the variance that this explains."""
    chosen, matrix, right = bench.chosen[1:], bench.squares, bench.squares[-1]
    for row in range(known - 1, size - 1):
        right[row] = bench.gram[chosen[row], response]
        for column in range(row + 1):
            matrix[row, column] = bench.gram[chosen[row], chosen[column]]
    return eliminate(matrix, right, known - 1, size - 1)


@subroutine
def _fit_chosen(model: RegressionModel, node: int, size: int, key: np.int64) -> float:
    first, m = model.firsts[node], _responses(model, node)
    if node >= model.n_discrete:
        left = 1 - _explain(model.bench, first, 1, size)
        return model.offsets[node] + model.n * math.log(left) if left > ALIASED else np.inf
    if size * m > len(model.bench.matrix):
        return np.inf
    fit, slot = fit_logistic(model.bench, first, m, size), model.known_fits[key & (_SLOTS - 1)]
    slot[0], slot[1], model.on_bench[0] = key, np.float64(fit).view(np.int64), key
    return fit


@subroutine
def _toggle(parents: Ints, other: int, room: Ints) -> int:
    """Write the rising set that has ``other`` just if the parents have not, and give its size."""
    size = 0
    for variable in range(len(room) - 1):
        is_parent = False
        for parent in parents:
            is_parent |= parent == variable
        room[size] = variable
        size += is_parent != (variable == other)
    return size


class RegressionScore(LinkedScore):
    """A node depends on a sum of effects of its parents: straight lines, or else splines.

    That sum is a continuous node's mean, and gives a discrete node's log odds.
    """

    equivalent = False

    def __init__(self, dataset: Dataset, family: str, name: str, penalty: float) -> None:
        super().__init__(dataset, family, name, penalty)
        self._n_curves = spline_size(dataset.n) - 1 if family == "additive" else 0
        check_size(dataset, family, self._n_curves)

    @cached_property
    def _features(self) -> Features:
        return expand(self.dataset, self._n_curves)

    def build_own_model(self) -> RegressionModel:
        """Make the family's own named tuple."""
        dataset, features = self.dataset, self._features
        means, gram = moments_of(features.values, dataset.weights)
        gram[0] = means
        rows, weights = lay_out(dataset.weights if dataset.n_discrete else np.ones(1))
        by_row = np.empty((len(gram) + 1, len(rows)))
        features.values.take(rows, axis=1, out=by_row[:-1], mode="clip")
        by_row[-1] = weights
        levels = int(dataset.cardinalities.max(initial=2))
        unknowns = max(len(gram), min(len(gram) * (levels - 1), _MOST_UNKNOWNS))
        offsets = dataset.n * (math.log(2 * math.pi) + 1 + 2 * np.log(dataset.scales))
        return RegressionModel(
            bench=Workbench.allocate(by_row, gram, levels, unknowns),
            firsts=features.firsts,
            offsets=np.concatenate([np.zeros(dataset.n_discrete), offsets]),
            n=float(dataset.n),
            n_discrete=dataset.n_discrete,
            known_fits=np.zeros((_SLOTS, 2), np.int64),
            test_keys=np.zeros(_SLOTS, np.int64),
            tests=np.empty((_SLOTS, 4)),
            on_bench=np.zeros(1, np.int64),
        )

    def restrict(self, space: Space) -> Space:
        """Bound the number of parents where rows are few."""
        n_features = len(self._features.terms) - 1
        if (limit := parent_limit(n_features, self.dataset.n)) >= n_features - 1:
            return space
        limit = max(1, limit * len(space) // n_features)
        return replace(space, max_parents=min(space.max_parents, limit))

    def least_fit(self, node: int) -> float:
        """Give the fit with all other variables as parents."""
        fit = terms_of(self.model, node, np.delete(np.arange(len(self.dataset.names)), node))[0]
        return fit - 1e-3 if fit < np.inf else 0.0 if node < self.dataset.n_discrete else -np.inf

    def estimates(self, node: int, parents: Sequence[int]) -> Iterator[Estimate]:
        """Yield the parameters of a node's regression."""
        dataset, features, bench = self.dataset, self._features, self.own_model.bench
        name, firsts = dataset.names[node], features.firsts
        chosen = [place for p in parents for place in range(firsts[p], firsts[p + 1])]
        terms = [features.terms[place] for place in chosen]
        if node >= dataset.n_discrete:
            chosen.append(firsts[node])
            scales = features.scales[chosen]
            means = features.centres[chosen] + scales * bench.gram[0, chosen]
            covariance = bench.gram[np.ix_(chosen, chosen)] * np.outer(scales, scales)
            yield from linear_estimates(name, terms, means, covariance, dataset.n)
            return
        levels, numbers = dataset.levels[node][1:], np.array(parents, np.int64)
        unknown = np.zeros_like(self.own_model.known_fits)  # so that the fit is left on the bench
        exact = self.own_model._replace(bench=bench._replace(settled=1e-10), known_fits=unknown)
        terms_of(exact, node, numbers)
        size = (len(chosen) + 1) * len(levels)
        to_units = np.diag([1.0, *(1 / features.scales[chosen])])
        to_units[0, 1:] = -features.centres[chosen] / features.scales[chosen]
        solution = bench.vectors[ESTIMATES, :size], bench.matrix[:size, :size]
        yield from logistic_estimates(name, levels, terms, *solution, to_units)
