import copy
from functools import cache

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.genomes import ordering_operators as operators

seeds = st.integers(0, 10**6)


@cache
def problem_of(size=12, constrained=False):
    knowledge = eg.Knowledge(required=[("x1", "x2")], forbidden=[("x3", "x4")], max_parents=2)
    frame = eg.simulate_linear(eg.random_dag(size, 3), 200)
    return eg.dag_problem(frame, score="bic", knowledge=knowledge if constrained else None)


def couple(problem, seed):
    rng = np.random.default_rng(seed)
    return [operators.random_ordering(problem=problem, degree=3, rng=rng) for _ in range(2)], rng


@given(seeds, st.sampled_from([12, 70]), st.booleans())
def test_every_operator_keeps_a_valid_dag_in_place(seed, size, constrained):
    problem = problem_of(size, constrained)
    pair, rng = couple(problem, seed)
    for name in operators.__all__:
        if name.startswith(("mate", "mutate", "improve")):
            parents = pair if name.startswith("mate") else pair[:1]
            options = {"problem": problem} if "best" in name or "improve" in name else {}
            offspring = getattr(operators, name)(*parents, rng=rng, **options)
            assert list(map(id, offspring)) == list(map(id, parents))
            assert [child.fault() for child in pair] == [None, None], name
    assert nx.is_directed_acyclic_graph(pair[0].to_graph().to_networkx())
    assert (
        eg.Ordering.from_graph(pair[0].to_graph(), problem.space).to_graph() == pair[0].to_graph()
    )


@pytest.mark.parametrize("mate", [operators.mate_order, operators.mate_positions])
def test_order_crossovers_keep_some_places_and_take_the_rest_in_the_partners_order(mate):
    novel = 0
    for seed in range(20):
        (first, second), rng = couple(problem_of(), seed)
        own, other = list(first), list(second)
        mate(first, second, rng=rng)
        moved = [node for node, before in zip(first, own, strict=True) if node != before]
        assert moved == [node for node in other if node in moved]
        novel += list(first) not in (own, other)
    assert novel > 10


@pytest.mark.parametrize(
    "mate", [operators.mate_skeleton_uniform, operators.mate_skeleton_neighbourhood]
)
def test_skeleton_crossovers_only_trade_edges(mate):
    pair, rng = couple(problem_of(), 1)
    a, b = (individual.to_graph().adjacencies() for individual in pair)
    c, d = (individual.to_graph().adjacencies() for individual in mate(*pair, rng=rng))
    assert (c | d, c & d) == (a | b, a & b)
    assert c not in (a, b)


@given(seeds)
def test_small_mutations_make_one_change(seed):
    (parent, _), rng = couple(problem_of(), seed)
    (flipped,) = operators.mutate_flip(copy.copy(parent), rng=rng)
    assert len(flipped.to_graph().adjacencies() ^ parent.to_graph().adjacencies()) == 1
    (swapped,) = operators.mutate_swap(copy.copy(parent), rng=rng)
    assert (swapped.order != parent.order).sum() in (0, 2)
    (moved,) = operators.mutate_insert(copy.copy(parent), rng=rng)
    assert any([u for u in moved if u != v] == [u for u in parent if u != v] for v in parent)


def test_the_score_aware_crossover_joins_the_good_halves():
    frame = eg.example()
    problem, best = eg.dag_problem(frame), eg.learn_dag(frame).dag
    early = set(frame.columns[:5])
    halves = [
        eg.Graph(best.nodes, [arc for arc in best.directed if (arc[1] in early) == side])
        for side in (True, False)
    ]
    pair = [eg.Ordering.from_graph(half, problem.space) for half in halves]
    offspring = operators.mate_best_parents(*pair, problem=problem)
    assert [child.to_graph() for child in offspring] == [best, best]


def test_a_clone_shares_no_genes():
    (parent, _), rng = couple(problem_of(), 0)
    clone, before = copy.deepcopy(parent), parent.to_graph()
    assert clone == parent
    operators.mutate_flip(clone, rng=rng)
    assert clone != parent
    assert parent.to_graph() == before
