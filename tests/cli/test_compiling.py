"""Compiling ahead of need."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numba import njit

import evograph as eg
from evograph.cli import compiling, main, rehearsals


@pytest.mark.parametrize(
    ("table", "job"),
    [(eg.example(), "gaussian_posterior"), (np.exp(eg.example().rank() / 50), "linked_posterior")],
)
def test_a_helper_starts_once_and_only_when_something_compiles(monkeypatch, table, job):
    commands, popen = [], subprocess.Popen

    def record(command, **options):
        commands.append(command)
        return popen([sys.executable, "-c", "import time; time.sleep(60)"], **options)

    monkeypatch.setattr(compiling.os, "process_cpu_count", lambda: 2)
    monkeypatch.setattr(compiling.subprocess, "Popen", record)
    with compiling.compiling_ahead(eg.Dataset(table), None) as wait:
        wait()
        assert not commands
        for _ in range(2):
            njit(lambda: 1)()
    assert [command[-1] for command in commands] == [job]


@pytest.mark.parametrize(("seconds", "status"), [(0.0, 0), (1.0, 1)])
def test_the_command_fails_if_a_new_process_would_compile(monkeypatch, capsys, seconds, status):
    jobs = []
    monkeypatch.setattr(compiling, "ProcessPoolExecutor", ThreadPoolExecutor)
    monkeypatch.setattr(compiling, "_seconds_compiling", lambda job: jobs.append(job) or seconds)
    assert main(["compile"]) == status
    assert set(rehearsals.EVERYTHING) < set(jobs)
    assert ("NUMBA_CACHE_DIR" in capsys.readouterr().err) == bool(status)
