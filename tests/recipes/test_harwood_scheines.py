import runpy
from collections import Counter

import pandas as pd
import pytest

import evograph as eg
from recipes import harwood_scheines as study
from recipes.benchmarks import annealing as benchmark


@pytest.mark.parametrize("name", ["semga", "annealing"])
def test_the_recipes_find_the_farm(name):
    result = runpy.run_module(f"recipes.{name}")["result"]
    assert result.graph == eg.learn_dag(eg.example(), score="bic", algorithm="exact").graph


def test_the_design_is_the_papers():
    cases = list(study.simulate())
    assert Counter(frame.shape for _, _, frame in cases) == {(100, 20): 43, (100, 30): 42}
    for design, dag, _ in cases:
        least, most = map(float, design["group"].split(" to "))
        assert least <= round(dag.n_edges / design["variables"], 2) <= most


def test_a_tiny_study_writes_its_table_and_figures(tmp_path, capsys, monkeypatch):
    pytest.importorskip("causallearn")
    monkeypatch.setattr(study, "GROUPS", {20: [(0.5, 1, 1)], 30: [(0.5, 1, 1)]})
    study.main(tmp_path, per_group=1, shrink=8)
    results = pd.read_csv(tmp_path / "results.csv")
    assert results.groupby("variables").size().tolist() == [6, 5]
    assert len(list(tmp_path.glob("*.png"))) == 3
    assert "| 30 | PC |" in capsys.readouterr().out


def test_pcs_arrows_are_read_the_right_way_round():
    pytest.importorskip("causallearn")
    collider = eg.Graph(directed=[("a", "c"), ("b", "c"), ("c", "d")])
    assert study.pc_pattern(eg.simulate_linear(collider, 2000)) == eg.to_pattern(collider)


def test_the_benchmark_runs(capsys):
    benchmark.main(small=1, medium=0, large=0)
    assert capsys.readouterr().out.count("1 of 1") == 2
