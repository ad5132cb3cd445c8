import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg


def normal(n, p, seed=0):
    cells = np.random.default_rng(seed).normal(size=(n, p))
    return pd.DataFrame(cells, columns=[f"x{j}" for j in range(p)])


def mixed(seed=0):
    rng = np.random.default_rng(seed)
    # The three halves have equal margins, so only their ties to the rest can order them.
    halves = {f"h{j}": rng.permutation(np.repeat(["u", "v"], 30)) for j in range(3)}
    return normal(60, 4, seed).assign(**halves, k=rng.integers(0, 3, 60))


@pytest.mark.parametrize(
    ("cells", "verdict"),
    [
        (["a", "b"] * 30, "discrete"),
        ([True, False] * 30, "discrete"),
        (pd.array([True, False] * 30, "boolean"), "discrete"),
        (pd.Categorical([0.5, 1.5, 2.5] * 20, [9.0, 2.5, 1.5, 0.5]), "discrete"),
        ([0.25, 7.5] * 30, "discrete"),
        ([1.0, 2.0, 5.0] * 20, "discrete"),
        (pd.array([1, 2, 3] * 20, "Int64"), "discrete"),
        (["1", "2", "3+"] * 20, "discrete"),
        (["None", "1", "2"] * 20, "discrete"),
        ([0.5, 1.5, 2.5] * 20, "continuous"),
        (list(range(20)) * 3, "continuous"),
        (np.arange(60, dtype=np.float32) ** 1.5, "continuous"),
        ([f"{i},5" for i in range(60)], "continuous"),
        (pd.to_timedelta(np.arange(60) ** 2, "s"), "continuous"),
        ([3.5] * 60, "constant"),
        ([0.1 + 0.2, 0.3] * 30, "constant"),
        (["a"] * 30 + [None] * 30, "constant"),
        ([None] * 60, "empty"),
        ([np.nan] * 60, "empty"),
        (range(101, 161), "an identifier"),
        ([f"p{i}" for i in range(60)], "an identifier or free text"),
        (pd.date_range("2020-01-01", periods=60), "a date"),
        (pd.date_range("2020-01-01", periods=60, tz="UTC"), "a date"),
        (["3.1.2024", "14.2.2024"] * 30, "a date"),
    ],
)
def test_types(cells, verdict):
    dataset = eg.Dataset(normal(60, 1).assign(c=cells))
    assert dataset.set_aside.get("c", dataset.describe()["c"]) == verdict
    assert (dataset.columns, dataset.n) == (("x0", "c"), 60)
    assert "c" in dataset.names or any("'c'" in note for note in dataset.notes)


def test_ranks_and_tiny_tables_are_measurements():
    assert len(eg.Dataset(normal(50, 3).rank()).means) == 3
    tiny = eg.Dataset({"a": [81, 81, 68, 81], "b": [1, 2, 3, 4], "c": [0, 1, 1, 0]})
    assert tiny.describe() == {"a": "continuous", "b": "continuous", "c": "discrete"}


def test_types_can_be_overridden_and_columns_chosen():
    frame = mixed().assign(id=range(60), flag=[0, 1] * 30, junk=np.inf)
    dataset = eg.Dataset(
        frame, columns=["k", "id", "h0", "flag"], discrete=["flag"], continuous="id"
    )
    assert dataset.columns == ("h0", "k", "id", "flag")
    assert list(dataset.describe().values()) == ["discrete", "continuous", "continuous", "discrete"]


@pytest.mark.parametrize(
    ("cells", "levels", "note"),
    [
        (["yes", "Yes", " YES", "yes", "no", "No", "no"], ("no", "yes"), "were read as"),
        (["AA", "Aa", "aa"], ("AA", "Aa", "aa"), None),
        (["m", "M", "M", "F"], ("F", "M"), "were read as"),
        (["A", "a", "b"], ("A", "a", "b"), "unclear"),
        (["None", "NA", "Mild"], ("Mild", "NA", "None"), None),
    ],
)
def test_spellings_of_levels(cells, levels, note):
    dataset = eg.Dataset({"c": cells * 5})
    assert dataset.levels == (levels,)
    assert ["'c'" in text and note in text for text in dataset.notes] == [True] * bool(note)


