"""The time on the clock of a first command, on a copy of the package that has no cached kernels."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import evograph as eg
from recipes.benchmarks.markdown import head, row


def seconds_of(command: str) -> float:
    """Run a command in a new process, with every cache folder empty."""
    with tempfile.TemporaryDirectory() as folder:
        caches = shutil.ignore_patterns("*.nbi", "*.nbc")
        shutil.copytree(Path(eg.__file__).parent, Path(folder, "evograph"), ignore=caches)
        places = dict.fromkeys(("PYTHONPATH", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"), folder)
        line, started = [sys.executable, "-m", "evograph", *command.split()], time.perf_counter()
        subprocess.run(line, cwd=folder, env=os.environ | places, check=True, capture_output=True)
        return time.perf_counter() - started


def main(*commands: str) -> None:
    """Print the table."""
    head("first command", "seconds")
    for command in commands or ("dag --example", "undirected --example", "compile"):
        row(f"`evograph {command}`", f"{seconds_of(command):.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
