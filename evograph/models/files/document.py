"""A model as evograph's own JSON. The fields of the classes in `_PARTS` are part of the format."""

import dataclasses
import math
import os
from typing import Any

import numpy as np

from evograph.families.adaptive.distribution import NormalScores, Shaped, Transformed
from evograph.families.conditional.distribution import CellRegressions
from evograph.families.discrete.distribution import Configurations, ProbabilityTable
from evograph.families.gaussian.distribution import Basis, Interaction, LinearGaussian
from evograph.families.regression.distribution import Logistic
from evograph.families.regression.features import Indicators, Spline
from evograph.foundation.documents import DocumentFormat, name_data, name_from
from evograph.graphs.graph import Graph
from evograph.models.mechanisms import Mechanism
from evograph.models.network import Model, Network
from evograph.models.variables import Variable

__all__ = ["load_model", "save_model"]

_FORMAT = DocumentFormat("model", 1)
_PARTS: dict[str, type[Any]] = {
    "variable": Variable,
    "configurations": Configurations,
    "table": ProbabilityTable,
    "regression": LinearGaussian,
    "regressions": CellRegressions,
    "logistic": Logistic,
    "transformed": Transformed,
    "shaped": Shaped,
    "interaction": Interaction,
    "line": Basis,
    "scores": NormalScores,
    "indicators": Indicators,
    "spline": Spline,
}
_TITLES = {part: title for title, part in _PARTS.items()}
_LABELS = ("levels", "terms", "markers")


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write the graph and every variable's distribution."""
    graph = model.graph
    place = {name: number for number, name in enumerate(graph.nodes)}
    content = {
        "family": model.family,
        "has_means": model.has_means,
        "columns": [name_data(name) for name in graph.nodes],
        "kind": graph.kind,
        "directed": [[place[a], place[b]] for a, b in graph.directed],
        "undirected": [[place[a], place[b]] for a, b in graph.undirected],
        "mechanisms": [_encode(list(mechanism)) for mechanism in model.mechanisms],
    }
    _FORMAT.write(path, content)


def load_model(path: str | os.PathLike[str]) -> Network:
    """Undo `save_model`."""
    with _FORMAT.read(path) as document:
        names = [name_from(name) for name in document["columns"]]
        directed, undirected = (
            [(names[a], names[b]) for a, b in document[kind]] for kind in ("directed", "undirected")
        )
        graph = Graph(names, directed, undirected, kind=document["kind"])
        mechanisms = [Mechanism(*_decode(parts)) for parts in document["mechanisms"]]
        network = Network(graph, document["family"], mechanisms, document["has_means"])
        network.sample(1)  # parts that do not fit together fail here, as damage
        return network


def _encode(value: Any) -> Any:
    if type(value) in _TITLES:
        fields = (field.name for field in dataclasses.fields(value))
        return {"type": _TITLES[type(value)]} | {
            field: _encode_field(field, getattr(value, field)) for field in fields
        }
    if isinstance(value, np.ndarray):
        numbers = value.ravel().tolist() if np.isfinite(value).all() else _encode([*value.flat])
        title = "numbers" if value.dtype.kind == "f" else "integers"
        return {"type": title, "shape": value.shape, "values": numbers}
    if isinstance(value, list | tuple):
        return [_encode(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return {"type": "number", "text": str(float(value))}
    return value.item() if isinstance(value, np.generic) else value


def _encode_field(field: str, value: Any) -> Any:
    if field in _LABELS:
        return [name_data(label) for label in value if label == label]  # NaN is missing anyway
    return name_data(value) if field == "name" else _encode(value)


def _decode(data: Any) -> Any:
    if isinstance(data, list):
        return [_decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    match title := data.pop("type"):
        case "number":
            return float(data["text"])
        case "numbers" | "integers":
            kind = np.float64 if title == "numbers" else np.int64
            return np.array(_decode(data["values"]), kind).reshape(data["shape"])
    return _PARTS[title](**{field: _decode_field(field, value) for field, value in data.items()})


def _decode_field(field: str, data: Any) -> Any:
    if field in _LABELS:
        return [name_from(label) for label in data]
    return name_from(data) if field == "name" else _decode(data)
