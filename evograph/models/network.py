"""A graph with a joint distribution: what can be drawn, scored, predicted and saved."""

import os
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from evograph.data.dataset import DataLike
from evograph.data.limits import check_size
from evograph.data.table import check_known
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError, check_count
from evograph.graphs.graph import Graph
from evograph.models.inference import log_likelihoods, predictions
from evograph.models.mechanisms import Mechanism
from evograph.models.variables import read_rows
from evograph.scores.dag.distribution import Column, Distribution, Estimate
lazy from evograph.models.files import write_model

__all__ = ["MOST_LISTED", "Model", "Network", "list_estimates"]

MOST_LISTED = 1_000_000
_BLOCK_ROWS = 1 << 15  # so that a block's columns stay in the processor's cache


class Model(ABC):
    """What every model does, whether `eg.fit` or `eg.read_model` gave it."""

    graph: Graph
    family: str
    has_means = True
    """False for a fit to a covariance matrix, whose variables are taken as centred."""

    @cached_property
    @abstractmethod
    def mechanisms(self) -> list[Mechanism]:
        """Each variable's distribution given some earlier ones."""

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        """By name, in the table's order."""
        places = {each.variable.name: place for place, each in enumerate(self.mechanisms)}
        return {name: places[name] for name in self.graph.nodes if name in places}

    def _place(self, option: str, name: Hashable) -> int:
        check_known(option, [name], self.graph.nodes)
        if name not in self._places:
            raise EvographError(f"The column {name!r} was set aside, so the model lacks it.")
        return self._places[name]

    def sample(
        self, n: int, seed: int = 0, do: Mapping[Hashable, Any] | None = None
    ) -> pd.DataFrame:
        """Draw rows, in the data's own units and labels.

        Parameters
        ----------
        n
            How many.
        seed
            The same seed gives the same rows, and the same noise under any ``do``.
        do
            Variables to set by intervention, each with its value. This trusts every arrow of
            ``graph``, whereas `eg.effect` weighs the directions that the data leave open.

        Examples
        --------
        >>> model = eg.fit(eg.example(), eg.Graph(directed=[("pests", "harvest")]))
        >>> few, many = (model.sample(1000, do={"pests": pests}) for pests in (0, 50))
        >>> bool((few["harvest"] > many["harvest"]).all())
        True
        """
        check_count("n", n)
        check_count("seed", seed)
        check_size(n, len(self.mechanisms))
        fixed, rng = self._interventions(do or {}), np.random.default_rng(seed)
        columns = [
            np.empty(n, np.min_scalar_type(-1 - size) if size else np.float64)
            for size in (len(each.variable.levels) for each in self.mechanisms)
        ]
        for start in range(0, n, _BLOCK_ROWS):
            block = [column[start : start + _BLOCK_ROWS] for column in columns]
            for node, (_, parents, distribution) in enumerate(self.mechanisms):
                drawn = distribution.sample([block[p] for p in parents], len(block[node]), rng)
                block[node][:] = fixed.get(node, drawn)
        cells = (self.mechanisms[p].variable.decode(columns[p]) for p in self._places.values())
        return pd.DataFrame(dict(zip(self._places, cells, strict=True)), copy=False)

    def _interventions(self, do: Mapping[Hashable, Any]) -> dict[int, float]:
        if not isinstance(do, Mapping):
            raise EvographError(f"do must map columns to values, as {{'dose': 2}}, not {do!r}.")
        if do and not self.graph.form.has_arrows:
            raise EvographError("An undirected model says nothing of interventions. Fit a DAG.")
        settings = {self._place("do", name): value for name, value in do.items()}
        return {p: self.mechanisms[p].variable.number_of(value) for p, value in settings.items()}

    def log_likelihood(self, data: DataLike) -> pd.Series[float]:
        """Give each row's log density. Missing cells and absent columns are integrated out.

        Examples
        --------
        >>> model = eg.fit(eg.example(), eg.Graph(directed=[("pests", "harvest")]))
        >>> bool(abs(model.log_likelihood(eg.example()).sum() - model.loglik) < 1e-6)
        True
        """
        columns, labels = self._read(data)
        return pd.Series(self._log_likelihoods(columns), labels, name="log_likelihood")

    def _log_likelihoods(self, columns: Sequence[Column]) -> Floats:
        blocks = (log_likelihoods(self.mechanisms, block) for block in _blocks(columns))
        return np.concatenate([np.empty(0), *blocks])

    def predict(self, data: DataLike, target: Hashable) -> pd.Series[float] | pd.DataFrame:
        """Predict a column from all that each row tells of the others.

        Parameters
        ----------
        data
            Rows, which may have missing cells and lack columns. Their ``target`` is ignored.
        target
            The column to predict.

        Returns
        -------
        Series or DataFrame
            A measurement's mean, or a column for each level's probability.

        Examples
        --------
        >>> model = eg.fit(eg.example(), eg.Graph(directed=[("pests", "harvest")]))
        >>> model.predict({"harvest": [2.0, 9.0]}, "pests").is_monotonic_decreasing
        True
        """
        place = self._place("target", target)
        (columns, labels), levels = self._read(data, target), self.mechanisms[place].variable.levels
        blocks = (predictions(self.mechanisms, block, place) for block in _blocks(columns))
        means = np.concatenate([np.empty((0, len(levels) or 1)), *blocks])
        if levels:
            return pd.DataFrame(means, labels, pd.Index(levels, name=target, tupleize_cols=False))
        return pd.Series(means[:, 0], labels, name=target)

    def _read(self, data: DataLike, skipped: Hashable = None) -> tuple[list[Column], pd.Index]:
        if not self.has_means:
            raise EvographError(
                "A fit to a covariance matrix has no means, so it cannot take rows."
            )
        return read_rows(data, [mechanism.variable for mechanism in self.mechanisms], skipped)

    def write(self, path: str | os.PathLike[str]) -> None:
        """Save the model for `eg.read_model`: any as ``.json``, or a discrete one as ``.bif``."""
        write_model(self, path)


