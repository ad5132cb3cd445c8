import itertools
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.studies.paired import holm
from evograph.studies.study import Study

DIFFERENCES = [5, -1, 3, 8, 2, 7, -4, 6]


def outcome(*trace):
    """A run from its (evaluations, score) at each improvement."""
    row = {"score": trace[-1][1], "evaluations": 100, "cpu_seconds": 1.0}
    return {"row": row, "trace": [(n, n / 100, score) for n, score in trace], "operators": []}


@pytest.fixture(scope="module")
def study():
    """On two problems whose best scores are 999 and 1996."""
    outcomes = {}
    for place, difference in enumerate(DIFFERENCES):
        problem, level, seed = ("p", "q")[place // 4], 1000 * (1 + place // 4), place % 4
        outcomes["base", problem, seed] = outcome((10, level + 50), (20, level))
        outcomes["noisy", problem, seed] = outcome((40, level + difference))
        outcomes["same $x", problem, seed] = outcome((30, level + 1e-7))
    return Study.from_outcomes(outcomes, unit="evaluations", budgets={"p": 100, "q": 100})


def test_success_is_measured_against_the_best_of_each_problem(study):
    assert study.summary()["success"].tolist() == [0, 0.25, 0]
    assert study.summary(within=1.5)["success"].tolist() == [0.5, 0.25, 0.5]
    assert study.summary(by_problem=True).loc[("q", "base"), "median_gap"] == 4
    interval = study.summary().loc["noisy", ["success_low", "success_high"]]
    assert interval.tolist() == pytest.approx([0.0715, 0.5907], abs=1e-4)  # Wilson's, 2 of 8


def test_the_comparison_agrees_with_counting_all_signs(study):
    row = study.compare().loc["noisy"]
    sums = [np.dot(signs, range(1, 9)) for signs in itertools.product([-1, 1], repeat=8)]
    assert row["p"] == pytest.approx(np.mean(np.abs(sums) >= sum(DIFFERENCES)))
    assert row["p_holm"] == pytest.approx(2 * row["p"])
    assert row[["pairs", "lower", "tied", "higher"]].tolist() == [8, 2, 0, 6]
    assert row["effect"] == pytest.approx(sum(DIFFERENCES) / 36)
    assert row["difference"] == np.mean(DIFFERENCES)
    margin = 1.96 * np.std(DIFFERENCES) / np.sqrt(8)
    expected = [row["difference"] - margin, row["difference"] + margin]
    assert row[["difference_low", "difference_high"]].tolist() == pytest.approx(expected, abs=0.4)
    assert -1 < row["effect_low"] < row["effect"] < row["effect_high"] <= 1


def test_rounding_errors_are_ties(study):
    assert study.compare().loc["same $x", ["tied", "effect", "p_holm"]].tolist() == [8, 0, 1]


def test_comparisons_by_problem_reference_and_cost(study):
    by_problem = study.compare("noisy", by_problem=True)
    assert by_problem.loc[("p", "base"), "difference"] == -np.mean(DIFFERENCES[:4])
    assert study.compare(measure="cost").loc["noisy", "difference"] == 2 * (40 - 100) / 8
    costs = study.cost_to_target(within=60).groupby("variant")["cost"].max()
    assert costs.tolist() == [10, 40, 30]


@given(st.lists(st.floats(0, 1), max_size=6), st.floats(0.001, 0.9))
def test_holm_rejects_what_the_step_down_procedure_does(p_values, level):
    rejected = []
    for rank, p in enumerate(sorted(p_values)):
        if p * (len(p_values) - rank) > level:
            break
        rejected.append(p)
    adjusted = holm(np.array([np.nan, *p_values]))
    assert np.isnan(adjusted[0])
    assert sorted(np.array(p_values)[adjusted[1:] <= level]) == rejected


def test_the_plots_show_the_tables(study, tmp_path):
    anytime, ecdf, effects = (
        study.plot("anytime"),
        study.plot("ecdf", within=1.5),
        study.plot("effects"),
    )
    assert [ax.get_title() for ax in anytime.axes] == ["p", "q"]
    costs, gaps = anytime.axes[0].lines[0].get_data()
    assert set(gaps[costs < 20]) == {51}
    assert set(gaps[costs >= 20]) == {1}
    assert [line.get_ydata()[-1] for line in ecdf.axes[0].lines] == [0.5, 0.25, 0.5]
    assert effects.axes[0].lines[-1].get_xdata().tolist() == study.compare()["effect"].tolist()
    for figure in (anytime, ecdf, effects):
        assert figure.canvas.manager is None
        figure.savefig(tmp_path / "plot.png", dpi=20)


def test_a_missing_matplotlib_is_explained(study, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    with pytest.raises(eg.EvographError, match="'plot' extra"):
        study.plot()


@pytest.mark.parametrize(
    "call",
    [
        lambda study: study.compare("bse"),
        lambda study: study.compare(measure="error"),
        lambda study: study.summary(within=-1),
        lambda study: study.plot("pie"),
        lambda study: study.plot("ecdf", measure="score"),
    ],
)
def test_bad_options_are_refused(study, call):
    with pytest.raises(eg.EvographError):
        call(study)
