"""A run's values as plain data, which strict JSON can hold and no loader has to execute."""

import base64
import math
from dataclasses import replace
from typing import Any

import numpy as np

from evograph.foundation.errors import EvographError
from evograph.genomes.genome import Genome
from evograph.genomes.toolbox import genome_class, genome_name
from evograph.graphs.space import Space

__all__ = ["decode", "encode"]

_TAG = "$"  # the key that marks a dict as standing for something else


def encode(value: Any, space: Space) -> Any:
    """Turn numbers, text, lists, tuples, dicts, arrays and individuals into plain data.

    Parameters
    ----------
    value
        Any nesting of those. Infinite numbers and keys other than text are kept.
    space
        The space of the individuals. Theirs may also be confined to fewer edges.

    Examples
    --------
    >>> toolbox = eg.dag_toolbox(eg.example())
    >>> value, space = {"elite": toolbox.individual(), 1: (2.5, None)}, toolbox.problem.space
    >>> decode(encode(value, space), space) == value
    True
    """
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {_TAG: "float", "text": str(value)}
    if isinstance(value, list):
        return [encode(item, space) for item in value]
    if isinstance(value, tuple):
        return {_TAG: "tuple", "items": encode(list(value), space)}
    if isinstance(value, dict):
        if _TAG not in value and all(isinstance(key, str) for key in value):
            return {key: encode(item, space) for key, item in value.items()}
        return {_TAG: "dict", "items": encode([list(pair) for pair in value.items()], space)}
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        content = base64.b64encode(value.tobytes()).decode()
        return {_TAG: "array", "type": value.dtype.str, "shape": [*value.shape], "bytes": content}
    if isinstance(value, Genome):
        return _encode_individual(value, space)
    raise EvographError(
        f"Cannot store a {type(value).__name__}. A run's state and details, and an individual's "
        "attributes, hold only numbers, text, lists, tuples, dicts, arrays and individuals."
    )


def _encode_individual(individual: Genome, space: Space) -> dict[str, Any]:
    attributes = dict(vars(individual))
    allowed = attributes.pop("space").allowed
    parts = {
        "genome": genome_name(type(individual)),
        "genes": np.asarray(individual),
        "merit": list(attributes.pop("fitness").wvalues),
        "attributes": attributes,
        "allowed": None if np.array_equal(allowed, space.allowed) else allowed,
    }
    return {_TAG: "individual", **encode(parts, space)}


def decode(data: Any, space: Space, kind: type[Genome] | None = None) -> Any:
    """Undo `encode`.

    Parameters
    ----------
    data
        What `encode` gave.
    space
        The space that `encode` was given.
    kind
        The class of the individuals. By default it is the built-in genome that they descend from,
        and an individual of any other genome comes back as an array of its genes.
    """
    if isinstance(data, list):
        return [decode(item, space, kind) for item in data]
    if not isinstance(data, dict):
        return data
    parts = {key: decode(item, space, kind) for key, item in data.items()}
    match parts.get(_TAG):
        case None:
            return parts
        case "float":
            return float(parts["text"])
        case "tuple":
            return tuple(parts["items"])
        case "dict":
            return dict(parts["items"])
        case "array":
            content = bytearray(base64.b64decode(parts["bytes"]))
            return np.frombuffer(content, parts["type"]).reshape(parts["shape"])
        case "individual":
            return _decode_individual(parts, space, kind)
    raise EvographError(f"Cannot read a stored {parts[_TAG]!r}.")


def _decode_individual(parts: dict[str, Any], space: Space, kind: type[Genome] | None) -> Any:
    if kind is None:
        if parts["genome"] is None:
            return parts["genes"]
        kind = genome_class(parts["genome"])
    if parts["allowed"] is not None:
        space = replace(space, allowed=parts["allowed"])
    individual = kind(parts["genes"].astype(kind.gene_type).tobytes(), space)
    vars(individual).update(parts["attributes"])
    individual.fitness.wvalues = tuple(parts["merit"])
    return individual
