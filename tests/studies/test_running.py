import sqlite3

import pandas as pd
import pytest

import evograph as eg
from evograph.genomes.ordering_operators import mutate_swap
from evograph.studies.running import ablate, run_study
from evograph.studies.variants import Variant
from tests.search_cases import python, table, timeless, toolbox_of

BUDGET = eg.Stop(evaluations=300)
VARIANTS = {"memetic": "memetic", "elitist": eg.Elitist(8), "random": "random"}


def test_each_row_is_the_run_that_its_key_names():
    truth = eg.random_dag(14, 4)
    problems = {"dag": table(), "undirected": eg.undirected_problem(eg.example())}
    runs = run_study(VARIANTS, problems, budget=BUDGET, seeds=[3, 5], truth={"dag": truth}).runs
    runs = runs.set_index(["problem", "variant", "seed"])
    assert list(runs.index) == [(p, v, s) for p in problems for v in VARIANTS for s in (3, 5)]
    runs = runs.sort_index()
    alone = eg.learn_dag(table(), algorithm=eg.Elitist(8), seed=5, stop=BUDGET)
    row = runs.loc["dag", "elitist", 5]
    assert (row["score"], row["evaluations"]) == (alone.score, alone.evaluations)
    assert row["shd"] == eg.shd(alone.best_guess, truth)
    assert row["arrowhead_recall"] == eg.compare(alone.best_guess, truth).arrowhead_recall
    assert 0 < row["edge_omission"] == pytest.approx(1 - row["adjacency_recall"])
    assert row["gap"] == alone.score - runs.loc["dag", "score"].min()
    assert runs.loc["undirected", "shd"].isna().all()
    assert runs["error"].isna().all()


def test_work_inside_improve_counts_and_even_the_first_descent_is_cut_short():
    study = run_study({"memetic": "memetic"}, table(30), budget=eg.Stop(evaluations=100), seeds=2)
    assert (study.runs["generations"] == 0).all()
    assert study.runs["evaluations"].between(100, 100 + 2 * 30).all()


def test_a_budget_in_cpu_seconds_is_used_up():
    budgets = {"a": eg.Stop(cpu_seconds=0.01), "b": eg.Stop(cpu_seconds=0.03)}
    runs = run_study(VARIANTS, {"a": table(), "b": eg.example()}, budget=budgets, seeds=1).runs
    assert (runs["stop_reason"] == "time").all()
    assert (runs["cpu_seconds"] >= runs["problem"].map({"a": 0.01, "b": 0.03})).all()


def test_the_variants_take_turns_to_go_first(monkeypatch):
    order, result = [], eg.Run.result
    monkeypatch.setattr(eg.Run, "result", lambda run: order.append(run.algorithm) or result(run))
    run_study(VARIANTS, table(), budget=eg.Stop(evaluations=10), seeds=3)
    assert len(set(order[::3])) == len(set(order[:3])) == 3


def test_traces_fall_to_each_runs_score():
    study = run_study(VARIANTS, table(), budget=BUDGET, seeds=2)
    for run in study.runs.itertuples():
        trace = study.traces.query("variant == @run.variant and seed == @run.seed")
        assert trace["score"].is_monotonic_decreasing
        assert trace["evaluations"].is_monotonic_increasing
        assert (trace["score"].iloc[-1], trace["gap"].iloc[-1]) == (run.score, run.gap)


def test_workers_give_the_same_tables():
    variants = VARIANTS | {"islands": Variant("elitist", islands=2)}
    serial, parallel = (
        run_study(variants, table(), budget=BUDGET, seeds=2, n_jobs=n) for n in (1, 2)
    )
    assert timeless(serial) == timeless(parallel)


def test_a_failed_run_is_a_row_with_its_error(tmp_path):
    def explode(individual):
        raise RuntimeError("no luck")

    variants = {"sound": "elitist", "broken": Variant(eg.Elitist(mutation=1), mutate=explode)}
    study = run_study(variants, table(), budget=BUDGET, seeds=2, store=tmp_path / "store")
    assert study.runs["error"].dropna().to_dict() == dict.fromkeys([2, 3], "RuntimeError: no luck")
    assert study.summary().loc["broken", ["failed", "success"]].tolist() == [2, 0]
    assert study.compare().loc["broken", "pairs"] == 0
    assert "broken failed with RuntimeError: no luck" in repr(study)
    del variants["sound"]
    assert run_study(variants, table(), budget=BUDGET, seeds=1).summary()["failed"].item() == 1


def test_an_ablation_of_a_toolbox_takes_its_operators_apart():
    toolbox = toolbox_of("ordering", improve=True)
    toolbox.register("mutate", mutate_swap)
    study = ablate(toolbox, budget=eg.Stop(evaluations=20_000), seeds=1)
    used = study.operators.groupby("variant")["operator"].agg(set)
    assert "mutate_swap" in used["full"] - used["without mutate_swap"]
    assert list(study.summary().index)[-3:] == [
        "population of one",
        "random search",
        "greedy search",
    ]


