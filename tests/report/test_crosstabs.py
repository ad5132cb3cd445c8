import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evograph as eg
from evograph.report.crosstabs import crosstabs
from evograph.scores.reading import Reading
from tests.result_cases import mixed, survey

pytest.importorskip("matplotlib")


def test_levels_are_counted_as_pandas_counts_them():
    frame = survey()
    dataset = eg.Dataset(frame.value_counts().reset_index())
    axes, [counts] = crosstabs(dataset, None, [("smoke", "cough")])
    smoke, cough = ([label for _, label in axes[name]["ticks"]] for name in ("smoke", "cough"))
    expected = pd.crosstab(frame["smoke"], frame["cough"]).loc[smoke, cough]
    assert counts == np.pad(expected, (0, 1)).tolist()


def test_missing_and_discounted_cells_have_the_last_bin():
    frame = mixed()
    frame.loc[:9, "dose"], frame.loc[10:12, "dose"], frame.loc[13, "dose"] = None, -999, 1e6
    frame.loc[5:24, "arm"] = None
    tame = frame.loc[14:, "dose"]
    reading = Reading({}, codes={"dose": [-999]}, fences={"dose": (tame.min(), tame.max())})
    axes, [counts] = crosstabs(eg.Dataset(frame), reading, [("arm", "dose")])
    counts = np.array(counts)
    assert (counts[-1].sum(), counts[:, -1].sum(), counts[-1, -1], counts.sum()) == (20, 14, 9, 400)
    ticks = [float(label.replace("−", "-")) for _, label in axes["dose"]["ticks"]]
    assert tame.min() <= ticks[0] < ticks[-1] <= tame.max()


def test_rare_levels_are_pooled():
    rng = np.random.default_rng(0)
    towns = np.repeat([f"town {k}" for k in range(30)], range(10, 40))
    dataset = eg.Dataset({"town": towns, "y": rng.normal(size=len(towns))})
    axes, [counts] = crosstabs(dataset, None, [("town", "y")])
    assert (axes["town"]["ticks"][-1], sum(counts[19])) == ((19, "11 others"), sum(range(10, 21)))


@settings(max_examples=30)
@given(st.integers(0, 99), st.sampled_from([np.exp, np.round, np.negative]), st.integers(-6, 6))
def test_each_tick_has_the_right_count_below_it(seed, shape, power):
    x, y = np.random.default_rng(seed).normal(size=(2, 300))
    x = shape(2 * x) * 10.0**power
    axes, [counts] = crosstabs(eg.Dataset({"x": x, "y": y}, discrete=[]), None, [("x", "y")])
    totals = np.sum(counts, axis=1)
    assert len(axes["x"]["ticks"]) >= 2
    for place, label in axes["x"]["ticks"]:
        below = (x < float(label.replace("−", "-"))).sum()
        if 0.5 < place < axes["x"]["size"] - 1.5:
            assert (
                totals[: round(place - 0.01)].sum() <= below <= totals[: round(place + 1.01)].sum()
            )
