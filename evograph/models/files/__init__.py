"""Models in files."""

import json
import os
from pathlib import Path

from evograph.foundation.errors import EvographError
from evograph.foundation.reading import read_text
from evograph.foundation.writing import write_atomically
from evograph.models.files.bif import from_bif, to_bif
from evograph.models.files.document import load_model, save_model
from evograph.models.files.node_lists import from_node_list
from evograph.models.network import Model, Network

__all__ = ["read_model", "write_model"]


def read_model(path: str | os.PathLike[str]) -> Network:
    """Read a model that was saved, or a standard network.

    Parameters
    ----------
    path
        What ``model.write`` saved as JSON, a BIF file, or the JSON list of a Gaussian or
        conditional Gaussian network's nodes. The last two may be gzipped.

    Returns
    -------
    Network
        With ``graph``, ``parameters``, ``sample``, ``log_likelihood``, ``predict`` and ``write``.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> table = {"rain": list("yynnnn"), "wet": list("yyynnn")}
    >>> with TemporaryDirectory() as folder:
    ...     eg.fit(table, eg.Graph(directed=[("rain", "wet")])).write(f"{folder}/lawn.bif")
    ...     network = eg.read_model(f"{folder}/lawn.bif")
    >>> network.predict({"wet": ["y"]}, "rain").round(2)
    rain     n     y
    0     0.33  0.67
    """
    text = read_text(path)
    is_json = text.lstrip().startswith("{")
    try:
        if not is_json:
            return from_bif(text)
        if "format" not in (document := json.loads(text)):
            return from_node_list(document)
    except (json.JSONDecodeError, RecursionError) as error:
        raise EvographError(f"{path} is not a saved model, or has been cut short.") from error
    except EvographError as error:
        raise EvographError(f"{path}: {error}") from None
    return load_model(path)


def write_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Save a model in the format of the path's ending."""
    match Path(path).suffix.lower():
        case ".json":
            save_model(model, path)
        case ".bif":
            write_atomically(path, to_bif(model))
        case _:
            raise EvographError(
                f"A model is saved as .json or .bif, and {path} ends otherwise. For the graph "
                "alone, use model.graph.write."
            )
