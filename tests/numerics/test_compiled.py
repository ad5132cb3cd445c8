import importlib
import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

from numba.core.dispatcher import Dispatcher

import evograph

CALLEE = """from evograph.numerics.jit.compiled import subroutine
@subroutine
def inner():
    return {}
"""
CALLER = """from evograph.numerics.jit.compiled import kernel
from evograph.callee import inner
@kernel
def outer():
    return inner()
"""


def test_compilation_is_announced_once_and_an_edited_callee_is_never_stale(tmp_path):
    package = tmp_path / "evograph"
    source = Path(evograph.__file__).parent / "numerics"
    shutil.copytree(source, package / "numerics", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)

    def run(answer):
        (package / "callee.py").write_text(CALLEE.format(answer))
        done = subprocess.run(
            [sys.executable, "-B", "-c", "from evograph.caller import outer; print(outer())"],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(tmp_path)},
            capture_output=True,
            text=True,
            check=True,
        )
        return int(done.stdout), "compiling" in done.stderr

    assert [run(1), run(1), run(2)] == [(1, True), (1, False), (2, True)]


def test_no_kernel_returns_a_named_tuple():
    # Numba crashes the process if an interruption arrives while it builds one.
    returned = {}
    for found in pkgutil.walk_packages(evograph.__path__, "evograph."):
        if found.name.split(".")[1] in ("scores", "search", "genomes", "graphs"):
            for name, value in vars(importlib.import_module(found.name)).items():
                if isinstance(value, Dispatcher):
                    returned[name] = value.py_func.__annotations__["return"]
    assert len(returned) > 20
    assert [name for name, kind in returned.items() if hasattr(kind, "_fields")] == []
