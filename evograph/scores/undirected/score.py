"""The score of undirected graphs, for each family of distributions."""

import math
from collections.abc import Iterator
from typing import overload

import numpy as np

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError, check_choice, quote
from evograph.graphs.chordal import Rows, components, eliminate_simplicial, members, rows_of
from evograph.scores.score import CRITERIA, Score
from evograph.scores.undirected.cache import Cache
from evograph.scores.undirected.fits.cliques import fit_clique
from evograph.scores.undirected.fits.covariance import fit_gaussian
from evograph.scores.undirected.fits.loglinear import fit_loglinear
from evograph.scores.undirected.fits.mixed import fit_mixed
from evograph.scores.undirected.fits.summaries import Summaries
from evograph.scores.undirected.parts import NoFitError, PartFit
lazy from evograph.scores.undirected.custom import own_score

__all__ = ["FAMILIES", "UndirectedScore", "chosen_family", "undirected_score"]

FAMILIES = ("gaussian", "discrete", "homogeneous", "heterogeneous")


class UndirectedScore(Score):
    """A penalised likelihood of undirected graphs. `undirected_score` makes one.

    A graph's fit is a sum over parts, each fitted once and always from the same start, so that no
    score depends on which graphs came before.
    """

    def __init__(self, dataset: Dataset, family: str, name: str, penalty: float) -> None:
        super().__init__(dataset, family, name, penalty)
        self.shared = family != "heterogeneous"
        self.units = 2 * dataset.n * float(np.log(dataset.scales).sum())
        self._graphs: Cache[tuple[float, float, int]] = Cache()
        self._parts: Cache[tuple[float, int]] = Cache()
        self._summaries = Summaries(dataset)

    def measure(self, masks: Masks) -> tuple[float, float, int]:
        """Give a graph's fit (infinite if it has none), free parameters and number of edges."""
        key = masks.tobytes()
        return self._graphs.get(key) or self._graphs.keep(key, self._add_parts(masks), len(key))

    def _add_parts(self, masks: Masks) -> tuple[float, float, int]:
        rows = rows_of(masks)
        total, count, n_edges = self.units, 0, sum(map(int.bit_count, rows)) // 2
        for sign, nodes, complete in self.parts(rows):
            known = self.measure_part(rows, nodes, complete=complete)
            if known[0] == math.inf:
                return math.inf, n_edges, n_edges
            total += sign * known[0]
            count += sign * known[1]
        return total, min(count, 1e300), n_edges

    def measure_part(self, rows: Rows, nodes: int, *, complete: bool) -> tuple[float, int]:
        """Give the fit (infinite if there is none) and the free parameters of one of `parts`."""
        key = nodes if complete else tuple([rows[node] & nodes for node in members(nodes)])
        known = self._parts.get(key)
        if known is None:
            try:
                known = self.fit_part(rows, nodes, complete=complete)[:2]
            except NoFitError:
                known = math.inf, 0
            size = (40 + len(rows) // 8) * (1 if complete else nodes.bit_count())
            self._parts.keep(key, known, size)
        return known

    def parts(self, rows: Rows) -> Iterator[tuple[int, int, bool]]:
        """Yield the sign, nodes and completeness of each marginal model that the fit adds up."""
        steps, core = eliminate_simplicial(rows, self.dataset.n_discrete)
        for clique, separator in steps:
            yield 1, clique, True
            if separator:
                yield -1, separator, True
        for component in components(rows, core):
            yield 1, component, False

    def fit_part(self, rows: Rows, nodes: int, *, complete: bool) -> PartFit:
        """Fit one of `parts`, or raise `NoFitError` with the reason."""
        if complete:
            return fit_clique(self.dataset, nodes, shared=self.shared)
        if not nodes & (1 << self.dataset.n_discrete) - 1:
            return fit_gaussian(self.dataset, rows, nodes)
        if not nodes >> self.dataset.n_discrete:
            return fit_loglinear(self._summaries, rows, nodes)
        return fit_mixed(self._summaries, rows, nodes, shared=self.shared)


@overload
def undirected_score(
    dataset: Dataset, *, score: str = ..., penalty: float = ..., family: str | None = ...
) -> UndirectedScore: ...


@overload
def undirected_score(
    dataset: Dataset, *, score: object, penalty: float = ..., family: str | None = ...
) -> Score: ...


def undirected_score(
    dataset: Dataset, *, score: object = "ebic", penalty: float = 1.0, family: str | None = None
) -> Score:
    """Make the score of undirected graphs on a data set.

    Parameters
    ----------
    dataset
        The data.
    score
        ``"ebic"``, ``"bic"``, ``"aic"``, or your own function of a `Graph`, where lower is better.
    penalty
        The factor on the complexity term.
    family
        ``"gaussian"``, ``"discrete"``, or for mixed data ``"homogeneous"`` (one covariance matrix)
        or ``"heterogeneous"`` (one for each cell). None picks one of the first three.

    Examples
    --------
    >>> table = eg.Dataset({"kind": list("aabbab"), "size": [1.2, 0.7, 3.1, 2.6, 1.1, 2.9]})
    >>> undirected_score(table).family
    'homogeneous'
    """
    if callable(score):
        return own_score(dataset, score, penalty, family)
    check_choice("score for undirected graphs", score, CRITERIA)
    return UndirectedScore(dataset, chosen_family(dataset, family), str(score), penalty)


def chosen_family(dataset: Dataset, family: str | None) -> str:
    """Check that a family can model the data, or pick one from the columns' types."""
    discrete, continuous = dataset.names[: dataset.n_discrete], dataset.names[dataset.n_discrete :]
    if family is None:
        family = "gaussian" if not discrete else "homogeneous" if continuous else "discrete"
    check_choice("family for undirected graphs", family, FAMILIES)
    if family == "gaussian" and discrete:
        raise EvographError(
            f"The family 'gaussian' cannot model the discrete columns {quote(discrete)}. Choose "
            "'homogeneous', or have numbers read as measurements with discrete=[]."
        )
    if family == "discrete" and continuous:
        raise EvographError(
            f"The family 'discrete' cannot model the continuous columns {quote(continuous)}. "
            "Choose 'homogeneous', or list them under discrete=."
        )
    return family
