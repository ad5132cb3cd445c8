"""Users' own code in a run: counted, seeded, copied, and refused plainly where it cannot work."""

import random
import threading
from collections import Counter
from dataclasses import dataclass

import joblib
import numpy as np
import pytest
from deap import algorithms, tools
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.genomes.ordering_operators import mutate_flip, mutate_swap
from evograph.runs import checkpoint
from tests.search_cases import outcome, table, toolbox_of

STOP = eg.Stop(generations=6)


@dataclass(frozen=True)
class InDeapsIdiom(eg.Algorithm):
    def initialise(self, run):
        return self.evaluated(run, run.toolbox.population(n=10))

    def advance(self, run):
        children = algorithms.varOr(run.population, run.toolbox, 10, 0.5, 0.5)
        return tools.selBest(run.population + self.evaluated(run, children), 10)

    def evaluated(self, run, children):
        for child, values in zip(
            children, run.toolbox.map(run.toolbox.evaluate, children), strict=True
        ):
            child.fitness.values = values
        return children


def test_deaps_idiom_is_counted_seen_and_seeded():
    state = random.getstate()
    first, again = (InDeapsIdiom().run(toolbox_of("edge-states"), stop=STOP) for _ in range(2))
    assert first.evaluations == 70
    assert first.score == pytest.approx(min(each.fitness.values[0] for each in first.population))
    assert first.operators["offspring"].sum() == 60
    assert outcome(first) == outcome(again)
    assert random.getstate() == state


def test_a_graph_that_an_operator_only_tries_counts_and_can_win_unless_it_is_forbidden():
    optimum = eg.learn_dag(table())

    def peek(individual, *, toolbox):
        toolbox.evaluate(type(individual).from_graph(optimum.dag, individual.space))
        return (individual,)

    def search(**options):
        toolbox = eg.dag_toolbox(table(), improve=False, **options)
        toolbox.register("mutate", peek)
        return eg.Elitist(2, crossover=0, mutation=1).run(toolbox, stop=eg.Stop(generations=1))

    assert (search().score, search().evaluations) == (pytest.approx(optimum.score), 6)
    assert search(knowledge=eg.Knowledge(max_parents=1)).score > optimum.score + 1


class Tiring:
    """Mutates less with each call."""

    def __init__(self):
        self.calls = 0

    def __call__(self, individual, *, rng):
        self.calls += 1
        return mutate_flip(individual, rng=rng) if self.calls < 30 else (individual,)


@pytest.mark.parametrize(
    "operator", [Tiring(), eg.AdaptiveOneOf(mutate_flip, mutate_swap, rate=0.5)]
)
def test_an_operators_state_is_fresh_in_each_run_and_is_checkpointed(
    operator, tmp_path, monkeypatch
):
    monkeypatch.setattr(checkpoint, "_LEAST_PAUSE", 0)
    toolbox = toolbox_of("ordering")
    toolbox.register("mutate", operator)

    def search(generations, **options):
        stop = eg.Stop(generations=generations)
        return outcome(eg.Elitist(8, mutation=1).run(toolbox, stop=stop, **options))

    whole = search(9)
    search(3, checkpoint=tmp_path / "file")
    assert search(9, checkpoint=tmp_path / "file") == whole == search(9)


def test_an_operator_that_cannot_be_copied_is_refused():
    toolbox, operator = toolbox_of("ordering"), Tiring()
    operator.lock = threading.Lock()
    toolbox.register("mutate", operator)
    with pytest.raises(eg.EvographError, match="fresh copy"):
        eg.Elitist().run(toolbox)


def test_an_adaptive_choice_turns_from_a_useless_operator_but_keeps_its_floor():
    def idle(individual):
        return (individual,)

    toolbox = toolbox_of("ordering")
    toolbox.register("mutate", eg.repaired(eg.AdaptiveOneOf(mutate_flip, idle, rate=0.2)))
    result = eg.Elitist(crossover=0, mutation=1).run(toolbox, stop=eg.Stop(generations=25))
    calls = result.operators.set_index("operator")["calls"]
    assert 0.07 < calls["idle"] / 750 < 0.25


@pytest.mark.parametrize("stock", [tools.selRoulette, tools.selStochasticUniversalSampling])
def test_deaps_wheels_are_refused(stock):
    with pytest.raises(eg.EvographError, match="select_roulette"):
        eg.run_study({"a": eg.Variant(select=stock)}, table(), budget=eg.Stop(evaluations=9))


