import os
import signal
import subprocess
from dataclasses import dataclass

import joblib
import pytest

import evograph as eg
from evograph.runs import parallel
from tests.search_cases import outcome, python, table, toolbox_of


@dataclass(frozen=True)
class Restarts(eg.Algorithm):
    """Three searches of different lengths, as a schedule would run them."""

    inner: eg.Algorithm

    def initialise(self, run):
        stops = [eg.Stop(generations=count) for count in (2, 30, 12)]
        subruns = run.finish_all(run.subrun(self.inner, run.problem, stop=stop) for stop in stops)
        for subrun in subruns:
            run.adopt(subrun)
            run.frontier.merge(subrun.frontier)
        run.details["parts"] = [(sub.stop_reason, sub.budget.evaluations) for sub in subruns]
        run.end()
        return [member for subrun in subruns for member in subrun.population]

    def advance(self, run):
        raise AssertionError("the first generation ends the run")


def test_subruns_are_charged_to_their_parent():
    result = Restarts(eg.Elitist(1, mutation=1)).run(toolbox_of("ordering", improve=True))
    assert result.evaluations == sum(count for _, count in result.details["parts"])
    assert [tally.calls for tally in result.tallies if tally.slot == "improve"] == [3 + 31 + 13]


def test_subruns_share_a_limit_on_evaluations_equally():
    result = Restarts(eg.Elitist()).run(toolbox_of("ordering"), stop=eg.Stop(evaluations=301))
    reasons, counts = zip(*result.details["parts"], strict=True)
    assert reasons == ("generations", "evaluations", "evaluations")
    assert counts[1:] == (100, 101)


@pytest.mark.parametrize("stop", [None, eg.Stop(evaluations=9000)])
@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_and_the_length_of_turns_change_nothing(stop, backend, monkeypatch):
    def search(n_jobs):
        toolbox = toolbox_of("ordering", improve=True)
        result = Restarts(eg.Memetic()).run(toolbox, stop=stop, n_jobs=n_jobs)
        return outcome(result), result.details

    serial = search(1)
    monkeypatch.setattr(parallel, "_LONGEST_TURN", 0.002)
    with joblib.parallel_config(backend=backend):
        assert search(2) == serial
    assert search(1) == serial


@pytest.mark.parametrize("algorithm", ["frontier", "annealing"])
def test_schedules_give_the_same_result_on_workers(algorithm):
    options = {"algorithm": algorithm, "stop": eg.Stop(evaluations=1500)}
    serial, on_workers = (eg.learn_dag(table(), n_jobs=n_jobs, **options) for n_jobs in (1, 2))
    assert (outcome(serial), serial.details) == (outcome(on_workers), on_workers.details)


def test_the_work_is_done_in_other_processes():
    def mutate_and_sign(individual):
        individual.process = os.getpid()
        individual.reverse()
        return (individual,)

    toolbox = toolbox_of("ordering")
    toolbox.register("mutate", mutate_and_sign)
    result = Restarts(eg.Elitist(mutation=1)).run(toolbox, n_jobs=2)
    processes = {getattr(member, "process", None) for member in result.population} - {None}
    assert processes
    assert os.getpid() not in processes


def test_an_error_in_a_worker_reaches_the_caller():
    toolbox = toolbox_of("ordering")
    toolbox.register("mutate", lambda individual: individual)
    with pytest.raises(eg.EvographError, match="<lambda> must return a tuple"):
        Restarts(eg.Elitist(mutation=1)).run(toolbox, n_jobs=2)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("limit", ["seconds", "cpu_seconds"])
def test_a_time_limit_ends_every_island(n_jobs, limit):
    run = eg.Run(
        eg.Memetic(),
        toolbox_of("ordering", improve=True),
        islands=3,
        n_jobs=n_jobs,
        stop=eg.Stop(**{limit: 0.2}),
    )
    assert run.finish().stop_reason == "time"
    assert getattr(run.budget, limit) >= 0.2


@pytest.mark.parametrize("n_jobs", [0, 1.5, "all", None])
def test_a_bad_number_of_workers_is_refused(n_jobs):
    with pytest.raises(eg.EvographError, match="n_jobs must be"):
        eg.learn_dag(table(), n_jobs=n_jobs)


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_ctrl_c_for_all_processes_gives_the_best_so_far():
    script = """
import signal
import evograph as eg
signal.signal(signal.SIGINT, signal.default_int_handler)
report = lambda run: print("running", flush=True)
result = eg.learn_dag(eg.example(), islands=2, n_jobs=2, time_limit=600, callbacks=report)
print(result.stop_reason, result.graph.n_edges)
"""
    with python(script, stderr=subprocess.DEVNULL) as process:
        try:
            for _ in range(4):
                assert process.stdout.readline() == "running\n"
            os.killpg(process.pid, signal.SIGINT)
            assert process.communicate(timeout=60)[0].endswith("interrupted 9\n")
        finally:
            process.kill()
