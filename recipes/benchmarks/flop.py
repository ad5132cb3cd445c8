"""FLOP as a peer. It has no build for Python 3.15, so it runs in an environment of its own.

``FLOP_PYTHON`` names an interpreter that has ``flopsearch`` and NumPy. Without it, ``python3.14``
makes such an environment in ``.venv-flop`` on first use.
"""

import functools
import os
import subprocess
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import evograph as eg

PROGRAM = """
import sys, time, flopsearch, numpy
path, penalty, restarts = sys.argv[1:]
table = numpy.load(path)
flopsearch.flop(table[:, :2].copy(), 2.0, restarts=0)  # so that loading is not timed
started = time.process_time()
matrix = flopsearch.flop(table, float(penalty), restarts=int(restarts))
print(time.process_time() - started)
numpy.save(path, matrix)
"""


@functools.cache
def interpreter() -> str | Path:
    """Give the Python that can import FLOP."""
    if named := os.environ.get("FLOP_PYTHON"):
        return named
    folder = Path(__file__).parents[2] / ".venv-flop"
    if not folder.exists():
        subprocess.run(["python3.14", "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "--quiet", "flopsearch", "numpy"], check=True)
    return folder / "bin/python"


def run_flop(frame: pd.DataFrame, penalty: float = 2, restarts: int = 20) -> tuple[eg.Graph, float]:
    """Give FLOP's pattern, and the CPU seconds of its search alone."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(path := Path(folder, "table.npy"), frame.to_numpy(float))
        command = [interpreter(), "-I", "-c", PROGRAM, path, str(penalty), str(restarts)]
        seconds, matrix = float(subprocess.check_output(command)), np.load(path)
    arcs, links = (frame.columns.to_numpy()[np.argwhere(matrix == code)] for code in (1, 2))
    return eg.Graph(frame.columns, arcs, links, kind="pattern"), seconds
