import functools
import random
import time

import pytest
from deap import tools

import evograph as eg
from evograph.genomes.ordering_operators import mutate_flip, mutate_swap
from tests.search_cases import outcome, table, toolbox_of

MUTATING = eg.Elitist(population=10, crossover=0, mutation=1)
STOP = eg.Stop(generations=10)


def test_each_operator_has_its_calls_time_and_successes_counted():
    calls = {"up": 0, "down": 0}

    def up(individual):
        calls["up"] += 1
        individual.height += 1
        time.sleep(0.001)
        return (individual,)

    def down(individual):
        calls["down"] += 1
        individual.height -= 1
        return (individual,)

    class Climber(eg.Triangle):
        height = 0

    toolbox = eg.undirected_toolbox(eg.example(), genome=Climber, improve=False)
    toolbox.register("evaluate", lambda individual: individual.height)
    toolbox.register("mutate", eg.OneOf({up: 1, down: 3}))
    operators = MUTATING.run(toolbox, stop=STOP).operators.set_index("operator")
    assert operators.loc["up", ["calls", "offspring", "improved"]].tolist() == [
        *[calls["up"]] * 2,
        0,
    ]
    assert operators.loc["down", ["calls", "improved"]].tolist() == [calls["down"]] * 2
    assert operators.loc["up", "seconds"] >= 0.001 * calls["up"]
    assert 60 < calls["down"] == 100 - calls["up"] < 90


def test_a_child_is_measured_against_its_better_parent_after_all_its_operators():
    toolbox = toolbox_of("ordering")
    toolbox.register("evaluate", lambda individual: (next(scores),))
    toolbox.register("mate", lambda first, second: (first, second))
    toolbox.register("mutate", mutate_swap)
    scores, run = iter([5, 9, 4, 7]), eg.Run(MUTATING, toolbox)
    first, second = run.mate(*map(run.evaluate, run.newcomers(2)))
    run.evaluate(run.mutate(first))
    run.evaluate(second)
    assert [(tally.offspring, tally.improved) for tally in run.variation.tallies] == [
        (2, 1),
        (1, 1),
    ]


def test_one_function_with_different_options_is_counted_apart():
    toolbox = toolbox_of("ordering")
    swaps = [functools.partial(mutate_swap, swaps=count) for count in (1, 5)]
    toolbox.register("mutate", eg.OneOf(*swaps, lambda x: (x,), lambda x: (x,)))
    tallies = [t for t in MUTATING.run(toolbox, stop=STOP).tallies if t.slot == "mutate"]
    names = ["mutate_swap(swaps=1)", "mutate_swap(swaps=5)", "<lambda>", "<lambda> #4"]
    assert [tally.operator for tally in tallies] == names
    assert all(tally.calls for tally in tallies)


@pytest.mark.parametrize(
    ("genome", "mutation", "options", "fault"),
    [
        ("ordering", tools.mutUniformInt, {"low": 0, "up": 13}, "is not a permutation"),
        ("edge-states", tools.mutUniformInt, {"low": 0, "up": 2}, "has a cycle"),
        ("triangle", tools.mutUniformInt, {"low": 0, "up": 5}, "has a gene that is neither"),
    ],
)
def test_an_operator_that_breaks_a_genome_is_named(genome, mutation, options, fault):
    toolbox = toolbox_of(genome)
    toolbox.register("mutate", mutation, indpb=0.9, **options)
    with pytest.raises(eg.EvographError, match=f"mutate operator mutUniformInt .* {fault}"):
        MUTATING.run(toolbox)


@pytest.mark.parametrize("genome", ["edge-states", "triangle"])
def test_an_operator_that_breaks_the_knowledge_is_named_or_repaired(genome):
    def join_all(individual):
        for place in range(len(individual)):
            individual[place] = 1
        return (individual,)

    whole = toolbox_of(genome, data=table(8, 2)).problem
    edges = eg.random_dag(8).directed
    graph = eg.Graph(directed=edges) if whole.space.directed else eg.Graph(undirected=edges)
    toolbox = eg.toolbox_for(whole.confined(whole.space.encode(graph)), genome, improve=False)
    toolbox.register("mutate", join_all)
    with pytest.raises(eg.EvographError, match=r"join_all made .* forbidden edge .* eg\.repaired"):
        MUTATING.run(toolbox)
    toolbox.decorate("mutate", eg.repaired)
    population = MUTATING.run(toolbox, stop=STOP).population
    assert max(member.to_graph().n_edges for member in population) == len(edges)
    assert all(member.to_graph().adjacencies() <= graph.adjacencies() for member in population)


@pytest.mark.parametrize(
    ("slot", "operator", "message"),
    [
        ("mutate", lambda individual: None, "must return a tuple of individuals"),
        ("mutate", lambda individual: (list(individual),), "must return a tuple of individuals"),
        ("mutate", lambda individual: (), "returned no individuals"),
        ("mate", lambda first, second: (first,), "must return two individuals"),
        ("individual", lambda: [0, 1], "must return an individual"),
        ("evaluate", lambda individual: None, "must return one score"),
        ("evaluate", lambda individual: (1.0, 2.0), "must return one score"),
    ],
)
def test_an_operator_that_returns_the_wrong_thing_is_named(slot, operator, message):
    toolbox = toolbox_of("ordering")
    toolbox.register(slot, operator)
    with pytest.raises(eg.EvographError, match=f"{slot} operator <lambda> {message}"):
        eg.Elitist(mutation=1).run(toolbox)


def test_operators_are_handed_what_they_ask_for():
    given = []

    def inspect(individual, *, rng, problem, budget, toolbox):
        given.append((rng, problem, budget, toolbox))
        return (individual,)

    toolbox = toolbox_of("ordering")
    toolbox.register("mutate", eg.OneOf(inspect))
    toolbox.decorate("mutate", eg.repaired)
    run = eg.Run(MUTATING, toolbox, stop=STOP)
    run.finish()
    assert set(given) == {(run.rng, toolbox.problem, run.budget, run.toolbox)}


def test_a_decorated_built_in_operator_is_seeded_and_checked_like_any_other():
    def sometimes(operator):
        @functools.wraps(operator)
        def wrapper(individual, **options):
            return operator(individual, **options) if random.random() < 0.5 else (individual,)

        return wrapper

    toolbox = toolbox_of("ordering")
    toolbox.register("mutate", mutate_flip)
    toolbox.decorate("mutate", sometimes)
    assert outcome(MUTATING.run(toolbox, stop=STOP)) == outcome(MUTATING.run(toolbox, stop=STOP))
