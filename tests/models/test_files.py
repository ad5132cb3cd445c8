import gzip
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evograph as eg
from tests.reference import REFERENCE, needs_reference

NETWORKS = REFERENCE / "dag" / "networks"
LAWN = """
// a remark
network "Lawn" { property "drawn; by hand"; }
variable rain { type discrete [ 2 ] { yes, no }; property position = (1, 2); }
variable "the hose" { type discrete[3] { "off" "a bit" "full" }; }
/* another
   remark */
variable wet { type discrete [ 2 ] { <5, 5+ }; }
probability ( rain ) { table 0.2 0.8; }
probability ( "the hose" "rain" ) { table 0.9, 0.5, 0.1, 0.3, 0.0, 0.2; }
probability ( wet | rain, "the hose" ) { default 0.1, 0.9; (no, off) 1.0, 0.0; }
"""


def read(tmp_path, text):
    (tmp_path / "network").write_text(text)
    return eg.read_model(tmp_path / "network")


def test_the_dialects_of_bif_are_read(tmp_path):
    network = read(tmp_path, LAWN)
    assert network.graph.parents()["wet"] == ["rain", "the hose"]
    rows = {"rain": ["no", "no", "yes"], "the hose": ["off", "full", "a bit"], "wet": ["<5"] * 3}
    expected = [0.8 * 0.5, 0.8 * 0.2 * 0.1, 0.2 * 0.1 * 0.1]
    assert np.exp(network.log_likelihood(rows)).tolist() == pytest.approx(expected)
    (tmp_path / "lawn.bif.gz").write_bytes(gzip.compress(LAWN.encode()))
    assert eg.read_model(tmp_path / "lawn.bif.gz").parameters.equals(network.parameters)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("0.2 0.8", "0.2 0.7", "'rain' are missing or negative"),
        ("0.2 0.8", "0.2 0.4 0.4", "does not suit its 2 levels"),
        ("(no, off)", "(no, of)", r"entry '\(no, of\)"),
        ("default 0.1, 0.9;", "", "'wet' given rain=yes, the hose=off"),
        ("[3]", "[4]", "4 different levels"),
        ("wet | rain", "wet | snow", "declared as 'snow'"),
        ("probability ( rain ) { table 0.2 0.8; }", "", "No probabilities.*'rain'"),
        ("( rain ) { table 0.2 0.8", "( rain | wet ) { default 0.2 0.8", "cycle"),
        ("1.0, 0.0; }", "1.0", "Line 11"),
        (LAWN, "", "no variables"),
        (LAWN, "{", "cut short"),
        (LAWN, '{"nodes": 3}', "neither a saved model"),
        (LAWN, '{"nodes": [{"name": "a", "parents": ["b"]}]}', "parameters of 'a'"),
    ],
)
def test_a_faulty_file_is_refused(tmp_path, old, new, message):
    with pytest.raises(eg.EvographError, match=message):
        read(tmp_path, LAWN.replace(old, new))


@pytest.fixture
def awkward(tmp_path):
    """A model with names that BIF cannot hold, and a configuration that was never seen."""
    frame = pd.DataFrame(
        {
            "age group": ["<30", ">30", "30 (or so)"] * 20,
            "table": [0, 0, 1, 1, 0] * 12,
            "größe": [0.5, -1, 0.5, 0.5] * 15,
        }
    )[lambda t: (t["age group"] != "<30") | (t["table"] == 0)]
    dag = eg.Graph(directed=[("age group", "größe"), ("table", "größe")])
    model = eg.fit(frame, dag, "discrete")
    model.write(tmp_path / "model.bif")
    margin = model.predict(pd.DataFrame(index=[0]), "größe").to_numpy().ravel()
    return str(tmp_path / "model.bif"), margin


def test_written_bif_loads_here(awkward):
    path, margin = awkward
    found = eg.read_model(path).predict(pd.DataFrame(index=[0]), "gr__e")
    assert found.to_numpy().ravel() == pytest.approx(margin)


def test_written_bif_loads_in_pyagrum(awkward):
    gum, (path, margin) = pytest.importorskip("pyagrum"), awkward
    assert gum.getPosterior(gum.loadBN(path), target="gr__e").tolist() == pytest.approx(margin)


def test_written_bif_loads_in_pgmpy(awkward):
    reader, (path, margin) = pytest.importorskip("pgmpy.readwrite").BIFReader, awkward
    found = reader(path).get_model().get_state_probability({"gr__e": "_-1.0"})
    assert found == pytest.approx(margin[0])


@needs_reference
def test_samples_and_predictions_of_alarm_match_exact_inference():
    gum = pytest.importorskip("pyagrum")
    network, exact = eg.read_model(NETWORKS / "alarm.bif"), gum.loadBN(str(NETWORKS / "alarm.bif"))
    drawn = network.sample(200_000)
    for name in drawn:
        shares = drawn[name].value_counts(normalize=True, sort=False).to_numpy()
        assert shares == pytest.approx(gum.getPosterior(exact, target=name).tolist(), abs=0.005)
    known = {"BP": "LOW", "HRBP": "HIGH", "SAO2": "LOW", "CVP": "HIGH"}
    predicted = network.predict(pd.DataFrame([known]), "HYPOVOLEMIA").to_numpy().ravel()
    expected = gum.getPosterior(exact, evs=known, target="HYPOVOLEMIA").tolist()
    assert predicted == pytest.approx(expected, abs=0.01)


@needs_reference
@pytest.mark.parametrize("name", ["ecoli70.json", "healthcare.json", "water.bif.gz", "child.bif"])
def test_the_standard_networks_score_their_own_samples(name):
    network = eg.read_model(NETWORKS / name)
    assert np.isfinite(network.log_likelihood(network.sample(200))).all()


def test_a_list_of_nodes_has_the_first_parent_fastest(tmp_path):
    coin = {"levels": ["0", "1"], "parents": [], "probabilities": [[0.5, 0.5]]}
    line = {"name": "x", "parents": [], "intercept": 1, "coefficients": [], "sd": 2}
    child = {"name": "y", "parents": ["a", "b", "x"], "intercept": [0, 10, 20, 30]}
    child |= {"coefficients": [[1], [2], [3], [4]], "sd": [0, 0, 0, 0]}
    nodes = [child, {"name": "a", **coin}, {"name": "b", **coin}, line]
    drawn = read(tmp_path, json.dumps({"nodes": nodes})).sample(4000)
    cell = drawn["a"].astype(int) + 2 * drawn["b"].astype(int)
    assert drawn["y"].to_numpy() == pytest.approx(10 * cell + (cell + 1) * drawn["x"])
    assert drawn["x"].std() == pytest.approx(2, abs=0.1)


def test_names_of_any_type_survive_and_damage_is_found(tmp_path):
    frame = eg.example().iloc[:, :3].set_axis([7, ("a", 1), pd.Timestamp("2020-01-01")], axis=1)
    eg.fit(frame, eg.Graph(directed=[(7, ("a", 1))])).write(path := tmp_path / "model.json")
    assert list(eg.read_model(path).sample(1)) == list(frame)
    with pytest.raises(eg.EvographError, match="damaged"):
        read(tmp_path, path.read_text().replace('"kind": "dag"', '"kind": "pattern"'))
    with pytest.raises(eg.EvographError, match="Upgrade"):
        read(tmp_path, path.read_text().replace('"version": 1', '"version": 99'))
    with pytest.raises(eg.EvographError, match="not a model"):
        eg.read_model(Path(__file__).parents[1] / "stored" / "result_version_1.json")
