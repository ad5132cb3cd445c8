"""A file from which a run goes on exactly as if it had never stopped."""

import functools
import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from deap import base

from evograph.foundation.documents import DocumentFormat
from evograph.foundation.errors import EvographError
from evograph.genomes.binding import problem_of
from evograph.genomes.problem import Problem
from evograph.genomes.toolbox import genome_name
from evograph.results.search_record import Tally
from evograph.runs import definition
from evograph.runs.fingerprint import fingerprint
from evograph.runs.snapshot import restore, snapshot_of
lazy from evograph.runs.format_1 import former_parts, former_problem, former_searches
lazy from evograph.runs.run import Run

__all__ = ["Checkpoint", "resumable"]

_FORMAT = DocumentFormat("checkpoint", version=2, advice="Delete it or choose another path.")
_LEAST_PAUSE = 1.0  # seconds
_WORK_PER_SAVE = 50


def resumable[**Options, Found](learn: Callable[Options, Found]) -> Callable[Options, Found]:
    """Let a ``learn_*`` function take the options that a call leaves out from its checkpoint."""

    @functools.wraps(learn)
    def resume(*data: Any, **given: Any) -> Found:
        path, stored = given.get("checkpoint"), {}
        if isinstance(path, str | os.PathLike) and Path(path).expanduser().is_file():
            with _FORMAT.read(path) as saved, suppress(KeyError):
                stored = saved["options"]
                if "islands" not in given:
                    record = saved["definition"]["search"]["algorithm"]
                    stored["algorithm"] = definition.built(record["value"])
        return learn(*data, **stored | given)

    return resume


class Checkpoint:
    """Keeps a run in a JSON file.

    Attributes
    ----------
    algorithm, toolbox
        Those given, with the settings of any existing file in place of their defaults.
    """

    def __init__(self, path: str | os.PathLike[str], algorithm: Any, toolbox: base.Toolbox) -> None:
        if not isinstance(path, str | os.PathLike):
            raise EvographError(f"checkpoint must be the path of a file, not {path!r}.")
        self._path, self._due = Path(path).expanduser().absolute(), 0.0
        if not self._path.parent.is_dir():
            raise EvographError(f"Cannot write {path}: there is no folder {self._path.parent}.")
        self.algorithm, self.toolbox, problem = algorithm, toolbox, problem_of(toolbox)
        search = definition.search_record(algorithm, toolbox, with_mutable=False)
        self._definition: definition.Record = {}
        self._stored: definition.Record = {}
        self._differing: list[str] = []
        self._posed = problem.posed
        if not self._path.exists():
            self._definition.update(problem=definition.problem_record(problem), search=search)
            return
        with _FORMAT.read(self._path) as saved:
            stored = self._stored = saved["definition"]
            if digests := stored if saved["version"] == 1 else stored.get("format 1"):
                problem, differing = former_problem(
                    problem,
                    lambda found: [key for key in found if found[key] != digests[key]],
                    saved["run"]["frontier"]["head"]["basis"]["complexity term"][1],
                )
            else:
                problem, differing = definition.resumed_problem(stored["problem"], problem)
            if saved["version"] == 1:
                stored = self._upgraded(search, problem)
            resumed = definition.resumed_search(
                stored["search"], search, algorithm, toolbox, problem
            )
        self._differing += differing
        self._differing += [k if k == "algorithm" else "operators" for k in resumed.differing]
        self.algorithm, self.toolbox, self._definition = *resumed[:2], dict(stored)
        self._definition["search"] = stored["search"] | {k: search[k] for k in resumed.unsure}
        self._is_unsure = bool(resumed.unsure)

    def _upgraded(self, search: definition.Record, problem: Problem) -> definition.Record:
        """Find the search that has the digests of format 1, or note where none does."""
        stored = self._stored
        outcomes: list[tuple[list[str], definition.Record]] = []
        for record in former_searches(search, problem, self.algorithm):
            digests = dict(
                zip(("algorithm", "operators"), map(fingerprint, former_parts(record)), strict=True)
            )
            # Users' code was known by its byte code, which no other Python can check.
            own = [aspect for aspect in record if "value" not in record[aspect]]
            waived = {aspect if aspect == "algorithm" else "operators" for aspect in own}
            missed = [key for key in digests if digests[key] != stored[key] and key not in waived]
            outcomes.append((missed, record | {aspect: {} for aspect in own}))
        missed, record = min(outcomes, key=lambda outcome: len(outcome[0]))
        self._differing += missed
        return {"problem": definition.problem_record(problem), "search": record, "format 1": stored}

    def load(self, run: Run) -> bool:
        """Move the run to where the file left off, and say whether there was a file."""
        begin = {"seed": run.seed, "start": list(map(run.admit, run.start))}
        self._definition |= {key: fingerprint(part) for key, part in begin.items()}
        if not self._stored:
            return False
        differing = self._differing
        differing += [key for key in begin if self._stored.get(key) != self._definition[key]]
        if not differing:
            with _FORMAT.read(self._path) as saved:
                restore(run, saved["run"])
                run.variation.absorb([Tally(**tally) for tally in saved["tallies"]])
            if self._is_unsure and run.best_score < math.inf and (search := run.result()._search):
                score = search.score_of(run.best.masks())
                differing += [] if math.isclose(score, run.best_score) else ["operators"]
        definition.check_same(
            dict.fromkeys(differing), f"The checkpoint {self._path}", _FORMAT.advice
        )
        return True

    def save_if_due(self, run: Run) -> None:
        """Save after a generation: the last, and others often enough to lose little."""
        started = time.perf_counter()
        if started < self._due and not run.stop_reason:
            return
        # Such a generation may have been cut short, where a run that went on would complete it.
        if run.budget.exhausted() in ("interrupted", "evaluations", "local_scores"):
            return
        options = {"seed": run.seed, "genome": genome_name(run.genome)}
        if isinstance(self._posed.get("score"), str):
            options |= self._definition["problem"]["score"]
        options |= {"decomposable": True} if run.problem.space.decomposable else {}
        saved = {
            "definition": self._definition,
            "options": options,
            "run": snapshot_of(run),
            "tallies": list(map(asdict, run.variation.tallies)),
        }
        _FORMAT.write(self._path, saved)
        now = time.perf_counter()
        self._due = now + max(_LEAST_PAUSE, _WORK_PER_SAVE * (now - started))
