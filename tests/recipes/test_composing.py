"""The recipes on composing, ablation and islands, run as scripts."""

import runpy

import networkx as nx
import pytest

import evograph as eg
from recipes.benchmarks import ablation
from tests.search_cases import ROOT, outcome


@pytest.fixture
def recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda name: runpy.run_path(str(ROOT / "recipes" / f"{name}.py"), run_name="__main__")


def test_the_custom_crossover_is_used(recipe):
    operators = recipe("custom_crossover")["result"].operators.set_index("operator")
    assert operators.loc["mate_prefix", "offspring"] > 0


def test_the_custom_score_directs_a_chain(recipe):
    assert recipe("custom_score")["result"].graph.directed == (
        ("dose", "level"),
        ("level", "response"),
    )


def test_nsga2_trades_fit_against_complexity(recipe):
    fits, complexities = zip(*(m.fitness.values for m in recipe("nsga2")["front"]), strict=True)
    assert len(fits) > 10
    assert list(fits) == sorted(fits)
    assert list(complexities) == sorted(complexities, reverse=True)


def test_islands_agree_on_one_worker_and_two(recipe):
    names = recipe("islands")
    assert outcome(names["serial"]) == outcome(names["parallel"])


def test_the_new_genome_finds_the_tree_of_chow_and_liu(recipe):
    names = recipe("new_genome")
    best = nx.maximum_spanning_tree(nx.from_pandas_adjacency(names["table"].corr().abs()))
    result = names["result"]
    assert result.graph.adjacencies() == set(map(frozenset, best.edges))
    assert names["Tree"].from_graph(best, result.problem.space).to_graph() == result.graph


def test_the_ablation_tells_evolution_from_chance(recipe, tmp_path):
    comparison = recipe("ablation")["study"].compare()
    assert comparison.loc["random search", "effect"] == 1
    assert comparison.loc["random search", "p"] < 0.01
    assert "without mutate_add" in comparison.index
    assert len(list(tmp_path.glob("*.png"))) == 3


def test_the_order_ga_and_the_distribution_algorithm_near_the_optimum(recipe):
    optimum = eg.learn_dag(eg.example(), score="bic", algorithm="exact").score
    assert recipe("order_ga")["result"].score < optimum + 6.3  # less than one edge's penalty
    optimum = eg.learn_undirected(eg.example(), score="bic").score
    assert recipe("distribution")["result"].score == pytest.approx(optimum)


def test_crowding_keeps_the_population_apart(recipe):
    final = recipe("crowding")["final"]
    assert final["crowding"] > 2 * final["elitist"]


def test_tuning_beats_the_papers_settings_on_fresh_problems(recipe):
    pytest.importorskip("optuna")
    assert recipe("tuning")["study"].compare().loc["tuned", "difference"] < 0


def test_the_benchmark_of_the_default_compares_every_part(capsys):
    ablation.main(families=["gaussian"], instances=1, effort=0.01, seed=0)
    printed = capsys.readouterr().out
    for variant in ("default", "iterated mutation", "population of one"):
        assert printed.count(f"\n| {variant} |") == 4
    assert "without mutate" in printed


def test_the_benchmark_of_the_population_compares_every_rival(capsys, monkeypatch):
    monkeypatch.setattr(ablation, "RUGGED", {"small": ("gaussian", 12, 6, 30)})
    ablation.population(instances=2, effort=0.01, seed=0)
    printed = capsys.readouterr().out
    for rival in ("iterated mutation", "population of one"):
        assert printed.count(f"\n| {rival} |") == 2
