"""Small problems for the tests of the loop, and what two equal runs must agree on."""

import functools
import os
import subprocess
import sys
from pathlib import Path

import evograph as eg

ROOT = Path(__file__).resolve().parents[1]
GENOMES = ("ordering", "edge-states", "triangle")


@functools.cache
def table(size=14, degree=4, n=80, seed=0):
    return eg.simulate_linear(eg.random_dag(size, degree, seed=seed), n, seed=seed)


def toolbox_of(genome, improve=False, data=None, **options):
    make = eg.undirected_toolbox if genome == "triangle" else eg.dag_toolbox
    default = table(8, 2) if genome == "triangle" else table()
    options.setdefault("score", "bic")
    return make(default if data is None else data, genome=genome, improve=improve, **options)


def outcome(result):
    """All of a result that does not depend on the clock."""
    return {
        "graph": result.masks.tolist(),
        "score": result.score,
        "ending": (result.stop_reason, result.generations, result.evaluations),
        "frontier": result.frontier.to_dict(),
        "log": result.logbook.select("generation", "evaluations", "best", "median"),
        "population": [(list(member), member.fitness.wvalues) for member in result.population],
        "tallies": [(t.slot, t.operator, t.calls, t.offspring, t.improved) for t in result.tallies],
    }


def python(script, **options):
    """Start a script in a process group of its own, with its output on a pipe."""
    return subprocess.Popen(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONPATH": str(ROOT)},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def timeless(study):
    """A study's tables without their times."""
    tables = study.runs, study.traces, study.operators
    return [t.drop(columns=["seconds", "cpu_seconds"], errors="ignore").to_csv() for t in tables]
