"""Gaussian and conditional Gaussian networks, as a JSON list of their nodes' parameters."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from evograph.families.conditional.distribution import CellRegressions
from evograph.families.discrete.distribution import ProbabilityTable
from evograph.families.gaussian.distribution import Basis, LinearGaussian
from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError
from evograph.models.mechanisms import in_causal_order
from evograph.models.network import Network
from evograph.models.variables import Variable
from evograph.scores.dag.distribution import Distribution

__all__ = ["from_node_list"]


def from_node_list(document: Mapping[str, Any]) -> Network:
    """Read a network whose configurations are listed as R does, the first parent fastest."""
    try:
        nodes = document["nodes"]
        variables = {node["name"]: Variable(node["name"], node.get("levels", ())) for node in nodes}
        if not 0 < len(variables) == len(nodes):
            raise EvographError("The network needs nodes, each with a name of its own.")
    except (AttributeError, KeyError, TypeError) as error:
        raise EvographError("The JSON is neither a saved model nor a list of nodes.") from error
    parts = []
    for node in nodes:
        try:
            parts.append((variables[node["name"]], *_distribution(node, variables)))
        except EvographError:
            raise
        except (LookupError, TypeError, ValueError) as error:
            raise EvographError(
                f"The parameters of {node['name']!r} do not suit its parents ({error!r})."
            ) from error
    is_mixed = any(variable.levels for variable in variables.values())
    family = "conditional-gaussian" if is_mixed else "gaussian"
    return Network.of(variables, family, in_causal_order(parts))


def _distribution(
    node: Mapping[str, Any], variables: Mapping[Hashable, Variable]
) -> tuple[Sequence[Hashable], Distribution]:
    names = node["parents"]
    if "discrete_parents" in node:
        names = [*node["discrete_parents"], *node["continuous_parents"]]
    parents = [(name, variables[name].levels) for name in names]
    shape = [len(levels) for _, levels in parents if levels]

    def by_configuration(key: str, width: int) -> Floats:
        table = np.array(node[key], np.float64).reshape(*shape[::-1], width)
        rows = np.moveaxis(table.T, 0, -1)
        return rows.reshape(math.prod(shape), width)

    if levels := variables[node["name"]].levels:
        if len(shape) < len(parents):
            raise ValueError("a discrete node has a continuous parent")
        rows = by_configuration("probabilities", len(levels))
        return names, ProbabilityTable.over((node["name"], levels), parents, rows)
    bases = [Basis([name]) for name, levels in parents if not levels]
    slopes, deviations = by_configuration("coefficients", len(bases)), by_configuration("sd", 1)
    estimates = np.hstack([by_configuration("intercept", 1), slopes, deviations**2])
    if not np.isfinite(estimates).all() or (deviations < 0).any():
        raise ValueError("a number is missing, or a deviation negative")
    regressions = [LinearGaussian(row, bases=bases) for row in estimates]
    return names, CellRegressions.over(parents, regressions)
