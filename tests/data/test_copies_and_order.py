import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg


@given(seed=st.integers(0, 99), width=st.integers(2, 8), times=st.integers(2, 5))
def test_pasted_rows_count_once(seed, width, times):
    frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(100, width)))
    dataset = eg.Dataset(pd.concat([frame] * times))
    assert dataset.fingerprint == eg.Dataset(frame).fingerprint
    assert "copies='keep'" in dataset.notes[0]
    assert eg.Dataset(pd.concat([frame] * times), copies="keep").n == 100 * times


@given(seed=st.integers(0, 99), width=st.integers(1, 4), spread=st.sampled_from([2, 5, 30]))
def test_rounding_and_rows_of_zeros_are_no_copies(seed, width, spread):
    rng = np.random.default_rng(seed)
    values = (spread * (rng.normal(size=(2000, width)) + rng.normal(size=(2000, 1)))).round()
    values[:500] = 0
    assert eg.Dataset(values).n == 2000


def test_orders_come_from_types_and_options(tmp_path):
    sizes = ["small", "large", "medium"] * 10
    frame = pd.DataFrame({"text": sizes, "number": [1, 2, 3, 3, 2] * 6})
    frame["declared"] = pd.Categorical(
        np.roll(sizes, 1), ["small", "medium", "large"], ordered=True
    )

    def orders(data, **options):
        dataset = eg.Dataset(data, **options)
        return [dataset.ordered[dataset.names.index(name)] for name in frame]

    assert orders(frame) == [False, None, True]
    assert orders(frame, discrete=["number", "declared"]) == [False, False, False]
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert orders(tmp_path / "t.csv") == [False, None, False]
    assert orders(tmp_path / "t.csv", ordinal="number") == [False, True, False]
    dataset = eg.Dataset(frame[["text"]], ordinal={"text": ["small", "medium", "large", "huge"]})
    assert dataset.levels == (("small", "medium", "large"),)
    assert dataset.to_frame()["text"].tolist() == sizes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ordinal": ["size"]}, "give their order"),
        ({"ordinal": {"size": ["s", "m"]}}, "lacks 'l'"),
        ({"ordinal": ["sise"]}, "Did you mean 'size'"),
        ({"ordinal": ["size"], "discrete": ["size"]}, "cannot be ordinal and"),
    ],
)
def test_a_bad_order_is_refused(options, cause):
    with pytest.raises(eg.EvographError, match=cause):
        eg.learn_dag({"size": list("sml") * 5}, **options)


def test_the_advice_on_missing_cells_works_as_written():
    frame = eg.example()
    frame.loc[:99, "pests"] = None
    with pytest.raises(eg.EvographError, match="missing='drop'"):
        eg.learn_dag(frame, family="gaussian")
    assert eg.learn_dag(frame, family="gaussian", missing="drop").data.n == 400
    assert eg.learn_undirected(frame).data.n == 500
