import runpy
import sys

import pytest

import evograph as eg


def test_the_recipe_by_hand_is_the_algorithm_by_name():
    by_hand = runpy.run_module("recipes.elitist")["result"]
    by_name = eg.learn_undirected(eg.example(), score="bic", algorithm="elitist")
    assert by_hand.logbook.select("median") == by_name.logbook.select("median")
    assert by_hand.graph == by_name.graph


def test_the_study_of_the_mixed_set(tmp_path, monkeypatch, capsys):
    pytest.importorskip("matplotlib")
    arguments = ["--runs", "2", "--sets", "b", "--pictures", str(tmp_path)]
    monkeypatch.setattr(sys, "argv", ["blauth_pigeot", *arguments])
    runpy.run_module("recipes.blauth_pigeot", run_name="__main__")
    printed = capsys.readouterr().out
    assert "| best model | a,b,x,y,z | a,b,x,y,z |" in printed
    assert all(title in printed for title in ("Table 4", "Table 6", "Table 7", "Tables 8 and 9"))
    assert (tmp_path / "blauth-pigeot-b.png").read_bytes().startswith(b"\x89PNG")


def test_the_discrete_set_has_the_papers_best_model():
    pytest.importorskip("matplotlib")
    data = runpy.run_module("recipes.blauth_pigeot")["data_set_a"]()
    result = eg.learn_undirected(data, score="bic", algorithm="exhaustive")
    assert result.graph == eg.Graph(undirected=["cf", "be", "bd", "ac"])