@given(st.integers(0, 10**6), st.sampled_from([1e-9, 1.0, 1e9]))
def test_the_numbering_follows_the_data_alone(seed, scale):
    frame, rng = mixed(seed), np.random.default_rng(seed)
    other = frame.sample(frac=1, random_state=rng).sample(frac=1, axis=1, random_state=rng)
    other = other.assign(x0=other.x0 * scale, x1=5000 - other.x1)
    names = other.columns
    renamed = eg.Dataset(other.set_axis(range(len(names)), axis=1))
    assert tuple(names[j] for j in renamed.names) == eg.Dataset(frame).names


def test_moments_and_rows_are_those_of_pandas():
    frame = mixed()
    before = frame.copy()
    dataset = eg.Dataset(frame)
    measured = frame[list(dataset.names[dataset.n_discrete :])]
    np.testing.assert_allclose(dataset.correlation, measured.corr(), atol=1e-12)
    np.testing.assert_allclose(dataset.scales, measured.std(ddof=0))
    pd.testing.assert_frame_equal(dataset.to_frame().astype(frame.dtypes), frame)
    pd.testing.assert_frame_equal(frame, before)
    for array in (dataset.codes, dataset.values, dataset.correlation, dataset.weights):
        assert (array.flags.c_contiguous, array.flags.writeable) == (True, True)


def test_a_covariance_matrix_stands_for_its_rows():
    frame = normal(40, 5) * [1, 1e9, 1e-9, 2, 3]
    rows, matrix = eg.Dataset(frame), eg.Dataset.from_covariance(frame.cov().iloc[::-1], 40)
    assert (matrix.names, matrix.has_rows) == (rows.names, False)
    np.testing.assert_allclose(matrix.correlation, rows.correlation)
    np.testing.assert_allclose(matrix.scales, rows.scales)


@pytest.mark.parametrize(
    ("matrix", "n", "message"),
    [
        ([[1, 0.5], [0.4, 1]], 9, "not symmetric"),
        ([[1, 2], [2, 1]], 9, "beyond 1"),
        ([[1, 1], [1, 1]], 9, "collinear"),
        ([[1, 0.9, -0.9], [0.9, 1, 0.9], [-0.9, 0.9, 1]], 9, "semidefinite"),
        ([[1, 0, 0], [0, 1, 0]], 9, "square"),
        ([[1, np.nan], [np.nan, 1]], 9, "missing"),
        ([[1]], 1, "n must be"),
    ],
)
def test_impossible_covariances(matrix, n, message):
    with pytest.raises(eg.EvographError, match=message):
        eg.Dataset.from_covariance(matrix, n)


@pytest.mark.parametrize(("n", "p"), [(200, 6), (40, 38), (40, 150)])
@pytest.mark.parametrize("terms", [["x1"], ["x1", "x2"], ["x1", "x2", "x4"]])
def test_collinear_columns_are_named_and_no_others(n, p, terms):
    frame = normal(n, p)
    frame["total"] = frame[terms] @ np.array([3, -1, 0.5])[: len(terms)] + 1000
    with pytest.raises(eg.EvographError, match=f": {', '.join(map(repr, ['total', *terms]))}\\."):
        eg.Dataset(frame)


@pytest.mark.parametrize(("n", "p"), [(3, 300), (4, 300), (6, 300), (20, 19), (20, 20), (20, 99)])
def test_the_dependence_that_few_rows_force_is_accepted(n, p):
    assert len(eg.Dataset(normal(n, p)).names) == p
    assert len(eg.Dataset(pd.concat([normal(n, p)] * 9)).names) == p


def test_missing_cells():
    frame = mixed()
    frame.loc[:3, "x0"], frame.loc[3:5, "h0"] = np.nan, None
    kept = eg.Dataset(frame)
    assert (kept.n, kept.n_missing, kept.notes) == (60, 7, ())
    np.testing.assert_allclose(kept.to_frame()["x0"], frame["x0"])
    dataset = kept.complete()
    assert dataset.fingerprint == eg.Dataset(frame.dropna()).fingerprint
    assert dataset.fingerprint == eg.Dataset(frame, missing="few").fingerprint
    assert "6 of 60 rows" in dataset.notes[0]
    frame.loc[6, "h0"] = None
    with pytest.raises(eg.EvographError, match=r"4 in 'h0', 4 in 'x0'.*missing='drop'"):
        eg.Dataset(frame).complete()
    assert eg.Dataset(frame, missing="drop").n == 53
    assert eg.Dataset(frame, missing="level").n == 56
    assert eg.Dataset(frame.fillna({"x0": -99}), columns=["x0"], missing_values=[-99]).n == 56


