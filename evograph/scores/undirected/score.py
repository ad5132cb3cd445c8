"""The score of undirected graphs, for each family of distributions."""

import math
from collections.abc import Iterator

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError
from evograph.foundation.overtime import OvertimeError
from evograph.graphs.chordal import Rows, components, eliminate_simplicial, members, rows_of
from evograph.scores.cache import Cache
from evograph.scores.score import Score
from evograph.scores.undirected.fits.cliques import fit_clique
from evograph.scores.undirected.fits.covariance import fit_gaussian
from evograph.scores.undirected.fits.loglinear import fit_loglinear
from evograph.scores.undirected.fits.mixed import MixedPart, fit_mixed
from evograph.scores.undirected.fits.removals import fits_without
from evograph.scores.undirected.fits.summaries import Summaries
from evograph.scores.undirected.parts import NoFitError, PartFit, fit_of_units

__all__ = ["HeterogeneousScore", "HomogeneousScore", "UndirectedScore"]

_LARGE_PART = 12  # nodes


class UndirectedScore(Score):
    """A penalised likelihood of undirected graphs.

    A graph's fit is a sum over parts, each fitted once and always from the same start, so that no
    score depends on which graphs came before.

    References
    ----------
    Lauritzen (1996). Graphical Models. Oxford University Press.
    """

    def __init__(self, dataset: Dataset, family: str, name: str, penalty: float) -> None:
        super().__init__(dataset, family, name, penalty)
        if dataset.excluded:
            raise EvographError("An undirected graph needs the same rows for every variable.")
        self.units = fit_of_units(dataset)
        self._graphs: Cache[tuple[float, float, int]] = Cache()
        self._parts: Cache[tuple[float, int]] = Cache()
        self._summaries = Summaries(dataset)

    def measure(self, masks: Masks) -> tuple[float, float, int]:
        """Give a graph's fit (infinite if it has none), free parameters and number of edges."""
        key = masks.tobytes()
        try:
            return self._graphs.get(key) or self._graphs.keep(key, self._add_parts(masks), len(key))
        except OvertimeError:  # the search is over, and only passes this graph by
            return math.inf, 0, 0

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
                known = self.fit_part(rows, nodes, complete=complete, rough=True)[:2]
            except NoFitError:
                known = math.inf, 0
            size = (40 + len(rows) // 8) * (1 if complete else nodes.bit_count())
            self._parts.keep(key, known, size)
        return known

    def quick_losses(self, masks: Masks) -> dict[tuple[int, int], float]:
        """Give the score's rise without each edge of a large mixed part, lower node first."""
        rows, first, losses = rows_of(masks), self.dataset.n_discrete, {}
        for _, nodes, complete in self.parts(rows):
            is_mixed = nodes & (1 << first) - 1 and nodes >> first
            if is_mixed and not complete and nodes.bit_count() >= _LARGE_PART:
                # An edge with a common neighbour outside the part also changes that one's clique.
                pairs = [
                    (a, b)
                    for a in members(nodes)
                    for b in members(rows[a] & nodes >> a << a)
                    if not rows[a] & rows[b] & ~nodes
                ]
                part = MixedPart(self._summaries, rows, nodes, shared=self.shared)
                for pair, rise, saved in fits_without(part, pairs):
                    losses[pair] = rise - self.penalties.parameter * saved - self.penalties.edge
        return losses

    def parts(self, rows: Rows) -> Iterator[tuple[int, int, bool]]:
        """Yield the sign, nodes and completeness of each marginal model that the fit adds up."""
        steps, core = eliminate_simplicial(rows, self.dataset.n_discrete)
        for clique, separator in steps:
            yield 1, clique, True
            if separator:
                yield -1, separator, True
        for component in components(rows, core):
            yield 1, component, False

    def fit_part(self, rows: Rows, nodes: int, *, complete: bool, rough: bool = False) -> PartFit:
        """Fit one of `parts`, or raise `NoFitError` with the reason."""
        if complete:
            return fit_clique(self.dataset, nodes, shared=self.shared)
        if not nodes & (1 << self.dataset.n_discrete) - 1:
            return fit_gaussian(self.dataset, rows, nodes)
        if not nodes >> self.dataset.n_discrete:
            return fit_loglinear(self._summaries, rows, nodes)
        return fit_mixed(self._summaries, rows, nodes, shared=self.shared, rough=rough)


class HomogeneousScore(UndirectedScore):
    """Discrete variables shift the means of the continuous ones."""

    mixed = True


class HeterogeneousScore(HomogeneousScore):
    """Discrete variables also change the covariances."""

    shared = False
