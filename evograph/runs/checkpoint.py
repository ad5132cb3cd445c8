"""A file from which a run goes on exactly as if it had never stopped."""

from __future__ import annotations

import json
import os
import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from evograph.foundation.errors import EvographError
from evograph.foundation.writing import write_atomically
from evograph.runs.fingerprint import check_same, fingerprint, problem_fingerprints
from evograph.runs.snapshot import restore, snapshot_of
from evograph.runs.variation import Tally

if TYPE_CHECKING:
    from evograph.runs.run import Run

__all__ = ["Checkpoint"]

_FORMAT, _VERSION = "evograph checkpoint", 1
_LEAST_PAUSE = 1.0  # seconds
_WORK_PER_SAVE = 50


class Checkpoint:
    """Keeps a run that has not yet begun in a JSON file."""

    def __init__(self, path: str | os.PathLike[str], run: Run) -> None:
        if not isinstance(path, str | os.PathLike):
            raise EvographError(f"checkpoint must be the path of a file, not {path!r}.")
        self._path, self._due = Path(path).expanduser().absolute(), 0.0
        if not self._path.parent.is_dir():
            raise EvographError(f"Cannot write {path}: there is no folder {self._path.parent}.")
        self._definition = problem_fingerprints(run.problem) | {
            "algorithm": fingerprint(run.algorithm),
            "operators": fingerprint(run.template),
            "seed": fingerprint(run.seed),
            "start": fingerprint(list(map(run.admit, run.start))),
        }

    def load(self, run: Run) -> bool:
        """Move the run to where the file left off, and say whether there was a file."""
        if not self._path.exists():
            return False
        unreadable = EvographError(
            f"{self._path} is cut short or damaged, or is no evograph checkpoint. "
            "Delete it or choose another path."
        )
        try:
            saved = json.loads(self._path.read_bytes())
        except OSError as error:
            raise EvographError(f"Cannot read {self._path}: {error.strerror}.") from error
        except ValueError as error:
            raise unreadable from error
        if not isinstance(saved, dict) or saved.get("format") != _FORMAT:
            raise unreadable
        if saved.get("version") != _VERSION:
            raise EvographError(
                f"{self._path} is a checkpoint of version {saved.get('version')}, and this "
                f"evograph reads version {_VERSION}."
            )
        try:
            check_same(saved["definition"], self._definition, f"The checkpoint {self._path}")
            restore(run, saved["run"])
            run.variation.absorb([Tally(**tally) for tally in saved["tallies"]])
        except EvographError:
            raise
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise unreadable from error
        return True

    def save_if_due(self, run: Run) -> None:
        """Save after a generation: the last, and others often enough to lose little."""
        started = time.perf_counter()
        if started < self._due and not run.stop_reason:
            return
        # Such a generation may have been cut short, where a run that went on would complete it.
        if run.budget.exhausted() in ("interrupted", "evaluations"):
            return
        saved = {
            "format": _FORMAT,
            "version": _VERSION,
            "definition": self._definition,
            "run": snapshot_of(run),
            "tallies": list(map(asdict, run.variation.tallies)),
        }
        write_atomically(self._path, json.dumps(saved))
        now = time.perf_counter()
        self._due = now + max(_LEAST_PAUSE, _WORK_PER_SAVE * (now - started))