def test_a_frequency_table_is_its_observations():
    rows = mixed()[["h0", "h1", "k"]]
    table = rows.value_counts().rename("Freq").reset_index()
    table.loc[len(table)] = ["unseen", "u", 0, 0]
    found, expanded = eg.Dataset(table), eg.Dataset(rows)
    assert (found.n, found.names, found.levels) == (60, expanded.names, expanded.levels)
    assert "frequency table" in found.notes[0]
    assert "Freq" in eg.Dataset(table, counts=False).names
    assert "Freq" in eg.Dataset(table.assign(x=np.arange(len(table)) / 7)).names
    assert "Freq" in eg.Dataset(pd.concat([table, table])).names


def test_resampling_equals_repeating_rows():
    frame, weights = mixed(), np.random.default_rng(1).multinomial(60, [1 / 60] * 60)
    dataset = eg.Dataset(frame)
    fingerprint, other = dataset.fingerprint, dataset.resampled(weights)
    repeated = frame.loc[frame.index.repeat(weights), list(dataset.names[dataset.n_discrete :])]
    assert (other.names, other.levels, other.n) == (dataset.names, dataset.levels, 60)
    np.testing.assert_array_equal(other.codes, dataset.codes[:, weights > 0])
    np.testing.assert_allclose(other.correlation, repeated.corr(), atol=1e-12)
    np.testing.assert_allclose(other.means, repeated.mean())
    np.testing.assert_allclose(other.scales, repeated.std(ddof=0))
    assert other.fingerprint != fingerprint == eg.Dataset(frame).fingerprint
    assert pickle.loads(pickle.dumps(other)).fingerprint == other.fingerprint


def test_a_variable_that_turns_constant_in_a_resample_is_uncorrelated():
    dataset = eg.Dataset({"x": [0.1, 0.1, 0.1, 2.5, 4.5], "y": [0.5, 1.5, 4.0, 2.0, 9.0]})
    other = dataset.resampled([1, 2, 4, 0, 0])
    np.testing.assert_array_equal(other.correlation, np.eye(2))
    assert "'x'" in other.notes[-1]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (pd.DataFrame(), {}, "empty"),
        (None, {}, "not NoneType"),
        (np.zeros((2, 2, 2)), {}, "2-D array"),
        (np.zeros((2, 10_001)), {}, "limit is 10,000"),
        ({"a": [1.5], "b": [2.5]}, {}, "one complete row"),
        ({"a": [1, 1], "b": ["x", "x"]}, {}, "no column to model"),
        ({"a": [0.5, 1.5, -np.inf]}, {}, "'a' has an infinite value in row 2"),
        ({"a": [0.5, 1.5, "2.5 kg", 4]}, {}, "'a' has '2.5 kg' in row 2"),
        ({"a": [[1], [2]]}, {}, "single value"),
        ({"a": [1e200, 3e200, -5e200]}, {}, "Rescale"),
        ({"a": ["x", "y"], "w": [1, 2.5]}, {"counts": "w"}, "'w' has 2.5 in row 1"),
        ({"a": ["x", "y"], "count": [9, -1]}, {}, "'count' has -1 in row 1"),
        ({"age": [1, 2]}, {"discrete": ["aeg"]}, "Did you mean 'age'"),
        ({"a": [1, 2]}, {"discrete": ["a"], "continuous": ["a"]}, "discrete and continuous"),
        ({"a": ["x", "y"]}, {"continuous": ["a"]}, "not a number"),
        ({"a": [1, 2]}, {"missing": "mean"}, "'few', 'drop', 'level'"),
    ],
)
def test_bad_input(data, options, message):
    with pytest.raises(eg.EvographError, match=message):
        eg.Dataset(data, **options)


def test_a_full_stop_or_full_width_letters_make_no_new_level():
    wide_low = "".join(chr(ord(letter) + 0xFEE0) for letter in "low")
    dataset = eg.Dataset({"dose": ["low", "high", "n.", "o"] * 5 + ["low.", "High.", wide_low]})
    assert dataset.levels == (("high", "low", "n.", "o"),)
    assert "'low.'" in dataset.notes[0]
