"""A search from the command line: checks first, then the search, resampling and output."""

import sys
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import evograph as eg
from evograph.cli.compiling import compiling_ahead
from evograph.cli.inputs import load_graph, read_knowledge, read_table
from evograph.cli.options import Known, Limits, Output, Search, Table, Trust
from evograph.cli.outputs import check_contents, check_paths, deliver
from evograph.foundation.errors import EvographError
from evograph.graphs.kinds import Kind
from evograph.learn import learn
from evograph.studies.stability import check_resampling, edge_stability

__all__ = ["Job"]


@dataclass(frozen=True)
class Job:
    """What the commands ``dag``, ``pag`` and ``undirected`` have in common."""

    command_line: str
    file: Path | None
    example: bool
    search: Search
    limits: Limits
    table: Table
    trust: Trust
    output: Output

    def run(
        self,
        kind: Kind,
        *,
        known: Known | None = None,
        max_parents: int | None = None,
        **options: Any,
    ) -> bool:
        """Do the job, and tell whether Ctrl-C cut it short. The options go to the search."""
        search, limits, trust = self.search, self.limits, self.trust
        if self.example == (self.file is not None):
            raise EvographError("Give either a table's file, or --example for a made-up one.")
        inputs = [self.file, search.knowledge, search.start]
        check_paths(self.output, inputs=inputs, checkpoint=limits.checkpoint)
        dataset = read_table(self.file, self.table)
        resampled = trust.stability is not None
        check_contents(self.output, dataset.columns, kind, resampled=resampled)
        if trust.stability is not None:
            check_resampling(dataset, trust.stability, trust.resampling)
        options |= vars(search) | {
            "knowledge": read_knowledge(search.knowledge, known, max_parents),
            "start": [load_graph(search.start, dataset.columns, scored=True)]
            if search.start
            else [],
        }
        given = {name: value for name, value in vars(limits).items() if value is not None}
        counted = {name: given.pop(name, None) for name in ("generations", "evaluations", "stall")}
        with compiling_ahead(dataset, search.family) if kind.has_dag else nullcontext(bool) as wait:
            result = learn(kind, dataset, stop=eg.Stop(**counted), **given, **options)
            if not result.interrupted:
                wait()
        result.settings["command"] = self.command_line
        if self.example:
            result.settings["data"] = result.settings["data"].replace("data", "eg.example()", 1)
        try:
            return result.interrupted or self._resample(result)
        finally:  # whatever befalls the resampling, the search is not lost
            deliver(result, self.output)

    def _resample(self, result: eg.Result) -> bool:
        if (resamples := self.trust.stability) is None:
            return False
        method, seed, n_jobs = self.trust.resampling, self.search.seed, self.limits.n_jobs
        try:
            edge_stability(result, resamples, method=method, seed=seed, n_jobs=n_jobs)
        except KeyboardInterrupt:
            print("evograph: Interrupted, so the result has no stability.", file=sys.stderr)
            return True
        return False
