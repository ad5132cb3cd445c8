import importlib
import os
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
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


@pytest.fixture
def run(tmp_path):
    """Run a kernel in a copy of the package. Gives its answer, and whether it was compiled."""
    package = tmp_path / "evograph"
    source = Path(evograph.__file__).parent / "numerics"
    shutil.copytree(source, package / "numerics", ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").touch()
    (package / "caller.py").write_text(CALLER)

    def run(answer, prelude=""):
        (package / "callee.py").write_text(CALLEE.format(answer))
        script = f"{prelude}\nfrom evograph.caller import outer; print(outer())"
        done = subprocess.run(
            [sys.executable, "-B", "-c", script],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(tmp_path), "NUMBA_CACHE_DIR": ""},
            capture_output=True,
            text=True,
        )
        assert not done.returncode, done.stderr
        return int(done.stdout), "compiling" in done.stderr

    return run


def test_compilation_is_announced_once_and_an_edited_callee_is_never_stale(run, tmp_path):
    assert [run(1), run(1), run(2)] == [(1, True), (1, False), (2, True)]
    assert sorted(path.suffix for path in tmp_path.rglob("*.nb?")) == [".nbc", ".nbi"]


READ_ONLY = """
import os, tempfile
def refuse(*_, **__):
    raise PermissionError(13, "read-only")
tempfile.TemporaryFile = os.replace = refuse
"""


def test_a_damaged_or_unwritable_cache_never_stops_a_run(run, tmp_path):
    assert run(1, READ_ONLY) == run(1) == (1, True)
    assert run(1, READ_ONLY) == (1, False)
    (index,), (code,) = tmp_path.rglob("*.nbi"), tmp_path.rglob("*.nbc")
    content = bytearray(code.read_bytes())
    content[content.index(b"ELF") + 100] ^= 1
    code.write_bytes(content)
    assert run(1) == (1, True)
    index.write_bytes(b"")
    assert [run(1), run(1)] == [(1, True), (1, False)]


def test_a_numba_without_the_private_hooks_compiles_the_ordinary_way(run):
    renamed = """
import numba.core.codegen as codegen
source = open(codegen.__file__).read().replace("_finalize_final_module", "_finish")
exec(source, vars(codegen))
import numba.core.caching
del numba.core.caching.UserWideCacheLocator
from evograph.numerics.jit.compiled import LEAN
assert "pipeline_class" not in LEAN
"""
    assert run(3, renamed) == (3, True)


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
