"""How probable each graph, edge and direction is."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import overload

import numpy as np
import pandas as pd

from evograph.foundation.arrays import Floats, Ints, Masks
from evograph.foundation.errors import EvographError, plain_interrupts
from evograph.graphs.graph import Edge, Graph
from evograph.graphs.space import Space
from evograph.results.search_record import Search
lazy from evograph.sampling import sampler as sampling
lazy from evograph.sampling.population import Population
lazy from evograph.sampling.undirected import corrected_shares

__all__ = ["LEAST_LISTED", "Posterior", "SampledGraphs", "sample_posterior"]

LEAST_LISTED = 0.002


@dataclass(frozen=True, eq=False, repr=False)
class Posterior:
    """Graphs drawn in proportion to exp(-score / 2), within the knowledge.

    Attributes
    ----------
    space
        The variables, and the kind of graph.
    masks
        An even selection of the draws, each as the space encodes it.
    pairs, shares
        The rows of `edges` by the variables' numbers, and their first three figures.
    error
        The standard error from sampling that 99% of the probabilities stay within, of the pairs
        rated above 0.05. It comes from the spread between independent chains.
    converged
        Whether those chains agree: ``error`` is at most 0.04.

    Examples
    --------
    >>> posterior = eg.learn_dag(eg.example()).posterior
    >>> posterior.converged, posterior.edges.columns.tolist()
    (True, ['source', 'target', 'p_edge', 'forward', 'backward', 'undirected'])
    >>> parents = [dag.parents()["harvest"] for dag in posterior.dags[:500]]
    >>> sum("pests" in each for each in parents) > 450
    True
    """

    space: Space
    masks: Masks
    pairs: Ints
    shares: Floats
    error: float
    converged: bool

    @classmethod
    def of(cls, population: Population, space: Space) -> Posterior:
        """Sum up the draws. Where the tribes disagree on a direction, the most doubtful counts."""
        pairs, by_tribe = population.shares(LEAST_LISTED)
        shares, error = by_tribe.mean(axis=0), sampling.worst_error(by_tribe)
        shares[:, 1:] /= shares[:, :1].clip(1e-12)
        joined = by_tribe[..., :1]
        lowest = np.where(joined > 0, by_tribe[..., 1:] / joined.clip(1e-12), 1).min(axis=0)
        disagree = sampling.standard_errors(by_tribe)[:, 1:] > sampling.AGREEMENT
        shares[:, 1:] = np.where(disagree, lowest, shares[:, 1:])
        masks = population.kept.reshape(-1, *population.start.shape)
        return cls(space, masks, pairs, shares, error, error <= sampling.AGREEMENT)

    @property
    def edges(self) -> pd.DataFrame:
        """A row for each pair with a ``p_edge`` of 0.002 or more, the most probable first.

        Given the edge, ``forward`` and ``backward`` are the probabilities that the data or the
        knowledge direct it that way, and ``undirected`` that they leave it open. An undirected
        search has only ``p_edge``.
        """
        place = {name: number for number, name in enumerate(self.space.columns)}
        rows = []
        for (a, b), (p_edge, forward, backward) in self._by_pair.items():
            if (forward, place[b]) > (backward, place[a]):
                rows.append((a, b, p_edge, forward, backward, max(1 - forward - backward, 0.0)))
        rows.sort(key=lambda row: (-row[2], place[row[0]], place[row[1]]))
        columns = ["source", "target", "p_edge", "forward", "backward", "undirected"]
        table = pd.DataFrame(rows, columns=columns)
        return table if self.space.directed else table[columns[:3]]

    @cached_property
    def _by_pair(self) -> dict[Edge, tuple[float, float, float]]:
        names, found = self.space.names, {}
        for (a, b), (p_edge, *ways) in zip(self.pairs.tolist(), self.shares.tolist(), strict=True):
            forward, backward = ways if self.space.directed else (0.0, 0.0)
            found[names[a], names[b]] = p_edge, forward, backward
            found[names[b], names[a]] = p_edge, backward, forward
        return found

    def probabilities(self, edges: Sequence[Edge]) -> Floats:
        """Give for each (source, target) its ``p_edge``, and the probability of that direction.

        The second is given the edge, and counts half of ``undirected``.
        """
        rows = [self._by_pair.get(edge, (0.0, 0.0, 0.0)) for edge in edges]
        p_edge, forward, backward = np.array(rows).reshape(-1, 3).T
        return np.column_stack([p_edge, (1 + forward - backward) / 2])

    def measures(self, graph: Graph) -> dict[str, Floats]:
        """Give the columns that a table of a graph's edges takes from the posterior."""
        p_edge, p_direction = self.probabilities(graph.pairs).T
        if not graph.form.has_arrows:
            return {"p_edge": p_edge}
        is_backward = (graph.edges["kind"] != "directed") & (p_direction < 0.5)
        return {
            "p_edge": p_edge,
            "p_direction": np.where(is_backward, 1 - p_direction, p_direction),
        }

    @property
    def dags(self) -> Sequence[Graph]:
        """The sampled DAGs, all of equal weight. Each is decoded when it is asked for."""
        if not self.space.kind.has_dag:
            raise EvographError("Only a search for a DAG has DAGs. Use posterior.edges.")
        return SampledGraphs(self.space, self.masks)

    def __repr__(self) -> str:
        edges = self.edges.query("p_edge >= 0.05")
        verdict = "agree" if self.converged else "do not agree"
        title = f"Posterior of {self.space}; the chains {verdict} (error {self.error:.3f})"
        shown = edges.to_string(index=False, max_rows=60, float_format="{:.2f}".format)
        return f"{title}\n{shown}" if len(edges) else f"{title}: no probable edge"


@dataclass(frozen=True, eq=False, repr=False)
class SampledGraphs(Sequence[Graph]):
    """Draws that are decoded when they are asked for."""

    space: Space
    masks: Masks

    def __len__(self) -> int:
        return len(self.masks)

    @overload
    def __getitem__(self, index: int) -> Graph: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Graph]: ...
    def __getitem__(self, index: int | slice) -> Graph | Sequence[Graph]:
        if isinstance(index, slice):
            return SampledGraphs(self.space, self.masks[index])
        return self.space.decode(self.masks[index])

    def __repr__(self) -> str:
        return f"<{len(self):,} sampled {self.space}>"


@plain_interrupts()
def sample_posterior(search: Search, starts: Sequence[Masks]) -> Posterior:
    """Sample from a search's best graph and its others, unless the search has drawn its own."""
    score, space = search.problem.score, search.problem.space
    if search.chains is not None and search.chains["n_draws"]:
        population = Population(**search.chains)
    else:
        sampler = sampling.Sampler.starting(score, space, starts)
        population, rng = sampler.population, np.random.default_rng([search.seed, 1])
        while not sampler.is_finished():
            sampler.advance(rng)
    posterior = Posterior.of(population, space)
    if sampling.local_score_of(score) is None:
        shares = corrected_shares(score, posterior.masks, posterior.pairs)
        if shares is not None:
            posterior.shares[:, 0] = shares
    return posterior
