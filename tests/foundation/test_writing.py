import os

import pytest

import evograph as eg
from evograph.foundation.writing import write_atomically


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    write_atomically(tmp_path / "out.txt", "öld")

    def fail(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(eg.EvographError, match="No space left"):
        write_atomically(tmp_path / "out.txt", "new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == ["öld".encode()]
