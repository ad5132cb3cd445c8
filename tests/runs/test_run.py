import math
import random
import signal
import threading
from dataclasses import dataclass

import numpy as np
import pytest
from deap import base, tools

import evograph as eg
from evograph.genomes.ordering_operators import mutate_flip, random_ordering
from evograph.runs import bookkeeping
from tests.search_cases import GENOMES, outcome, table, toolbox_of

SHORT = eg.Stop(generations=5)
BUSY = eg.Elitist(population=10, mutation=0.8)


@pytest.fixture
def toolbox():
    return toolbox_of("edge-states")


@pytest.mark.parametrize("genome", GENOMES)
@pytest.mark.parametrize("algorithm", [eg.Memetic(), BUSY])
def test_a_seed_gives_one_run_whatever_the_caches_hold(genome, algorithm):
    def search(toolbox, seed):
        return outcome(algorithm.run(toolbox, seed=seed, stop=eg.Stop(evaluations=400)))

    used = toolbox_of(genome, algorithm.improves)
    others = [search(used, seed) for seed in range(3)]
    cold = search(toolbox_of(genome, algorithm.improves), 7)
    assert search(used, 7) == cold
    assert any(other != cold for other in others)


def test_a_run_leaves_global_state_the_data_and_the_toolbox_alone():
    def mutate_globally(individual):
        individual.insert(np.random.randint(14), individual.pop(random.randrange(14)))  # noqa: NPY002
        return (individual,)

    def global_state():
        keys, place = np.random.get_state()[1:3]  # noqa: NPY002
        return random.getstate(), keys.tolist(), place, signal.getsignal(signal.SIGINT), np.geterr()

    frame = table().copy()
    toolbox = toolbox_of("ordering", data=frame)
    toolbox.register("mutate", mutate_globally)
    before, slots = global_state(), dict(vars(toolbox))
    first = BUSY.run(toolbox, stop=SHORT)
    eg.learn_dag(frame)
    assert global_state() == before
    assert vars(toolbox) == slots
    assert frame.equals(table())
    with eg.seeded(99):
        assert outcome(BUSY.run(toolbox, stop=SHORT)) == outcome(first)


@pytest.mark.parametrize("count", [0, 1, 7])
def test_stop_on_generations(toolbox, count):
    result = BUSY.run(toolbox, stop=eg.Stop(generations=count))
    assert (result.stop_reason, result.generations) == ("generations", count)


def test_stop_on_evaluations(toolbox):
    seen = []
    evaluate = toolbox.evaluate
    toolbox.register("evaluate", lambda member: seen.append(member) or evaluate(member))
    result = BUSY.run(toolbox, stop=eg.Stop(evaluations=123))
    assert (result.stop_reason, result.evaluations, len(seen)) == ("evaluations", 123, 123)


def test_a_search_that_makes_nothing_new_does_not_wait_for_its_evaluations(toolbox):
    idle = eg.Elitist(population=1, crossover=0, mutation=0)
    assert idle.run(toolbox, stop=eg.Stop(evaluations=5)).stop_reason == "stall"


def test_stop_on_a_stall(toolbox):
    result = BUSY.run(toolbox, stop=eg.Stop(stall=4))
    bests = result.logbook.select("best")
    stalls = [bests[start] == bests[start + 4] for start in range(len(bests) - 4)]
    assert result.stop_reason == "stall"
    assert stalls.index(True) == len(stalls) - 1


def test_stop_on_a_target(toolbox):
    bests = BUSY.run(toolbox, stop=eg.Stop(generations=20)).logbook.select("best")
    result = BUSY.run(toolbox, stop=eg.Stop(target=bests[10]))
    assert (result.stop_reason, result.generations) == ("target", bests.index(bests[10]))


def test_a_time_limit_is_used_up_though_the_search_stalls():
    result = eg.learn_dag(eg.example(), time_limit=0.2)
    assert result.stop_reason == "time"
    assert result.seconds >= 0.2


@pytest.mark.parametrize("limit", ["seconds", "cpu_seconds", "evaluations"])
def test_a_budget_of_nothing_still_gives_a_first_answer(limit):
    result = eg.learn_dag(eg.example(), stop=eg.Stop(**{limit: 0}))
    assert result.generations == 0
    assert result.graph.n_edges >= 9


def test_the_first_of_combined_limits_ends_the_run(toolbox):
    assert BUSY.run(toolbox, stop=SHORT | eg.Stop(evaluations=20)).stop_reason == "evaluations"
    assert BUSY.run(toolbox, stop=SHORT | eg.Stop(evaluations=999)).stop_reason == "generations"


def test_stepping_is_the_same_run_and_the_logbook_records_it(toolbox):
    run, expected = eg.Run(BUSY, toolbox, stop=SHORT), []
    for state in run:
        scores = [member.fitness.values[0] for member in state.population]
        expected.append(
            (state.generation, state.budget.evaluations, min(scores), np.median(scores))
        )
    assert not run.step()
    logbook = run.result().logbook
    assert isinstance(logbook, tools.Logbook)
    columns = logbook.select("generation", "evaluations", "best", "median")
    assert list(zip(*columns, strict=True)) == expected
    assert outcome(run.result()) == outcome(BUSY.run(toolbox, stop=SHORT))


