"""The iterative fit of a connected part that has only discrete variables."""

import math

import numpy as np

from evograph.graphs.chordal import Rows, complete_sets, junction_tree, masks_of, members
from evograph.scores.undirected.fits.cliques import count_cells
from evograph.scores.undirected.fits.scaling import lay_out, scale
from evograph.scores.undirected.fits.summaries import Summaries
from evograph.scores.undirected.parts import (
    MOST_NUMBERS,
    TOLERANCE,
    Factor,
    PartFit,
    too_wide,
    unsettled,
)

__all__ = ["fit_loglinear"]


def fit_loglinear(summaries: Summaries, rows: Rows, nodes: int) -> PartFit:
    """Scale the subgraph on a connected set of nodes to its margins, or raise `NoFitError`."""
    dataset, tree = summaries.dataset, junction_tree(rows, nodes)
    sizes = [count_cells(dataset, members(clique)) for clique in tree.cliques]
    if 16 * sum(sizes) > MOST_NUMBERS:
        raise too_wide(dataset, nodes)
    terms = complete_sets(rows, nodes)
    hosted = sorted([(tree.host(term), term) for term, around in terms if not around & nodes])
    hosts, generators = zip(*hosted, strict=True)
    sources = [*range(len(sizes)), *tree.parents, *hosts]
    if sum(map(sizes.__getitem__, sources)) > 2 * MOST_NUMBERS:  # these take four bytes each
        raise too_wide(dataset, nodes)
    separators = [a & tree.cliques[b] for a, b in zip(tree.cliques, tree.parents, strict=True)]
    sets = masks_of([*tree.cliques, *separators, *generators], dataset.n_discrete)
    layout = lay_out(sets, np.array(tree.parents), np.array(sources), dataset.cardinalities)
    observed = np.concatenate(list(map(summaries.margin, generators)))
    logs = np.zeros(len(observed))
    likelihood = scale(layout, observed, logs, TOLERANCE / dataset.n)
    if math.isnan(likelihood):
        raise unsettled(dataset, nodes)

    def factors() -> list[Factor]:
        potentials = np.split(logs, layout.generator_starts[1:-1])
        return [
            Factor(term, values, np.zeros((len(values), 0)), np.zeros((1, 0, 0)))
            for term, values in zip(generators, potentials, strict=True)
        ]

    n_params = sum([summaries.count_indicators(term) for term, _ in terms[1:]])
    return PartFit(-2 * dataset.n * likelihood, n_params, factors)
