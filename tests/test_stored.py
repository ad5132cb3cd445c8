"""Checkpoints and study stores of format version 1, which every later version must open."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

import evograph as eg

STORED = Path(__file__).parent / "stored"
TABLE = pd.DataFrame(
    {
        "smoke": list("nnnnyyyy"),
        "cough": list("nnyynnyy"),
        "tired": list("nynynyny"),
        "count": [90, 20, 8, 25, 30, 7, 21, 70],
    }
)


def search(learn, path):
    return learn(TABLE, checkpoint=path, stop=eg.Stop(generations=3))


def study(path):
    variants = {"memetic": "memetic", "elitist": "elitist"}
    return eg.run_study(variants, TABLE, budget=eg.Stop(evaluations=60), seeds=2, store=path)


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_a_checkpoint_opens(learn, tmp_path):
    stored = STORED / f"checkpoint_{learn.__name__}_version_1.json"
    result = search(learn, shutil.copy(stored, tmp_path))
    assert result.graph.adjacencies() == {
        frozenset(("smoke", "cough")),
        frozenset(("cough", "tired")),
    }
    assert repr(result.records[-1]["seconds"]) in stored.read_text()  # so it was not run again


def test_a_study_store_opens(tmp_path):
    stored = STORED / "study_version_1.db"
    runs = study(shutil.copy(stored, tmp_path)).runs
    assert len(runs) == 4
    assert all(repr(seconds).encode() in stored.read_bytes() for seconds in runs["seconds"])
