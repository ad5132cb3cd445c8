"""The command line from start to exit, warm: processor time of a new process."""

import os
import statistics
import subprocess
import sys
import tempfile

import evograph as eg
from recipes.benchmarks.markdown import head, row

TARGETS = {
    "--help": 0.3,
    "dag --help": 0.3,
    "dag --example": 2.5,
    "dag table.csv": 2.5,
    "undirected table.csv": 2.5,
    "dag table.csv --table --save result.json -o graph.gml": None,
    "fit table.csv graph.gml": None,
    "compare result.json graph.gml": None,
    "dag table.csv --report page.html": None,
}


def seconds_of(command: str, folder: str) -> float:
    """Run a command as an installed copy would run, with its byte code cached."""
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": folder,
    }
    arguments, before = [sys.executable, "-m", "evograph", *command.split()], os.times()
    subprocess.run(arguments, cwd=folder, env=environment, capture_output=True, check=True)
    return sum(os.times()[2:4]) - sum(before[2:4])


def main(repeats: int = 3) -> None:
    """Print each command's median, after one run that fills the caches."""
    head("command (table of 10 columns and 1,000 rows)", "time", "target")
    with tempfile.TemporaryDirectory() as folder:
        eg.simulate_linear(eg.random_dag(10, 3), 1000).to_csv(f"{folder}/table.csv", index=False)
        for command, target in TARGETS.items():
            _, *times = (seconds_of(command, folder) for _ in range(1 + repeats))
            goal = f"{target} s" if target else ""
            row(f"`evograph {command}`", f"{statistics.median(times):.2f} s", goal)


if __name__ == "__main__":
    main()
