import json

import pytest
from deap import tools

import evograph as eg
from evograph.algorithms import Greedy
from evograph.algorithms.annealing import Annealing
from evograph.algorithms.semga import Semga
from evograph.runs import checkpoint
from tests.search_cases import GENOMES, outcome, python, table, toolbox_of


@pytest.fixture(autouse=True)
def _save_every_generation(monkeypatch):
    monkeypatch.setattr(checkpoint, "_LEAST_PAUSE", 0)
    monkeypatch.setattr(checkpoint, "_WORK_PER_SAVE", 0)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "search.json"


def check_resumes(algorithm, make_toolbox, path, steps=2, **options):
    whole = algorithm.run(make_toolbox(), **options)
    abandoned = eg.Run(algorithm, make_toolbox(), checkpoint=path, **options)
    for _ in range(steps):
        abandoned.step()
    assert not abandoned.stop_reason
    resumed = eg.Run(algorithm, make_toolbox(), checkpoint=path, **options)
    assert resumed.generation == abandoned.generation
    assert outcome(resumed.finish()) == outcome(whole)
    assert outcome(algorithm.run(make_toolbox(), checkpoint=path, **options)) == outcome(whole)


@pytest.mark.parametrize("genome", GENOMES)
@pytest.mark.parametrize("algorithm", [eg.Memetic(), eg.Elitist(6, mutation=0.5), Greedy()])
def test_a_resumed_run_ends_as_an_uninterrupted_one(genome, algorithm, path):
    def make_toolbox():
        return toolbox_of(genome, algorithm.improves)

    check_resumes(algorithm, make_toolbox, path, steps=3, stop=eg.Stop(generations=8))


def test_islands_resume_within_a_limit_on_evaluations(path):
    options = {"islands": 2, "stop": eg.Stop(evaluations=600)}
    check_resumes(eg.Elitist(8), lambda: toolbox_of("edge-states"), path, **options)


@pytest.mark.parametrize(("schedule", "steps"), [(Semga(), 1), (Annealing(), 2)])
def test_schedules_resume_between_stages(schedule, steps, path):
    stop = eg.Stop(evaluations=1500)
    check_resumes(schedule, lambda: toolbox_of("ordering"), path, steps, stop=stop)


def test_operators_in_deaps_style_resume(path):
    def make_toolbox():
        toolbox = toolbox_of("ordering")
        toolbox.register("mate", tools.cxPartialyMatched)
        return toolbox

    check_resumes(eg.Elitist(6), make_toolbox, path, stop=eg.Stop(generations=6))


@pytest.mark.parametrize(
    ("limit", "short", "long"), [("generations", 3, 9), ("evaluations", 50, 99)]
)
def test_a_finished_run_goes_on_under_a_wider_limit(limit, short, long, path):
    def search(size, **options):
        return eg.Elitist(8).run(toolbox_of("ordering"), stop=eg.Stop(**{limit: size}), **options)

    search(short, checkpoint=path)
    assert outcome(search(long, checkpoint=path)) == outcome(search(long))


def test_a_generation_that_ctrl_c_cut_short_is_made_again(path):
    def search(**options):
        return eg.learn_dag(table(), stop=eg.Stop(generations=9), **options)

    run = eg.Run(eg.Memetic(), eg.dag_toolbox(table()), checkpoint=path)
    run.step()
    run.budget.interrupted = True
    assert run.finish().interrupted
    assert outcome(search(checkpoint=path)) == outcome(search())


def test_a_killed_process_is_resumed_by_another(path):
    script = f"""
import time
import evograph as eg
def hang(run):
    if run.generation == 5:
        print("hanging", flush=True)
        time.sleep(600)
eg.learn_dag(eg.example(), checkpoint={str(path)!r}, callbacks=hang)
"""
    with python(script) as process:
        assert process.stdout.readline() == "hanging\n"
        process.kill()
    seen = []
    resumed = eg.learn_dag(
        eg.example(), checkpoint=path, callbacks=lambda r: seen.append(r.generation)
    )
    assert seen[0] > 0
    assert outcome(resumed) == outcome(eg.learn_dag(eg.example()))


@pytest.mark.parametrize(
    ("change", "aspect"),
    [
        ({"data": table(seed=1)}, "data"),
        ({"penalty": 2}, "score"),
        ({"seed": 1}, "seed"),
        ({"algorithm": eg.Memetic(population=2)}, "algorithm"),
        ({"islands": 2}, "algorithm"),
        ({"genome": "edge-states"}, "operators"),
        ({"start": eg.random_dag(14)}, "start"),
    ],
)
def test_the_checkpoint_of_another_search_is_refused_and_kept(change, aspect, path):
    options = {"data": table(), "checkpoint": path, "stop": eg.Stop(generations=1)}
    eg.learn_dag(**options)
    content = path.read_bytes()
    with pytest.raises(eg.EvographError, match=f"another definition.*'{aspect}'"):
        eg.learn_dag(**options | change)
    assert path.read_bytes() == content


@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[: len(content) // 2],
        lambda content: b"",
        lambda content: b"a,b\n1,2\n",
        lambda content: b"\x80\x04\xff\xfe",
        lambda content: b"[1]",
        lambda content: json.dumps(json.loads(content) | {"run": {}}).encode(),
    ],
)
def test_a_truncated_or_foreign_file_is_refused(damage, path):
    eg.learn_dag(table(), checkpoint=path, stop=eg.Stop(generations=0))
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(eg.EvographError, match=r"search\.json is .*checkpoint.* Delete it"):
        eg.learn_dag(table(), checkpoint=path)


def test_another_version_is_refused(path):
    path.write_text(json.dumps({"format": "evograph checkpoint", "version": 99}))
    with pytest.raises(eg.EvographError, match="version 99"):
        eg.learn_dag(table(), checkpoint=path)


def test_a_path_that_cannot_serve_is_refused_before_the_search(tmp_path):
    for path, message in [(tmp_path / "no" / "file", "no folder"), (tmp_path, "Cannot read")]:
        with pytest.raises(eg.EvographError, match=message):
            eg.Run(eg.Memetic(), toolbox_of("ordering"), checkpoint=path)
