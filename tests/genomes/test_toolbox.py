"""Ready toolboxes, and stock DEAP on each of the three genomes."""

import copy
import math
import multiprocessing
import pickle

import numpy as np
import pytest
from deap import algorithms, base, creator, tools

import evograph as eg
from tests.search_cases import GENOMES, outcome, table, toolbox_of

KINDS = {"ordering": eg.Ordering, "edge-states": eg.EdgeStates, "triangle": eg.Triangle}
SHUFFLE = (tools.mutShuffleIndexes, {"indpb": 0.1})
CUTS = [(tools.cxOnePoint, {}), (tools.cxTwoPoint, {}), (tools.cxUniform, {"indpb": 0.5})]
STOCK = {
    "ordering": [
        (tools.cxOrdered, {}),
        (tools.cxPartialyMatched, {}),
        (tools.cxUniformPartialyMatched, {"indpb": 0.3}),
        (tools.mutInversion, {}),
        SHUFFLE,
    ],
    "edge-states": [*CUTS, (tools.mutUniformInt, {"low": 0, "up": 2, "indpb": 0.05}), SHUFFLE],
    "triangle": [*CUTS, (tools.mutFlipBit, {"indpb": 0.05}), (tools.mutInversion, {}), SHUFFLE],
}


@pytest.fixture(params=GENOMES)
def genome(request):
    return request.param


def simple(population, toolbox, **options):
    return algorithms.eaSimple(population, toolbox, 0.6, 0.6, 8, verbose=False, **options)


def mu_plus_lambda(population, toolbox, **options):
    return algorithms.eaMuPlusLambda(
        population, toolbox, 12, 12, 0.4, 0.6, 8, verbose=False, **options
    )


def evolve(toolbox, loop=simple, seed=0, **options):
    with eg.seeded(seed):
        return loop(toolbox.population(n=12), toolbox, **options)


def check_sound(population, toolbox):
    for member in population:
        assert member.fault() is None
        assert member.fitness.values == toolbox.evaluate(member)


@pytest.mark.parametrize("loop", [simple, mu_plus_lambda])
def test_stock_loops_selection_archive_and_statistics(genome, loop):
    toolbox = toolbox_of(genome)
    toolbox.register("select", tools.selTournament, tournsize=3)
    fame, statistics = tools.HallOfFame(3), tools.Statistics(lambda m: m.fitness.values[0])
    statistics.register("min", np.min)
    evaluate, scores = toolbox.evaluate, []
    toolbox.register("evaluate", lambda member: scores.append(evaluate(member)) or scores[-1])
    population, log = evolve(toolbox, loop, halloffame=fame, stats=statistics)
    check_sound([*population, *fame], toolbox)
    assert fame[0].fitness.values == min(scores)
    assert log[-1]["min"] == min(member.fitness.values[0] for member in population) < log[0]["min"]
    assert fame[0] != fame[1] != fame[2]
    assert evolve(toolbox, loop)[0] == population != evolve(toolbox, loop, seed=1)[0]


@pytest.mark.parametrize(
    ("genome", "operator", "options"),
    [(genome, *case) for genome, cases in STOCK.items() for case in cases],
)
def test_stock_operators_in_deaps_loop_and_ours(genome, operator, options):
    toolbox, slot = toolbox_of(genome), "mate" if operator.__name__[:2] == "cx" else "mutate"
    toolbox.register(slot, operator, **options)
    if genome == "edge-states":
        toolbox.decorate(slot, eg.repaired)
    check_sound(evolve(toolbox)[0], toolbox)
    first, again = (
        eg.Elitist(8, mutation=0.5).run(toolbox, stop=eg.Stop(generations=4)) for _ in "ab"
    )
    check_sound(first.population, toolbox)
    assert outcome(first) == outcome(again)
    assert first.operators.set_index("operator").loc[operator.__name__, "calls"] > 0


@pytest.fixture
def created(genome):
    creator.create("TwoCosts", base.Fitness, weights=(-1.0, -1.0))
    creator.create("Created", KINDS[genome], fitness=creator.TwoCosts, history=list)
    yield creator.Created
    del creator.TwoCosts, creator.Created


def test_nsga2_and_a_pareto_front_on_a_class_from_creator(genome, created):
    def objectives(individual):
        evaluation = eg.evaluate(individual, problem=toolbox.problem)
        return evaluation.fit, evaluation.complexity

    toolbox = eg.toolbox_for(toolbox_of(genome).problem, created, improve=False)
    toolbox.register("evaluate", objectives)
    toolbox.register("select", tools.selNSGA2)
    front = tools.ParetoFront()
    population, _ = evolve(toolbox, mu_plus_lambda, halloffame=front)
    check_sound([*population, *front], toolbox)
    assert {type(member) for member in [*population, *front]} == {created}
    assert len(front) > 2
    assert not any(other.fitness.dominates(m.fitness) for m in front for other in population)
    assert toolbox.clone(front[0]).history is not front[0].history


def test_our_algorithms_take_a_class_from_creator(genome, created):
    problem, stop = toolbox_of(genome).problem, eg.Stop(generations=5)
    result = eg.Memetic().run(eg.toolbox_for(problem, created), stop=stop)
    assert {type(member) for member in result.population} == {created}
    assert outcome(result) == outcome(eg.Memetic().run(eg.toolbox_for(problem, genome), stop=stop))


def test_migration_in_a_ring(genome):
    toolbox = toolbox_of(genome)
    demes = [evolve(toolbox, seed=seed)[0] for seed in range(3)]
    bests = [tools.selBest(deme, 1)[0] for deme in demes]
    tools.migRing(demes, 1, tools.selBest, replacement=tools.selWorst)
    assert all(best in deme for best, deme in zip(bests, demes[1:] + demes[:1], strict=True))


@pytest.fixture(scope="module")
def pool():
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        yield pool


def test_map_on_spawned_processes(genome, pool):
    toolbox = toolbox_of(genome)
    serial = evolve(toolbox)[0]
    toolbox.register("map", pool.map)
    mapped = evolve(toolbox)[0]
    assert mapped == serial
    check_sound(mapped, toolbox)


def test_copies_are_equal_and_independent(genome):
    toolbox = toolbox_of(genome)
    original = evolve(toolbox)[0][0]
    graph, fitness = original.to_graph(), original.fitness.values
    for twin in (
        copy.copy(original),
        copy.deepcopy(original),
        pickle.loads(pickle.dumps(original)),
    ):
        assert (twin, twin.to_graph(), twin.fitness.values) == (original, graph, fitness)
        for _ in range(20):
            toolbox.mutate(twin)
        del twin.fitness.values
    assert (original.to_graph(), original.fitness.values) == (graph, fitness)


def test_the_population_follows_a_replaced_individual_slot():
    toolbox = toolbox_of("edge-states")
    toolbox.register("individual", eg.EdgeStates.sparsest, toolbox.problem.space)
    assert [member.to_graph().n_edges for member in toolbox.population(n=2)] == [0, 0]


def test_nan_is_infinite_in_deaps_loops_too(monkeypatch):
    toolbox = toolbox_of("ordering")
    monkeypatch.setattr(toolbox.problem.score, "measure", lambda masks: (math.nan, 1, 1))
    assert toolbox.evaluate(toolbox.individual()) == (math.inf,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"genome": "triangle"}, "Choose from 'ordering', 'edge-states'"),
        ({"genome": eg.Triangle}, "Choose from 'ordering', 'edge-states'"),
        ({"genome": list}, "Unknown genome"),
        ({"scor": "bic"}, "Did you mean 'score'"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(eg.EvographError, match=message):
        eg.dag_toolbox(table(), **options)