def test_the_log_of_a_long_run_thins_out():
    @dataclass(frozen=True)
    class Idle(eg.Algorithm):
        def initialise(self, run):
            return [run.evaluate(*run.newcomers(1))]

        def advance(self, run):
            return run.population

    full = bookkeeping._FULL_LOG
    result = Idle().run(toolbox_of("ordering"), stop=eg.Stop(generations=3 * full + 1))
    assert full < len(result.logbook) < 1.2 * full
    assert result.logbook[-1]["generation"] == 3 * full + 1


@pytest.mark.parametrize("true", [True, np.True_])
def test_a_callback_ends_the_run_by_returning_true(toolbox, true):
    seen = []
    callbacks = [lambda run: run.generation == 2 and true, lambda run: seen.append(run) or run]
    result = BUSY.run(toolbox, callbacks=callbacks)
    assert (result.stop_reason, result.generations, len(seen)) == ("callback", 2, 3)


@pytest.mark.parametrize("genome", GENOMES)
def test_a_run_starts_from_graphs_patterns_and_individuals(genome):
    good = eg.Memetic().run(toolbox_of(genome, improve=True))
    starts = [good, good.graph, good.graph.to_networkx(), good.population[0]]
    for start in (starts, *starts):
        result = BUSY.run(toolbox_of(genome), start=start, stop=eg.Stop(generations=0))
        assert result.score == pytest.approx(good.score)


def test_a_starting_graph_outside_the_space_is_refused():
    problem = eg.dag_problem(table())
    one_edge = problem.space.encode(eg.Graph(directed=[("x1", "x2")]))
    toolbox = eg.toolbox_for(problem.confined(one_edge))
    with pytest.raises(eg.EvographError, match="starting graph has the forbidden edge x3 -> x4"):
        BUSY.run(toolbox, start=eg.Graph(directed=[("x3", "x4")]))
    with pytest.raises(eg.EvographError, match="'y' is not in the data"):
        BUSY.run(toolbox, start=eg.Graph(directed=[("x3", "y")]))


@pytest.mark.parametrize("bad", [math.nan, -math.inf])
@pytest.mark.parametrize(
    "algorithm", [eg.Memetic(), BUSY, eg.algorithms.RandomSearch(), eg.algorithms.Greedy()]
)
def test_a_score_that_is_no_number_never_wins(toolbox, algorithm, bad):
    def evaluate(individual):
        n_edges = individual.to_graph().n_edges
        return (bad if n_edges % 3 == 0 else -n_edges,)

    toolbox.register("evaluate", evaluate)
    result = algorithm.run(toolbox, stop=SHORT)
    assert result.score == -result.dag.n_edges
    assert result.dag.n_edges % 3


def test_a_search_that_meets_no_finite_score_says_so(toolbox):
    toolbox.register("evaluate", lambda individual: (math.nan,))
    with pytest.raises(eg.EvographError, match="no graph with a finite score"):
        BUSY.run(toolbox, stop=SHORT)


def test_a_bare_deap_toolbox_will_do():
    problem, toolbox = eg.dag_problem(table()), base.Toolbox()
    toolbox.register("individual", random_ordering, problem=problem)
    toolbox.register("evaluate", eg.evaluate, problem=problem)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mutate", mutate_flip)
    result = eg.Elitist(crossover=0, mutation=1).run(toolbox, stop=SHORT)
    assert result.score < result.logbook[0]["best"]
    with pytest.raises(eg.EvographError, match="needs a toolbox with a 'mate' slot"):
        BUSY.run(toolbox)


def test_a_run_can_finish_in_another_thread(toolbox):
    run = eg.Run(BUSY, toolbox, stop=eg.Stop(cpu_seconds=0.02))
    thread = threading.Thread(target=run.finish, daemon=True)
    thread.start()
    thread.join(30)
    assert run.stop_reason == "time"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sead": 1}, "Unknown option 'sead'. Did you mean 'seed'.*'n_jobs', 'checkpoint'"),
        ({"seed": -1}, "seed must be"),
        ({"stop": 100}, "eg.Stop"),
        ({"islands": 0}, "islands must be"),
        ({"checkpoint": True}, "path of a file"),
        ({"callbacks": [3]}, "callbacks must be"),
        ({"start": 3}, "start must be"),
    ],
)
def test_bad_options_are_refused(toolbox, options, message):
    with pytest.raises(eg.EvographError, match=message):
        BUSY.run(toolbox, **options)


def test_a_table_in_place_of_a_toolbox_is_refused():
    with pytest.raises(eg.EvographError, match="Expected a toolbox"):
        BUSY.run(table())
    with pytest.raises(eg.EvographError, match="has no problem"):
        BUSY.run(base.Toolbox())
