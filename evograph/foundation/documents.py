"""The JSON files that evograph writes for itself, each with its kind, version and checksum."""

import datetime
import hashlib
import json
import os
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from evograph.foundation.errors import EvographError
from evograph.foundation.writing import write_atomically

__all__ = ["DocumentFormat", "name_data", "name_from"]

_DATES: dict[str, Any] = {
    "timestamp": pd.Timestamp,
    "datetime": datetime.datetime,
    "date": datetime.date,
}


class DocumentFormat(NamedTuple):
    """A kind of file, the version that is written, and what to advise about an unusable one."""

    kind: str
    version: int
    advice: str = ""

    def write(self, path: str | os.PathLike[str], content: dict[str, Any]) -> None:
        """Write the content beneath the two marks, and above its checksum."""
        document = {"format": f"evograph {self.kind}", "version": self.version, **content}
        text = json.dumps(document, allow_nan=False)
        write_atomically(path, f'{text.removesuffix("}")}, "sha256": "{_checksum(text)}"}}\n')

    @contextmanager
    def read(self, path: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
        """Give the content. What goes wrong in taking it apart is reported as damage."""
        try:
            document = json.loads(Path(path).expanduser().read_bytes())
        except OSError as error:
            raise EvographError(f"Cannot read {path}: {error.strerror}.") from error
        except (ValueError, RecursionError) as error:
            raise self._fault(path, f"is not a saved {self.kind}, or has been cut short") from error
        if not isinstance(document, dict) or document.get("format") != f"evograph {self.kind}":
            raise self._fault(path, f"is JSON, but not a {self.kind} that evograph saved")
        if (version := document.get("version")) not in range(1, self.version + 1):
            raise EvographError(
                f"{path} is a {self.kind} of format version {version}, and this evograph reads "
                f"up to version {self.version}. Upgrade evograph to load it."
            )
        # The first files of version 1 have none.
        if "sha256" in document and document.pop("sha256") != _checksum(json.dumps(document)):
            raise self._fault(path, f"is a saved {self.kind}, but damaged or edited since")
        try:
            yield document
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise self._fault(path, f"is a saved {self.kind}, but damaged ({error!r})") from error

    def _fault(self, path: str | os.PathLike[str], fault: str) -> EvographError:
        return EvographError(f"{path} {fault}. {self.advice}".rstrip())


def name_data(name: Hashable) -> Any:
    """Keep text, numbers, dates and tuples of them. Any other name becomes its text."""
    if isinstance(name, tuple):
        return [name_data(part) for part in name]
    for label, kind in _DATES.items():
        if isinstance(name, kind):
            return {label: name.isoformat()}
    if isinstance(name, np.number | np.bool_):
        return name.item()
    return name if name is None or isinstance(name, str | int | float) else str(name)


def name_from(data: Any) -> Any:
    """Undo `name_data`."""
    if isinstance(data, dict):
        ((label, text),) = data.items()
        return _DATES[label].fromisoformat(text)
    return tuple(map(name_from, data)) if isinstance(data, list) else data


def _checksum(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
