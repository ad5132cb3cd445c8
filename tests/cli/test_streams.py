import errno
import io
import sys
import tempfile
from pathlib import Path

import pytest

import evograph as eg
from evograph.cli import main
from tests.cases import CASES

SAVED = Path(__file__).parents[1] / "stored" / "result_version_1.json"


def test_redirected_output_is_utf8_and_notes_go_beside_it(monkeypatch):
    out, err = (io.TextIOWrapper(io.BytesIO(), "cp1252", write_through=True) for _ in range(2))
    monkeypatch.setattr(sys, "stdout", out)
    monkeypatch.setattr(sys, "stderr", err)
    command = ["dag", str(CASES / "cp1251.csv"), "--format", "edges"]
    assert main([*command, "--encoding", "cp1251"]) == 0
    assert "возраст" in out.buffer.getvalue().decode()
    assert main(command) == 0
    assert "--encoding" in err.buffer.getvalue().decode()
    assert "--encoding" not in out.buffer.getvalue().decode()


@pytest.mark.parametrize(("method", "name"), [("draw", "graph.svg"), ("report", "page.html")])
def test_a_full_disk_is_a_plain_error(tmp_path, monkeypatch, method, name):
    pytest.importorskip("pygraphviz")

    def no_room(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    write = getattr(eg.Result.load(SAVED), method)
    monkeypatch.setattr(tempfile, "TemporaryFile", no_room)  # through which Graphviz is fed
    with pytest.raises(eg.EvographError, match=f"Cannot write .*{name}: No space left"):
        write(tmp_path / name)
    assert not any(tmp_path.iterdir())
