"""The best model seen at each complexity."""

from __future__ import annotations

import math
from typing import NamedTuple

import pandas as pd

from evograph.foundation.arrays import Ints
from evograph.foundation.masks import arcs_of
from evograph.genomes.genome import Genome

__all__ = ["Frontier", "Model"]


class Model(NamedTuple):
    """A graph, as (parent, child) pairs of node numbers, with the two terms of its score."""

    fit: float
    complexity: float
    arcs: Ints


class Frontier:
    """One model for each complexity met. Equivalent DAGs tie, so only the first is kept."""

    def __init__(self) -> None:
        self.models: dict[float, Model] = {}

    def offer(self, individual: Genome, fit: float, complexity: float) -> None:
        """Keep the individual's graph if none of its complexity fits as well."""
        holder = self.models.get(complexity)
        if fit < (math.inf if holder is None else holder.fit - 1e-6):
            self.models[complexity] = Model(fit, complexity, arcs_of(individual.masks()))

    def merge(self, other: Frontier) -> None:
        """Take in the better models of another search on the same data and criterion."""
        for complexity, model in other.models.items():
            if complexity not in self.models or model.fit < self.models[complexity].fit - 1e-6:
                self.models[complexity] = model

    def table(self, penalty: float) -> pd.DataFrame:
        """List the models from simplest to most complex."""
        models = [self.models[complexity] for complexity in sorted(self.models)]
        rows = [(m.complexity, m.fit, m.fit + penalty * m.complexity) for m in models]
        return pd.DataFrame(rows, columns=["complexity", "fit", "score"])
