"""How probable each mark of a PAG is, over sampled DAGs with hidden nodes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import override

import numpy as np
import pandas as pd

from evograph.foundation.arrays import Floats, Masks
from evograph.foundation.errors import plain_interrupts
from evograph.graphs.graph import Edge, Graph
from evograph.graphs.orientation import ARROW, CIRCLE, MARK_CODES, NO_EDGE, TAIL
from evograph.graphs.pags import EDGE_STATES, graph_of_marks, likeliest_marks
from evograph.results.posterior import LEAST_LISTED, Posterior, SampledGraphs
from evograph.results.search_record import Search
lazy from evograph.search.pag.sampler import HiddenCauses

__all__ = ["MarkPosterior", "sample_marks"]

_AGREEMENT = 0.1


@dataclass(frozen=True, eq=False, repr=False)
class MarkPosterior(Posterior):
    """The posterior of `learn_pag`, over linear models in which hidden causes are nodes.

    ``masks`` holds the MAGs of the draws. ``shares`` has, for each of the ``pairs``, the
    probabilities of the 16 pairs of marks. The chains have ``converged`` at an ``error`` of 0.1.

    Examples
    --------
    >>> eg.learn_pag(eg.example()).posterior.edges.columns.tolist()[2:]
    ['p_edge', '->', '<-', '<->', 'o->', '<-o', 'o-o']
    """

    @cached_property
    def _joint(self) -> Floats:
        """By two variables, and the marks at the first and at the second."""
        size, (first, second) = len(self.space), self.pairs.T
        joint, listed = np.zeros((size, size, 4, 4)), self.shares.reshape(-1, 4, 4)
        joint[..., NO_EDGE, NO_EDGE] = 1.0
        joint[first, second], joint[second, first] = listed, listed.transpose(0, 2, 1)
        return joint

    @property
    def graph(self) -> Graph:
        """The PAG whose marks are wrong least often."""
        return graph_of_marks(self.space.columns, self.space.names, likeliest_marks(self._joint))

    @property
    def mags(self) -> Sequence[Graph]:
        """The MAGs of the draws, all of equal weight. Each is decoded when it is asked for."""
        return SampledGraphs(self.space, self.masks)

    @property
    @override
    def edges(self) -> pd.DataFrame:
        """A row for each pair that a draw joins, with the probability of each edge given any."""
        place, index, rows = self.space.columns.index, self.space.index, []
        for pair in self.pairs.tolist():
            a, b = sorted((self.space.names[node] for node in pair), key=place)
            joint = self._joint[index[a], index[b]]
            p_edge = 1 - joint[NO_EDGE, NO_EDGE]
            rows.append((a, b, p_edge, *(joint[marks] / p_edge for marks in EDGE_STATES.values())))
        rows.sort(key=lambda row: (-round(row[2], 9), place(row[0]), place(row[1])))
        return pd.DataFrame(rows, columns=["source", "target", "p_edge", *EDGE_STATES])

    def _given_edge(self, edges: Sequence[Edge]) -> tuple[Floats, Floats]:
        index = self.space.index
        joint = np.array([self._joint[index[a], index[b]] for a, b in edges]).reshape(-1, 4, 4)
        p_edge = 1 - joint[:, NO_EDGE, NO_EDGE]
        return p_edge, joint / p_edge.clip(1e-12)[:, None, None]

    @override
    def probabilities(self, edges: Sequence[Edge]) -> Floats:
        """Give for each (source, target) its ``p_edge``, and the chance of ``->`` or ``o->``."""
        p_edge, joint = self._given_edge(edges)
        return np.column_stack([p_edge, joint[:, TAIL, ARROW] + joint[:, CIRCLE, ARROW]])

    @override
    def measures(self, graph: Graph) -> dict[str, Floats]:
        """Give each edge's probability, and given that the probabilities of its two marks."""
        (p_edge, joint), marks = self._given_edge(graph.pairs), graph.marks()
        rows = range(graph.n_edges)
        return {
            "p_edge": p_edge,
            "p_source": joint.sum(axis=2)[rows, [MARK_CODES[marks[b, a]] for a, b in graph.pairs]],
            "p_target": joint.sum(axis=1)[rows, [MARK_CODES[marks[a, b]] for a, b in graph.pairs]],
        }


@plain_interrupts()
def sample_marks(search: Search, starts: Sequence[Masks]) -> MarkPosterior:
    """Run chains from a search's best graphs."""
    problem, rng = search.problem, np.random.default_rng([search.seed, 1])
    masks, joint, errors = problem.workspace(HiddenCauses).sample(starts, rng)
    p_edge = np.triu(1 - joint[..., NO_EDGE, NO_EDGE], 1)
    listed, rated = p_edge >= LEAST_LISTED, errors[p_edge > 0.05]
    error = float(np.quantile(rated, 0.99)) if len(rated) else 0.0
    shares = joint[listed].reshape(-1, 16)
    return MarkPosterior(
        problem.space, masks, np.argwhere(listed), shares, error, error <= _AGREEMENT
    )
