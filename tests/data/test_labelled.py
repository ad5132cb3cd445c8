import numpy as np
import pandas as pd
import pytest

import evograph as eg
from evograph.data.reading.files import read_file

CODES = pd.DataFrame(
    {
        "health": np.tile([3, 1, 2], 20),
        "region": np.tile([1, 2, 3, 4], 15),
        "age": [999, *(20 + i * 7 % 43 for i in range(59))],
    }
)
LABELS = {
    "health": {1: "poor", 2: "fair", 3: "good", 9: "refused"},
    "region": {1: "west", 2: "east", 3: "other", 4: "other"},
    "age": {999: "Don't know", 62: "62 or older"},
}


def levels(dataset):
    return dict(zip(dataset.names, dataset.levels, strict=False))


def ordered(file):
    unset = "wanted discrete continuous missing_values decimal header sheet encoding"
    frame = read_file(file, **dict.fromkeys(unset.split())).frame
    return [name for name, column in frame.select_dtypes("category").items() if column.cat.ordered]


@pytest.fixture(params=[114, 117, 118])
def stata(request, tmp_path):
    CODES.to_stata(tmp_path / "t", write_index=False, value_labels=LABELS, version=request.param)
    return tmp_path / "t"


def test_stata_labels_are_levels_without_an_order(stata):
    dataset = eg.Dataset(stata).complete()
    assert levels(dataset) == {
        "health": ("poor", "fair", "good"),
        "region": ("west", "east", "other (3)", "other (4)"),
    }
    assert ordered(stata) == []
    assert (dataset.n, dataset.to_frame()["age"].max()) == (59, pytest.approx(62))
    assert "Don't know" in dataset.notes[0]
    assert "Only some values of 'age'" in dataset.notes[1]


def test_options_apply_to_codes_and_labels(stata):
    dataset = eg.Dataset(stata, missing_values=[4, "poor"], missing="drop")
    assert levels(dataset) == {"health": ("fair", "good"), "region": ("west", "east", "other")}
    health = eg.Dataset(stata, continuous=["health"]).complete().to_frame()["health"]
    assert health.head(3).tolist() == pytest.approx([1, 2, 3])


def test_an_old_stata_file_takes_an_encoding(tmp_path):
    yes, no = (word.encode("cp1251").decode("latin-1") for word in ("да", "нет"))
    frame = pd.DataFrame({"said": [yes, no] * 5, "code": [1, 2, 2, 1, 1] * 2})
    frame.to_stata(tmp_path / "t", write_index=False, value_labels={"code": {1: no, 2: yes}})
    dataset = eg.Dataset(tmp_path / "t", encoding="cp1251")
    assert levels(dataset) == {"said": ("да", "нет"), "code": ("нет", "да")}
    assert "encoding=" in eg.Dataset(tmp_path / "t").notes[0]


@pytest.mark.parametrize("compress", [False, True])
def test_spss_gives_its_missing_codes_and_its_order(tmp_path, compress):
    pytest.importorskip("pyreadstat").write_sav(
        CODES.assign(health=[1, 9, *CODES["health"][2:]]),
        tmp_path / "t",
        variable_value_labels=LABELS,
        missing_ranges={"health": [9], "age": [{"lo": 900, "hi": 999}]},
        variable_measure={"health": "ordinal", "region": "nominal"},
        compress=compress,
    )
    dataset = eg.Dataset(tmp_path / "t").complete()
    assert (dataset.n, levels(dataset)["health"]) == (58, ("poor", "fair", "good"))
    assert ordered(tmp_path / "t") == ["health"]
    (tmp_path / "t").write_bytes((tmp_path / "t").read_bytes()[:300])
    with pytest.raises(eg.EvographError, match="cannot be read as SPSS"):
        eg.Dataset(tmp_path / "t")


@pytest.mark.parametrize("size", [40, 300, -400])
def test_a_stata_file_that_is_cut_short(stata, size):
    stata.write_bytes(stata.read_bytes()[:size])
    with pytest.raises(eg.EvographError, match="cannot be read as Stata"):
        eg.Dataset(stata)