def test_the_roulette_favours_low_scores_in_proportion():
    population = toolbox_of("ordering").population(n=4)
    for member, score in zip(population, (-7, -5, -4, np.inf), strict=True):
        member.fitness.values = (score,)
    chosen = eg.select_roulette(population, 40, universal=True, rng=np.random.default_rng(0))
    assert Counter(each.fitness.values[0] for each in chosen) == {-7: 30, -5: 10}
    assert len(eg.select_roulette(population[3:], 2)) == 2


@pytest.mark.parametrize("genome", ["ordering", "edge-states", "triangle"])
def test_stock_operators_work_on_two_columns(genome):
    toolbox = toolbox_of(genome, data=eg.example()[["rainfall", "soil moisture"]])
    crossovers = [tools.cxOrdered, tools.cxPartialyMatched]
    crossovers = crossovers if genome == "ordering" else [tools.cxOnePoint, tools.cxTwoPoint]
    toolbox.register("mate", eg.repaired(eg.OneOf(*crossovers)))
    toolbox.register("mutate", tools.mutShuffleIndexes, indpb=1)
    assert eg.Elitist(mutation=1).run(toolbox, stop=STOP).graph.n_edges == 1


@pytest.mark.parametrize(
    ("decode", "message"),
    [
        (lambda: np.zeros((8, 8), bool), "not bool of shape"),
        (lambda: [[0]] * 8, "not list"),
        (lambda: eg.masks_from_adjacency(np.roll(np.eye(8), 1, axis=1)), "cycle"),
    ],
)
def test_masks_that_are_no_graph_are_refused(decode, message):
    class Own(eg.Genome):
        def masks(self):
            return decode()

        @classmethod
        def from_masks(cls, masks, space):
            return cls([0], space)

    with pytest.raises(eg.EvographError, match=f"Own.masks.*{message}"):
        eg.algorithms.RandomSearch().run(eg.dag_toolbox(eg.example(), genome=Own))


def test_masks_from_a_labelled_matrix():
    dag = eg.random_dag(70)
    space = eg.dag_problem(eg.simulate_linear(dag, 80), score="bic").space
    masks = eg.masks_from_adjacency(dag.adjacency_matrix(), space)
    assert space.decode(masks) == dag
    assert np.array_equal(eg.masks_from_adjacency(eg.adjacency_from_masks(masks)), masks)


def test_the_multiprocessing_backend_is_refused():
    with joblib.parallel_config("multiprocessing"), pytest.raises(eg.EvographError, match="loky"):
        eg.learn_dag(table(), islands=2, n_jobs=2)


@given(st.integers(0, 1000))
def test_local_scores_add_up_to_the_score(seed):
    problem = eg.dag_problem(table(), score="bic", penalty=2)
    dag, index = eg.random_dag(14, 3, seed=seed), problem.space.index
    by_name = sum(problem.local_score(*family) for family in dag.parents().items())
    by_number = sum(
        problem.local_score(index[n], map(index.get, p)) for n, p in dag.parents().items()
    )
    assert (
        by_name == by_number == pytest.approx(problem.score.evaluate(problem.space.encode(dag))[0])
    )


def test_names_that_are_numbers_are_never_mistaken_for_places():
    problem, named = eg.dag_problem(table().to_numpy()), eg.dag_problem(table())
    with pytest.raises(eg.EvographError, match="by="):
        problem.local_score(0, [1])
    first, second = table().columns[:2]
    assert problem.local_score(0, [1], by="name") == named.local_score(first, [second])


@pytest.mark.parametrize("algorithm", ["memetic", "elitist", "greedy", "exact"])
def test_the_count_of_local_scores_covers_those_that_a_score_is_asked_for(algorithm):
    inner, asked = eg.dag_problem(eg.example()), []

    class Logged:
        def local_score(self, node, parents):
            asked.append((node, parents))
            return inner.local_score(node, parents)

    result = eg.learn_dag(
        eg.example(), score=Logged(), algorithm=algorithm, stop=eg.Stop(generations=3)
    )
    # The local search asks for some sets more than once, where your own score is spared that.
    assert (
        len(asked)
        <= result.local_scores
        <= len(asked) * (1.05 if algorithm in ("elitist", "greedy") else 15)
    )


@pytest.mark.parametrize(
    ("limit", "options"),
    [(300_000, {}), (300_000, {"islands": 2}), (300, {"algorithm": "frontier"})],
)
def test_a_limit_on_local_scores_binds_and_repeats(limit, options):
    first, again = (
        eg.learn_dag(table(30), stop=eg.Stop(local_scores=limit), **options) for _ in range(2)
    )
    assert limit * 0.9 <= first.local_scores <= limit * 1.02 + 30 * 8
    assert (outcome(first), first.local_scores) == (outcome(again), again.local_scores)
