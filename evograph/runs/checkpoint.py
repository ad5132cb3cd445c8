"""A file from which a run goes on exactly as if it had never stopped."""

import os
import time
from dataclasses import asdict
from pathlib import Path

from evograph.foundation.documents import DocumentFormat
from evograph.foundation.errors import EvographError
from evograph.results.search_record import Tally
from evograph.runs.fingerprint import check_same, fingerprint, problem_fingerprints
from evograph.runs.snapshot import restore, snapshot_of
lazy from evograph.runs.run import Run

__all__ = ["Checkpoint"]

_FORMAT = DocumentFormat("checkpoint", version=1, advice="Delete it or choose another path.")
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
        with _FORMAT.read(self._path) as saved:
            definition = dict(saved["definition"])
            if definition == self._definition:
                restore(run, saved["run"])
                run.variation.absorb([Tally(**tally) for tally in saved["tallies"]])
        check_same(definition, self._definition, f"The checkpoint {self._path}")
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
            "definition": self._definition,
            "run": snapshot_of(run),
            "tallies": list(map(asdict, run.variation.tallies)),
        }
        _FORMAT.write(self._path, saved)
        now = time.perf_counter()
        self._due = now + max(_LEAST_PAUSE, _WORK_PER_SAVE * (now - started))
