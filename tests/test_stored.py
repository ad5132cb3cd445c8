"""Checkpoints and study stores of every format version, which every later version must open."""

import json
import shutil
from pathlib import Path

import pytest

import evograph as eg
from evograph.genomes import ordering_operators
from evograph.runs import definition, fingerprint
from evograph.search.dag import density
from tests.search_cases import outcome
from tests.stored_cases import (
    CHANGED,
    SEARCHES,
    changed_study,
    measurements,
    study,
    survey,
    wider_study,
)

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("stored", sorted(STORED.glob("checkpoint_*")), ids=lambda path: path.stem)
def test_a_checkpoint_opens_and_goes_on_under_its_family(stored, tmp_path):
    search = SEARCHES[stored.stem.removeprefix("checkpoint_").partition("_version")[0]]
    path, saved = shutil.copy(stored, tmp_path), json.loads(stored.read_text())["run"]["values"]
    opened = search(checkpoint=path, stop=eg.Stop(generations=3))
    assert (opened.score, opened.records) == (saved["best_score"], saved["records"])
    for generations in (30, 50):
        later = search(checkpoint=path, stop=eg.Stop(generations=generations))
        assert later.generations >= generations
        assert later.records[: len(opened.records)] == opened.records
        assert later.score == pytest.approx(opened.score)


@pytest.fixture
def another_pilot(monkeypatch):
    """Act as a version whose pilot finds more edges."""
    count_arcs = density.count_arcs
    monkeypatch.setattr(density, "count_arcs", lambda masks: count_arcs(masks) + 2)


@pytest.mark.usefixtures("another_pilot")
@pytest.mark.parametrize("name", CHANGED)
def test_a_checkpoint_keeps_the_reading_and_prices_of_format_1(name, tmp_path):
    stored = STORED / f"changed_{name}_version_1.json"
    path, saved = shutil.copy(stored, tmp_path), json.loads(stored.read_text())["run"]["values"]
    for generations in (3, 5, 7):  # the last call reads the file as today's format has it
        later = CHANGED[name](checkpoint=path, stop=eg.Stop(generations=generations))
        assert later.generations == generations
        assert later.records[: len(saved["records"])] == saved["records"]
        assert later.score <= saved["best_score"] + 1e-6
        if generations == 3:
            afresh = later.problem.score.evaluate(later.population[0].masks())[0]
            assert afresh == pytest.approx(saved["best_score"], rel=1e-9)
    with pytest.raises(eg.EvographError, match="differs in 'score'"):
        CHANGED[name](checkpoint=path, penalty=2)


def test_a_data_set_from_a_file_gets_its_copies_back_for_format_1(tmp_path):
    survey().to_csv(tmp_path / "survey.csv", index=False)
    dataset = eg.Dataset(tmp_path / "survey.csv")
    path = shutil.copy(STORED / "changed_survey_version_1.json", tmp_path)
    resumed = eg.learn_dag(dataset, checkpoint=path, stop=eg.Stop(generations=4))
    assert (dataset.n, resumed.problem.dataset.n) == (120, 238)


@pytest.mark.usefixtures("another_pilot")
def test_a_study_keeps_the_reading_and_prices_of_format_1(tmp_path):
    path = shutil.copy(STORED / "study_changed_version_1.db", tmp_path)
    before = eg.Study.load(path).runs
    for seeds in (2, 3):
        after = changed_study(path, seeds).runs
        assert (len(after), after["seconds"].isin(before["seconds"]).sum()) == (3 * seeds, 3)


@pytest.mark.parametrize(
    "change", [{"penalty": 2}, {"family": "additive"}, {"algorithm": eg.Memetic(2)}, {"seed": 1}]
)
def test_a_checkpoint_of_format_1_is_refused_for_another_search(change, tmp_path):
    path = shutil.copy(STORED / "checkpoint_gaps_version_1.json", tmp_path)
    with pytest.raises(eg.EvographError, match="another definition"):
        SEARCHES["gaps"](checkpoint=path, **change)


