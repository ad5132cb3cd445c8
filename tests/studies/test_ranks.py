import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import evograph as eg
from evograph.studies.fronts import hypervolumes
from evograph.studies.ranks import rank_table
from evograph.studies.typesetting import latex_table, markdown_table


@given(st.integers(0, 1000))
def test_friedmans_test_is_scipys(seed):
    values = np.random.default_rng(seed).integers(4, size=(8, 4))
    row, expected = (
        rank_table(pd.DataFrame(values), 0, 0.95).iloc[0],
        stats.friedmanchisquare(*values.T),
    )
    assert (row["friedman"], row["p"]) == pytest.approx(tuple(expected))


def test_the_critical_difference_follows_the_studentised_range():
    # Of two variants, it is that of a two-sided normal test.
    table = rank_table(pd.DataFrame([[1, np.nan]] * 8 + [[1, 1.0005]]), 1e-3, 0.95)
    assert table["critical_difference"][0] == pytest.approx(1.959964 / 3)
    assert table["mean_rank"].tolist() == pytest.approx([9.5 / 9, 17.5 / 9])


def test_hypervolume_by_hand():
    def found(down, up):
        return {"front": {"a": down, "b": up}, "raised": ["b"], "has_several_objectives": True}

    volumes = hypervolumes({("x", "p", 0): found([0, 4], [0, 2]), ("y", "p", 0): found([2], [1])})
    assert list(volumes.values()) == pytest.approx([0.21 / 1.21, 0.36 / 1.21])


def test_fronts_are_compared_ranked_and_drawn():
    variants = {"random": "random", "nsga": eg.Nsga2(10), "$greedy": "greedy"}
    study = eg.run_study(variants, eg.example(), budget=eg.Stop(evaluations=600), seeds=4)
    assert study.ranks("hypervolume").index[-1] == "random"
    assert study.runs["hypervolume"].between(0, 1).all()
    assert list(study.fronts)[3:] == ["fit", "complexity"]
    assert "hypervolume" in study.to_markdown()
    pytest.importorskip("matplotlib")
    assert len(study.plot("ranks").axes[0].texts) == len(study.plot("diversity").axes[0].lines) == 3


def test_names_stay_text_in_tables():
    names = pd.Index(["a|b <i>", r"[\x_1] 5%"], name="variant")
    table = pd.DataFrame({"p_holm": [1.234e-7, np.nan], "gap": [-0.5, 12345.6]}, names)
    assert markdown_table(table, 3).splitlines()[2:] == [
        r"| a\|b \<i\> | 1.23e-07 | -0.5 |",
        r"| \[\\x_1\] 5% |  | 12346 |",
    ]
    assert latex_table(table, 3).splitlines()[4:6] == [
        r"a\textbar{}b \textless{}i\textgreater{} & $1.23 \times 10^{-7}$ & $-0.5$ \\",
        r"{[}\textbackslash{}x\_1] 5\% &  & 12346 \\",
    ]
