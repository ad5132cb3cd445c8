"""Tables that look like something they are not."""

import numpy as np
import pandas as pd
import pytest

import evograph as eg

RNG = np.random.default_rng(0)
ROWS = pd.DataFrame({name: RNG.choice(["no", "yes"], 400) for name in "abc"})
NOISE = RNG.normal(size=60)


def from_text(tmp_path, text, **options):
    (tmp_path / "table.csv").write_text(text)
    return eg.Dataset(tmp_path / "table.csv", **options)


@pytest.mark.parametrize(
    "table",
    [
        ROWS.value_counts(),
        ROWS.groupby(list("abc")).size(),
        ROWS.groupby(list("abc")).size().reset_index(),
    ],
)
def test_frequency_tables_as_pandas_makes_them(table):
    assert eg.learn_dag(table).score == pytest.approx(eg.learn_dag(ROWS).score)


def test_a_column_called_size_must_be_explained():
    table = ROWS.groupby(list("abc"), as_index=False).size()
    with pytest.raises(eg.EvographError, match="counts=False or counts='size'"):
        eg.Dataset(table)
    assert [eg.Dataset(table, counts=counts).n for counts in ("size", False)] == [400, 8]


def test_a_small_table_of_counts():
    assert eg.Dataset({"a": list("xxyy"), "b": list("pqpq"), "n": [9, 2, 1, 8]}).n == 20


def test_counts_under_an_unclear_name_are_pointed_out():
    dataset = eg.Dataset(ROWS.value_counts().reset_index(name="weight"))
    assert dataset.n == 8
    assert "counts='weight'" in dataset.notes[0]


@pytest.mark.parametrize("moments", [eg.example().corr(), eg.example().cov()])
def test_a_matrix_of_moments_is_not_a_sample(moments, tmp_path):
    with pytest.raises(eg.EvographError, match="from_covariance"):
        eg.Dataset(moments)
    with pytest.raises(eg.EvographError, match="from_covariance"):
        from_text(tmp_path, moments.to_csv())


def test_a_named_index_in_parquet_is_a_column(tmp_path):
    ROWS.set_index("a").to_parquet(tmp_path / "rows.parquet")
    assert eg.Dataset(tmp_path / "rows.parquet").columns == ("a", "b", "c")


def test_names_that_are_levels_too(tmp_path):
    dataset = from_text(tmp_path, "smoker,male\n" + "smoker,female\nnon-smoker,male\n" * 10)
    assert (dataset.columns, dataset.n) == (("smoker", "male"), 20)


def test_summary_rows_are_no_observations(tmp_path):
    text = "g,x\n" + "".join(f"{'ab'[i % 2]},{x}\n" for i, x in enumerate(NOISE))
    assert from_text(tmp_path, text + "Mean,0.1\nSD,1.1\n").n == 60


@pytest.mark.parametrize(
    ("cells", "cell"),
    [
        (["<0.5"] * 52 + [f"0.{k}1" for k in range(2, 10)], "<0.5"),
        ([f"{60 + k % 15} kg" for k in range(60)], "60 kg"),
    ],
)
def test_measurements_with_text_never_become_levels(cells, cell):
    with pytest.raises(eg.EvographError, match=f"'dose' has '{cell}'"):
        eg.Dataset({"dose": cells, "x": NOISE})
    assert eg.Dataset({"dose": cells, "x": NOISE}, discrete=["dose"]).n_discrete == 1


def test_measurements_are_not_set_aside_for_their_names():
    columns = {
        "sales_to_date": 50_000 + NOISE,
        "year": range(1960, 2020),
        "date": 45_000 + np.arange(60) ** 2,
    }
    assert eg.Dataset(columns).set_aside == {"date": "a date"}


def test_a_numeric_code_for_missing_leaves_the_usual_markers(tmp_path):
    text = "g,x\nNA,1.5\na,-99\n" + "".join(f"{'ab'[i % 2]},{x}\n" for i, x in enumerate(NOISE))
    dataset = from_text(tmp_path, text, missing_values=[-99]).complete()
    assert (dataset.n, dataset.levels) == (60, (("a", "b"),))


def test_a_measurement_that_a_level_fixes_is_refused():
    table = ROWS.assign(altitude=ROWS["b"].map({"no": 10.5, "yes": 200.25}))
    with pytest.raises(eg.EvographError, match="'b' fixes the value of 'altitude'"):
        eg.Dataset(table, continuous=["altitude"])
    table.loc[399, "altitude"] = 33.0
    assert eg.Dataset(table, continuous=["altitude"]).n == 400