def test_a_study_store_opens_and_takes_more_runs(tmp_path):
    stored = STORED / "study_version_1.db"
    loaded = eg.Study.load(stored)
    assert (len(loaded.runs), loaded.unit, loaded.budgets) == (4, "evaluations", {"problem": 60})
    path = shutil.copy(stored, tmp_path)
    assert study(path).runs.equals(loaded.runs)
    wider = study(path, seeds=3).runs
    assert wider["seconds"].isin(loaded.runs["seconds"]).sum() == 4
    assert wider["score"].min() == pytest.approx(loaded.runs["score"].min())
    assert eg.Study.load(path).runs.equals(wider)


@pytest.mark.parametrize("version", [1, 2])
def test_a_study_keeps_its_family_and_reuses_no_run_that_it_cannot_check(version, tmp_path):
    path = shutil.copy(STORED / f"study_wider_version_{version}.db", tmp_path)
    before, after = eg.Study.load(path).runs, wider_study(path, seeds=3).runs
    reused = after[after["seconds"].isin(before["seconds"])]
    assert len(reused) == (8 if version == 1 else 12)
    best = [runs.groupby("problem")["score"].min().to_dict() for runs in (before, after)]
    assert best[0] == pytest.approx(best[1])
    assert before["seconds"].isin(eg.Study.load(path).runs["seconds"]).all()


def change_defaults(monkeypatch):
    """Act as a later version: other settings, another operator, and a new name for the old one."""
    shake, equip = ordering_operators.mutate_shake, ordering_operators.equip

    def equip_otherwise(toolbox, *arguments, **options):
        equip(toolbox, *arguments, **options)
        toolbox.register("mutate", ordering_operators.mutate_swap)

    monkeypatch.setattr(ordering_operators, "equip", equip_otherwise)
    monkeypatch.setattr(shake, "__name__", "mutate_jolt")
    monkeypatch.setitem(fingerprint.FIRST_NAMES, "mutate_jolt", "mutate_shake")
    monkeypatch.setattr(
        eg.Memetic.__init__, "__defaults__", (1, *eg.Memetic.__init__.__defaults__[1:])
    )
    monkeypatch.setattr(eg.Memetic.__dataclass_fields__["population"], "default", 1)
    for function in (eg.dag_problem, eg.learn_dag.__wrapped__):
        monkeypatch.setitem(function.__kwdefaults__, "penalty", 3.0)
    definition._built_ins.cache_clear()


@pytest.mark.parametrize("name", ["gaps", "toolbox"])
def test_a_checkpoints_settings_win_over_changed_defaults(name, tmp_path, monkeypatch):
    def search(generations, **options):
        return outcome(SEARCHES[name](stop=eg.Stop(generations=generations), **options))

    whole = search(12)
    search(3, checkpoint=tmp_path / "file")
    change_defaults(monkeypatch)
    assert search(12) != whole
    resumed = search(12, checkpoint=tmp_path / "file")
    assert resumed | {"tallies": None} == whole | {"tallies": None}


def test_a_studys_settings_win_over_changed_defaults(tmp_path, monkeypatch):
    def runs(seeds, **options):
        options |= {"budget": eg.Stop(evaluations=2000), "seeds": seeds}
        found = eg.run_study({"a": "memetic"}, measurements(), **options).runs
        return found[["score", "generations", "evaluations"]].to_dict()

    whole = runs(3)
    runs(1, store=tmp_path / "file")
    change_defaults(monkeypatch)
    assert runs(3) != whole
    assert runs(3, store=tmp_path / "file") == whole


def test_options_that_a_call_leaves_out_come_from_the_checkpoint(tmp_path):
    options = {"checkpoint": tmp_path / "file", "stop": eg.Stop(generations=2)}
    first = SEARCHES["gaps"](score="bic", penalty=2, algorithm="elitist", seed=5, **options)
    assert outcome(SEARCHES["gaps"](**options)) == outcome(first)
    with pytest.raises(eg.EvographError, match="differs in 'score'"):
        SEARCHES["gaps"](penalty=1, **options)
