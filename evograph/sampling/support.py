"""What supports each arrow of a DAG whose score tells equivalent DAGs apart.

Such a score can also buy a collider with curves or with the shape of the noise, and on real tables
those colliders are wrong as often as right. So an arrow needs more than its probability: a model
of its effect that fits, or a collider that plain partial correlations show.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from evograph.families.adaptive.columns import Columns
from evograph.families.adaptive.design import Design, lines_of
from evograph.foundation.arrays import Bools, Masks
from evograph.graphs.graph import Graph
from evograph.graphs.patterns import implied_arrows
from evograph.graphs.space import Space
from evograph.numerics.masks import arcs_of, masks_from_arcs, unpack
from evograph.scores.reading import Scale
from evograph.scores.score import Score
lazy from evograph.sampling.residuals import check_residuals

__all__ = ["Support", "support_for"]

_EXPLAINED_AWAY = 8.0  # the rise in a likelihood-ratio statistic


class Support(NamedTuple):
    """Two matrices by child and parent."""

    known: Bools
    """The arcs that need no collider: from knowledge, an intervention or a shape that fits."""
    lacking: Bools
    """The DAG's arcs that nothing supports."""


def support_for(score: Score, space: Space, dag: Masks) -> Support:
    """Check a DAG's arrows. Under a score-equivalent score, independences alone direct them."""
    known, parents, dataset = ~unpack(space.allowed).T, unpack(dag), score.source
    if score.equivalent:
        return Support(known, np.zeros_like(known))
    columns = Columns.as_read(dataset, score.reading)
    fitting, by_shape = check_residuals(columns, parents)
    known |= by_shape
    known[list(dataset.excluded)] = known[:, list(dataset.excluded)] = True
    lacking = parents & ~fitting[:, None] & ~known
    if lacking.any():
        scales: list[Scale] = [
            "levels" if n < dataset.n_discrete else "ranks" for n in range(len(dag))
        ]
        scales = [score.reading.scales[name] for name in dataset.names] if score.reading else scales
        rows = columns.sample()
        lines = [lines_of(rows, node, scale) for node, scale in enumerate(scales)]
        seeds = parents & known | _visible_colliders(Design.of(lines, rows.weights), parents)
        numbered = Graph(range(len(dag)), arcs_of(dag).tolist())
        implied = implied_arrows(numbered, [(a, b) for b, a in np.argwhere(seeds).tolist()])
        lacking &= ~unpack(masks_from_arcs(len(dag), np.array(list(implied), np.int64)))
    return Support(known, lacking)


def _visible_colliders(design: Design, parents: Bools) -> Bools:
    """Find the arcs of colliders whose two causes grow dependent once the effect is given."""
    covariance, n = design.whitened()[0], design.weights.sum()

    def spread(nodes: list[int]) -> float:
        features = design.features(np.array(nodes, np.int64))
        return float(np.linalg.slogdet(covariance[features[:, None], features])[1])

    def dependence(a: int, b: int, given: list[int]) -> float:
        apart = spread([*given, a]) + spread([*given, b]) - spread(given)
        return float(n * (apart - spread([*given, a, b])))

    visible = np.zeros_like(parents)
    for effect, row in enumerate(parents):
        for a, b in combinations(np.flatnonzero(row).tolist(), 2):
            if not (parents[a, b] or parents[b, a] or visible[effect, [a, b]].all()):
                given = np.flatnonzero(parents[a] | parents[b]).tolist()
                by_chance = design.n_lines[a] * design.n_lines[b] - 1
                before = max(dependence(a, b, given), by_chance)
                if dependence(a, b, [*given, effect]) > before + _EXPLAINED_AWAY:
                    visible[effect, [a, b]] = True
    return visible
