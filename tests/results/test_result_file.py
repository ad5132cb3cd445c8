import datetime
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evograph as eg
from evograph.studies.stability import edge_stability
from tests.result_cases import AWKWARD, linear, mixed

VERSION_1 = Path(__file__).parents[1] / "stored" / "result_version_1.json"


def reloaded(result, folder):
    result.save(folder / "result.json")
    return eg.Result.load(folder / "result.json")


def assert_same(loaded, result):
    for name in [
        "graph",
        "score",
        "settings",
        "call",
        "data",
        "records",
        "stability",
        "seconds",
        "interrupted",
    ]:
        assert getattr(loaded, name) == getattr(result, name), name
    for name in ("edges", "alternatives", "frontier", "operators"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))
    assert list(loaded.models) == list(result.models)
    assert loaded.summary() == result.summary()


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
@pytest.mark.parametrize("algorithm", ["memetic", "annealing"])
def test_a_result_loads_whole(learn, algorithm, tmp_path):
    result = learn(mixed().assign(site="north"), algorithm=algorithm)
    edge_stability(result, 2)
    loaded = reloaded(result, tmp_path)
    assert_same(loaded, result)
    assert loaded.details == result.details
    assert_same(reloaded(loaded, tmp_path), result)


@pytest.mark.parametrize(
    "names",
    [
        AWKWARD,
        [0, "0", 1.5, np.int64(7), "$", ""],
        [
            ("a", 1),
            ("a", ("b", 2)),
            pd.Timestamp("2020-01-02"),
            datetime.date(2020, 1, 3),
            "\ud800",
        ],
    ],
    ids=["text", "numbers", "others"],
)
def test_any_names_survive(names, tmp_path):
    result = eg.learn_dag(linear(len(names), names=pd.Index(names, object, tupleize_cols=False)))
    loaded = reloaded(result, tmp_path)
    assert loaded.graph.nodes == tuple(names)
    assert loaded.dag == result.dag


def test_directions_from_knowledge_survive(tmp_path):
    frame = linear(6)
    result = eg.learn_dag(frame, knowledge=eg.Knowledge(tiers=[[name] for name in frame]))
    assert result.graph != eg.to_pattern(result.dag)
    assert_same(reloaded(result, tmp_path), result)


def test_the_file_holds_no_data_and_says_so(tmp_path):
    loaded = reloaded(eg.learn_dag(linear(4, n=20_000)), tmp_path)
    assert (tmp_path / "result.json").stat().st_size < 40_000
    with pytest.raises(eg.EvographError, match="needs the data"):
        edge_stability(loaded)


def test_version_1_still_loads():
    result = eg.Result.load(VERSION_1)
    assert ("growth", "harvest") in result.graph.directed
    assert (result.graph.n_edges, result.data.n, result.stability.resamples) == (9, 500, 10)
    assert result.edges["score_lost"].min() > 0
    assert len(result.alternatives) == 10
    assert result.models.best() == result.dag
    assert result.call.startswith("eg.learn_dag(")
    assert (result.has_posterior, result.graph) == (False, result.pattern)
    assert "score_lost" in result.summary()


def test_version_2_still_loads():
    result = eg.Result.load(VERSION_1.with_name("result_version_2.json"))
    assert (result.graph.kind, result.graph.n_edges) == ("pdag", 6)
    assert len(result.posterior.dags) == 4176
    assert result.dag in result.posterior.dags
    assert result.expected_wrong_edges == pytest.approx(0.2615, abs=1e-4)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "", "cut short"),
        (lambda text: "a,b\n1,2\n", "not a saved result"),
        (lambda text: "[1, 2]", "not a result that evograph saved"),
        (lambda text: json.dumps(json.loads(text) | {"version": 3}), "version 3.*Upgrade"),
        (lambda text: text.replace('"arcs"', '"bows"'), "damaged"),
        (lambda text: text.replace('"arcs": [[2, 1]', '"arcs": [[2, -1]', 1), "damaged"),
        (lambda text: text.replace('"arcs": [[2, 1]', '"arcs": [[2, 1.5]', 1), "damaged"),
        (lambda text: text.replace('"arcs": [[2, 1]', '"arcs": [[2, 9]', 1), "damaged"),
        (lambda text: text.replace('"variables": [3,', '"variables": [-1,'), "damaged"),
        (lambda text: json.dumps(json.loads(text) | {"variables": [0]}), "damaged"),
    ],
)
def test_a_bad_file_gets_a_clear_error(spoil, message, tmp_path):
    (tmp_path / "bad.json").write_text(spoil(VERSION_1.read_text()))
    with pytest.raises(eg.EvographError, match=message):
        eg.Result.load(tmp_path / "bad.json")


def test_any_changed_digit_is_refused_but_a_new_layout_is_not(tmp_path):
    file, result = tmp_path / "result.json", eg.Result.load(VERSION_1)
    result.save(file)
    text = file.read_text()
    start = text.index('"arcs"')
    for place in (p for p in range(start, start + 80) if text[p].isdecimal()):
        file.write_text(f"{text[:place]}{int(text[place]) ^ 1}{text[place + 1 :]}")
        with pytest.raises(eg.EvographError, match="damaged"):
            eg.Result.load(file)
    file.write_text(json.dumps(json.loads(text), indent=2))
    assert eg.Result.load(file).graph == result.graph


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(eg.EvographError, match=r"Cannot read .*gone\.json"):
        eg.Result.load(tmp_path / "gone.json")
