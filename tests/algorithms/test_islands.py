import pytest

import evograph as eg
from evograph.algorithms import Greedy
from evograph.algorithms.islands import Islands
from tests.search_cases import GENOMES, outcome, table, toolbox_of


@pytest.mark.parametrize("genome", GENOMES)
@pytest.mark.parametrize("algorithm", [eg.Memetic(), eg.Elitist(population=8, mutation=0.5)])
@pytest.mark.parametrize("stop", [eg.Stop(generations=25), eg.Stop(evaluations=700)])
def test_the_result_is_the_same_for_any_number_of_workers(genome, algorithm, stop):
    serial, parallel = (
        algorithm.run(toolbox_of(genome, algorithm.improves), islands=3, n_jobs=jobs, stop=stop)
        for jobs in (1, 2)
    )
    assert outcome(serial) == outcome(parallel)
    assert serial.stop_reason in stop.limits()


def test_one_island_without_migrants_is_the_plain_algorithm():
    toolbox, stop = toolbox_of("ordering"), eg.Stop(generations=12)
    parent = eg.Run(eg.Elitist(), toolbox)
    parent.rng.bit_generator.random_raw()  # as each generation does first
    alone = parent.subrun(eg.Elitist(), toolbox.problem, stop=stop).finish()
    ring = Islands(eg.Elitist(), count=1, interval=5, migrants=0).run(toolbox, stop=stop)
    for aspect in ("graph", "ending", "frontier", "population", "tallies"):
        assert outcome(ring)[aspect] == outcome(alone)[aspect]


@pytest.mark.parametrize(("migrants", "expected"), [(0, [1, 1, 1]), (1, [1, 2, 3])])
def test_the_best_travels_one_island_at_a_time(migrants, expected):
    idle = eg.Elitist(population=4, crossover=0, mutation=0)
    toolbox = toolbox_of("edge-states")
    toolbox.register("select", lambda population, k: population)
    run = eg.Run(Islands(idle, 3, 1, migrants), toolbox, stop=eg.Stop(generations=3))
    assert [sum(member == run.best for member in run.population) for _ in run] == expected


def test_limits_count_the_generations_of_one_island():
    result = eg.Elitist(1, mutation=1).run(
        toolbox_of("ordering"), islands=2, stop=eg.Stop(generations=50)
    )
    assert result.logbook.select("generation") == [10, 20, 40, 50]
    assert sum(tally.calls for tally in result.tallies if tally.slot == "mutate") == 2 * 50


def test_islands_stop_on_a_stall_or_a_target():
    stalled = eg.learn_dag(eg.example(), islands=2, stop=eg.Stop(stall=20))
    assert (stalled.stop_reason, stalled.generations) == ("stall", 30)
    reached = eg.learn_dag(eg.example(), islands=2, stop=eg.Stop(target=stalled.score))
    assert (reached.stop_reason, reached.graph) == ("target", stalled.graph)


def test_islands_end_when_their_algorithm_does():
    result = Greedy().run(toolbox_of("edge-states"), islands=2)
    assert result.stop_reason == "finished"
    assert result.dag == Greedy().run(toolbox_of("edge-states")).dag


def test_islands_of_a_schedule_end_with_its_last_stage():
    result = eg.learn_dag(table(5, 2), algorithm="annealing", islands=2)
    assert result.stop_reason == "finished"
    assert result.details["stages"][-1]["phase"] == "final"


def test_starting_graphs_are_dealt_out():
    start = [eg.random_dag(14, seed=seed) for seed in range(4)]
    stop = eg.Stop(generations=0)
    result = eg.Elitist(2).run(toolbox_of("edge-states"), islands=2, start=start, stop=stop)
    assert [member.to_graph() for member in result.population] == start[::2] + start[1::2]


@pytest.mark.parametrize(
    "options", [{"algorithm": "memetic"}, {"count": 0}, {"interval": 0}, {"migrants": -1}]
)
def test_bad_settings_are_refused(options):
    with pytest.raises(eg.EvographError):
        Islands(**{"algorithm": eg.Memetic()} | options)