SCRIPT = """
import sys, time
import evograph as eg
from evograph.studies.running import run_study
from evograph.studies.trial import Trial
perform, begun = Trial._perform, []
def perform_or_hang(trial):
    begun.append(trial.key)
    if len(begun) == 5:
        print("hanging", flush=True)
        time.sleep(600)
    return perform(trial)
Trial._perform = perform_or_hang
variants = {"memetic": "memetic", "elitist": eg.Elitist(8), "random": "random"}
run_study(variants, eg.example(), budget=eg.Stop(evaluations=300), seeds=3, store="store")
"""


def test_a_killed_study_makes_only_the_missing_runs(tmp_path, monkeypatch):
    def study(**options):
        return run_study(VARIANTS, eg.example(), budget=BUDGET, seeds=3, **options)

    with python(SCRIPT, cwd=tmp_path) as process:
        try:
            assert process.stdout.readline() == "hanging\n"
            with pytest.raises(eg.EvographError, match="another study is using it"):
                study(store=tmp_path / "store")
        finally:
            process.kill()
    whole, results, result = study(), [], eg.Run.result
    monkeypatch.setattr(eg.Run, "result", lambda run: results.append(run.seed) or result(run))
    resumed = study(store=tmp_path / "store")
    assert results == [1, 1, 2, 2, 2]
    assert timeless(resumed) == timeless(whole)
    pd.testing.assert_frame_equal(study(store=tmp_path / "store").runs, resumed.runs)
    assert len(results) == 5


@pytest.mark.parametrize(
    ("change", "aspect"),
    [
        ({"budget": eg.Stop(evaluations=51)}, "budget"),
        ({"problems": table(seed=1)}, "problem problem"),
        ({"truth": eg.random_dag(14)}, "truth"),
        ({"variants": {"a": Variant("elitist", mutate=lambda x: (x, x)[:1])}}, "variant a"),
        ({"variants": {"a": "random"}}, "variant a"),
    ],
)
def test_the_store_of_another_definition_is_refused(change, aspect, tmp_path):
    definition = {
        "variants": {"a": Variant("elitist", mutate=lambda x: (x,))},
        "problems": table(),
        "budget": eg.Stop(evaluations=50),
        "seeds": 1,
        "store": tmp_path / "store",
    }
    first = run_study(**definition)
    with pytest.raises(eg.EvographError, match=f"differs in '{aspect}'\\."):
        run_study(**definition | change)
    pd.testing.assert_frame_equal(run_study(**definition).runs, first.runs)


def test_after_an_upgrade_of_python_operators_are_known_by_their_source(tmp_path, monkeypatch):
    def study(mutate):
        variants = {"a": Variant("elitist", mutate=mutate)}
        return run_study(variants, table(), budget=BUDGET, seeds=1, store=tmp_path / "store").runs

    def keep(individual):
        return (individual,)

    def clone(individual):
        return (individual,)[:1]

    first = study(keep)
    for module in ("fingerprint", "definition"):
        monkeypatch.setattr(f"evograph.runs.{module}.PYTHON", "cpython-399")
    assert study(keep).equals(first)
    with pytest.raises(eg.EvographError, match="variant a"):
        study(clone)


def test_other_files_are_refused_as_stores_and_left_alone(tmp_path):
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    database = sqlite3.connect(tmp_path / "other.db")
    database.execute("CREATE TABLE runs (x)")
    database.close()
    for name in ("table.csv", "other.db"):
        content = (tmp_path / name).read_bytes()
        with pytest.raises(eg.EvographError, match=f"Cannot use .*{name}"):
            run_study(VARIANTS, table(), budget=BUDGET, store=tmp_path / name)
        assert (tmp_path / name).read_bytes() == content
    with pytest.raises(eg.EvographError, match="Cannot use"):
        run_study(VARIANTS, table(), budget=BUDGET, store=tmp_path / "no" / "store")


def other_evaluate(problem):
    toolbox = eg.toolbox_for(problem)
    toolbox.register("evaluate", lambda individual: (0.0,))
    return toolbox


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"budget": eg.Stop(generations=5)}, "budget must be"),
        ({"budget": 100}, "budget must be"),
        ({"budget": {"typo": BUDGET}}, "Unknown problem in budget 'typo'"),
        ({"seeds": 0}, "seeds must be"),
        ({"seeds": [1, 1]}, "different seeds"),
        ({"variants": ["memetic"]}, "dict by name"),
        ({"variants": {"a": "memetic", "b": other_evaluate}}, "differ in evaluate"),
        ({"problems": [table()]}, "one problem, or a dict"),
        ({"truth": eg.Graph(directed=[("x1", "y")])}, "'y' is not in the data"),
    ],
)
def test_a_bad_definition_is_refused_before_any_run(change, message):
    with pytest.raises(eg.EvographError, match=message):
        run_study(**{"variants": VARIANTS, "problems": table(), "budget": BUDGET} | change)


def test_an_ablation_refuses_unlike_problems_and_unknown_options():
    problems = {"dag": table(), "undirected": eg.undirected_problem(eg.example())}
    with pytest.raises(eg.EvographError, match="different operators"):
        ablate(problems, budget=BUDGET)
    with pytest.raises(eg.EvographError, match="Did you mean 'seeds'"):
        ablate(table(), budget=BUDGET, seed=3)
    with pytest.raises(eg.EvographError, match="needs a budget"):
        ablate(table())
