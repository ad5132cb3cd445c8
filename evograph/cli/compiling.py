"""Filling the cache of compiled kernels: all of it for an image, or ahead of a first search."""

import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from typing import Any

from numba.core import event

from evograph.data.dataset import Dataset
from evograph.foundation.errors import EvographError
from evograph.foundation.stopwatches import COMPILATION
lazy from evograph.cli import rehearsals
lazy from evograph.families.adaptive.columns import Columns

__all__ = ["compile_all", "compiling_ahead"]


def compile_all() -> None:
    """Compile every kernel on several cores, and check that a new process finds them."""
    jobs = rehearsals.EVERYTHING
    with ProcessPoolExecutor(min(len(jobs), os.process_cpu_count() or 1)) as pool:
        list(pool.map(_seconds_compiling, jobs))
    with ProcessPoolExecutor(1) as pool:
        if pool.submit(_seconds_compiling, rehearsals.gaussian_posterior).result():
            raise EvographError(
                "The compiled code could not be kept, as no cache folder can be written to. Set "
                "NUMBA_CACHE_DIR to one that can."
            )


def _seconds_compiling(job: Callable[[], None]) -> float:
    logging.getLogger("evograph").setLevel(logging.ERROR)
    job()
    return COMPILATION.seconds


class _Helper(event.Listener):  # type: ignore[misc]
    """Starts a second process as soon as this one has to compile."""

    def __init__(self, choose_job: Callable[[], Callable[[], None]]) -> None:
        self._choose_job = choose_job
        self.process: subprocess.Popen[bytes] | None = None

    def on_start(self, _: Any) -> None:
        if self.process is None:
            command = [sys.executable, "-P", "-m", __name__, self._choose_job().__name__]
            quiet = subprocess.DEVNULL
            self.process = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)

    def on_end(self, _: Any) -> None:
        pass


@contextmanager
def compiling_ahead(dataset: Dataset, family: str | None) -> Iterator[Callable[[], object]]:
    """While a search for a DAG compiles, let another core compile what its result will need.

    Gives a function that waits for that. With a warm cache nothing is started.
    """

    def choose_job() -> Callable[[], None]:
        is_gaussian = family == "gaussian" or not dataset.has_rows
        if family in (None, "adaptive") and not (is_gaussian or dataset.n_discrete):
            is_gaussian = bool(Columns(dataset).look_normal().all())
        return rehearsals.gaussian_posterior if is_gaussian else rehearsals.linked_posterior

    helper = _Helper(choose_job)
    if os.process_cpu_count() == 1:
        yield lambda: None
        return
    try:
        with event.install_listener("numba:compile", helper):
            yield lambda: helper.process and helper.process.wait()
    finally:
        if helper.process:
            helper.process.kill()
            helper.process.wait()


if __name__ == "__main__":
    getattr(rehearsals, sys.argv[1])()