def _blocks(columns: Sequence[Column]) -> Iterator[list[Column]]:
    size = min(_BLOCK_ROWS, (_BLOCK_ROWS << 8) // len(columns))
    for start in range(0, len(columns[0]), size):
        yield [column[start : start + size] for column in columns]


def list_estimates(
    distributions: Iterable[tuple[Hashable, Distribution]], most: int | None = None
) -> pd.DataFrame:
    """Give the first rows of `DagModel.parameters`, or all."""
    rows = ((name, *row) for name, distribution in distributions for row in distribution.table())
    listed = list(islice(rows, most or MOST_LISTED + 1))
    if len(listed) > MOST_LISTED:
        raise EvographError(f"The model has over {MOST_LISTED:,} estimates, too many to list.")
    table = pd.DataFrame(listed, columns=["node", *Estimate._fields], dtype=object)
    return table.astype({"estimate": float, "standard_error": float})


class Network(Model):
    """A model without its data, as `eg.read_model` gives it.

    Attributes
    ----------
    graph
        Its DAG, or its undirected graph.
    family
        The family of distributions.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> model = eg.fit(eg.example(), eg.Graph(directed=[("pests", "harvest")]))
    >>> with TemporaryDirectory() as folder:
    ...     model.write(f"{folder}/farm.json")
    ...     eg.read_model(f"{folder}/farm.json")
    <Network (...): 8 variables, 1 edge>
    """

    def __init__(
        self, graph: Graph, family: str, mechanisms: list[Mechanism], has_means: bool = True
    ) -> None:
        self.graph, self.family, self.has_means = graph, family, has_means
        self._mechanisms = mechanisms

    @classmethod
    def of(cls, names: Iterable[Hashable], family: str, mechanisms: list[Mechanism]) -> Network:
        """Give mechanisms the DAG of their parents, with the nodes in the order of ``names``."""
        own = [mechanism.variable.name for mechanism in mechanisms]
        arcs = [(own[p], each.variable.name) for each in mechanisms for p in each.parents]
        return cls(Graph(names, arcs, kind="dag"), family, mechanisms)

    @cached_property
    def mechanisms(self) -> list[Mechanism]:
        """Each variable's distribution given some earlier ones."""
        return self._mechanisms

    @cached_property
    def parameters(self) -> pd.DataFrame:
        """The parameters of the `mechanisms`, laid out as `DagModel.parameters`."""
        places = self._places.items()
        return list_estimates((name, self.mechanisms[p].distribution) for name, p in places)

    def __repr__(self) -> str:
        edges = f"{self.graph.n_edges} edge{'s' * (self.graph.n_edges != 1)}"
        return f"<Network ({self.family}): {len(self.mechanisms)} variables, {edges}>"
