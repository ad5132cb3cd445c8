"""The linear Gaussian fit of a graph with directed and bidirected edges."""

import os
from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd

from evograph.data.dataset import Dataset
from evograph.families.gaussian.distribution import Basis, LinearGaussian
from evograph.families.registry import score_for
from evograph.foundation.errors import EvographError, quote
from evograph.graphs.ancestral import reach, split
from evograph.graphs.chordal import members, rows_of
from evograph.graphs.graph import GraphLike
from evograph.graphs.kinds import PAG
from evograph.graphs.pags import covering_dag
from evograph.graphs.space import Space
from evograph.models.mechanisms import Mechanism, in_causal_order
from evograph.models.model import MOST_SHOWN, FittedModel
from evograph.models.variables import Variable
from evograph.scores.ancestral.ricf import fit_district
from evograph.scores.ancestral.score import AncestralScore
from evograph.scores.undirected.deviance import DevianceTest

__all__ = ["AncestralModel"]

_TOLERANCE, _MOST_ROUNDS = 1e-11, 50_000


class AncestralModel(FittedModel):
    """The maximum-likelihood fit of an ancestral graph by RICF, as `eg.fit` gives it.

    ``n``, ``loglik``, ``n_params``, ``bic``, ``aic``, ``deviance``, ``df`` and ``p_value`` are as
    in a fitted DAG. The likelihood can have several maxima, of which this is the one that RICF
    reaches from uncorrelated errors.

    Attributes
    ----------
    graph
        The graph that was fitted: for a PAG, one of its members.
    is_latent
        Whether some column is not read as it stands. All figures are then on the latent scale,
        where each variable has variance 1.
    parameters
        The ``estimate`` of each ``kind``: a ``"coefficient"`` for ``->``, an ``"error
        covariance"`` for ``<->``, and each variable's ``"error variance"``.
    covariance
        The fitted covariance matrix.

    Examples
    --------
    >>> graph = eg.Graph(directed=[("altitude", "rainfall")], bidirected=[("rainfall", "pests")])
    >>> eg.fit(eg.example(), graph).parameters["kind"].tolist()[:3]
    ['coefficient', 'error covariance', 'error variance']
    """

    def __init__(self, dataset: Dataset, graph: GraphLike, family: str | None = None) -> None:
        family = family or ("adaptive" if dataset.has_rows else "gaussian")
        score = cast(AncestralScore, score_for(PAG, dataset, score="bic", family=family))
        super().__init__(score.source, family)
        data, self.reading = score.dataset, score.reading
        self._summary, self.is_latent, self.n = data, data is not score.source, data.n
        space = Space.unconstrained(data.names, kind=PAG, columns=dataset.columns)
        masks = space.encode(PAG.member(graph))
        self.graph, size = space.decode(masks), len(space)
        parents, spouses = split(rows_of(masks))
        residuals, errors, fit = np.eye(size), np.zeros((size, size)), score.unconnected
        for nodes in {reach(spouses, 1 << node) for node in range(size)}:
            found = fit_district(
                data.correlation, parents, spouses, nodes, _TOLERANCE, _MOST_ROUNDS
            )
            own = members(nodes)
            if found.fit == np.inf or not found.converged:
                names = quote(data.names[node] for node in own)
                raise EvographError(
                    f"The likelihood has no maximum that can be reached at {names}."
                )
            residuals[np.ix_(own, found.variables)] = found.residuals
            errors[np.ix_(own, own)], fit = np.linalg.inv(found.precision), fit + data.n * found.fit
        self.loglik = -fit / 2
        self.n_params = size * (1 + self.has_means) + self.graph.n_edges
        residuals *= np.outer(data.scales, 1 / data.scales)
        errors *= np.outer(data.scales, data.scales)
        effects, place = np.linalg.inv(residuals), space.index
        self._covariance = effects @ errors @ effects.T
        shown = [name for name in dataset.columns if name in place]
        labels, order = pd.Index(shown, tupleize_cols=False), [place[name] for name in shown]
        self.covariance = pd.DataFrame(self._covariance[np.ix_(order, order)], labels, labels)
        rows = [
            (a, b, "coefficient", -residuals[place[b], place[a]])
            if kind == "directed"
            else (a, b, "error covariance", errors[place[a], place[b]])
            for a, b, kind in self.graph.edge_list()
        ]
        rows += [(name, name, "error variance", errors[place[name], place[name]]) for name in shown]
        self.parameters = pd.DataFrame(rows, columns=["source", "target", "kind", "estimate"])

    @cached_property
    def _test(self) -> DevianceTest:
        size = len(self._summary.names)
        test = DevianceTest.on(self._summary, shared=True)
        obstacle = "the columns are read on a latent scale" if self.is_latent else test.obstacle
        n_params = size * (size + 1) // 2 + size * self.has_means
        return test._replace(n_params=n_params, obstacle=obstacle)

    @cached_property
    def mechanisms(self) -> list[Mechanism]:
        """The same distribution along a DAG, whose extra arrows mean nothing."""
        if self.is_latent:
            raise EvographError(
                'This fit is on a latent scale, so has no rows. Fit a DAG, or name "gaussian".'
            )
        data, parts = self._summary, []
        place, parents = (
            {n: i for i, n in enumerate(data.names)},
            covering_dag(self.graph).parents(),
        )
        for node, variable in enumerate(Variable.all_of(data)):
            given = parents[variable.name]
            nodes = [*(place[name] for name in given), node]
            means = data.means[nodes] if data.has_rows else np.full(len(nodes), np.nan)
            moments = means, self._covariance[np.ix_(nodes, nodes)], data.n
            fitted = LinearGaussian.from_moments([Basis([name]) for name in given], *moments)
            parts.append((variable, given, fitted))
        return in_causal_order(parts)

    def _interventions(self, do: Mapping[Hashable, Any]) -> dict[int, float]:
        if do:
            raise EvographError(
                "Any arrow of an ancestral graph may hide a common cause. Use eg.effect, which "
                "checks whether an effect is identified."
            )
        return {}

    def write(self, path: str | os.PathLike[str]) -> None:
        """Refuse, since a model's file holds no bidirected edge."""
        raise EvographError(f"{path} cannot hold hidden causes. Write .graph and .parameters.")

    def summary(self) -> str:
        """Describe the model, its fit and its first estimates."""
        scale = ", on the latent scale" * self.is_latent
        size = f"{self.graph.n_edges} edges, fitted to {self.n:,} observations"
        table = self.parameters.to_string(
            index=False, max_rows=MOST_SHOWN, float_format="{:.4g}".format
        )
        return "\n".join(
            [f"Ancestral graph with {size} ({self.family}{scale})", *self._fit_lines(), table]
        )
