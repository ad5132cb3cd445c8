"""The sampler against exact answers."""

from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evograph as eg
from evograph.numerics.masks import masks_from_arcs, pack, unpack
from evograph.sampling.marks import Counts, count_marks
from evograph.scores.undirected.pseudo import PseudoLikelihood
from recipes.benchmarks.exact_posterior import exact_arcs, exact_edges
from tests.result_cases import linear, survey


def sampled_arcs(result):
    return np.mean([unpack(masks) for masks in result.posterior.masks], axis=0)


def all_dags(space):
    pairs = list(combinations(range(len(space)), 2))
    for states in product(range(3), repeat=len(pairs)):
        arcs = [
            pair[::state]
            for pair, state in zip(pairs, np.subtract(states, 1), strict=False)
            if state
        ]
        masks = masks_from_arcs(len(space), arcs)
        if nx.is_directed_acyclic_graph(nx.DiGraph(arcs)) and not space.violation(masks):
            yield masks


@pytest.mark.parametrize(
    "knowledge",
    [
        None,
        eg.Knowledge(tiers=[["a"], ["b", "c", "d"]], max_parents=2),
        eg.Knowledge(required=[("d", "a")], forbidden=[("b", "c")]),
    ],
)
def test_marks_match_an_enumeration_within_the_knowledge(knowledge):
    frame = linear(4, n=40, seed=3, names=list("abcd"))
    result = eg.learn_dag(frame, family="gaussian", knowledge=knowledge)
    space, dags = result.space, list(all_dags(result.space))
    weights = np.exp([(result.score - result.problem.score.evaluate(m)[0]) / 2 for m in dags])
    patterns = [space.kind.pattern(space.decode(masks), space) for masks in dags]
    assert len(result.posterior.edges) >= 5
    for a, b, p_edge, forward, backward, _ in result.posterior.edges.itertuples(index=False):
        marks = [
            (frozenset((a, b)) in g.adjacencies(), (a, b) in g.directed, (b, a) in g.directed)
            for g in patterns
        ]
        exact = np.average(marks, axis=0, weights=weights)
        assert [p_edge, p_edge * forward, p_edge * backward] == pytest.approx(exact, abs=0.03)
    assert not any(space.violation(masks) for masks in result.posterior.masks)
    if knowledge is None:
        enumerated = np.average([unpack(masks) for masks in dags], axis=0, weights=weights)
        assert exact_arcs(result.problem) == pytest.approx(enumerated, abs=1e-9)


@pytest.mark.parametrize(
    ("frame", "options"),
    [
        (linear(8, n=60, degree=3), {"family": "gaussian"}),
        (linear(7, n=2000, degree=4, seed=1), {"score": "bic"}),
        (survey(80), {"score": "bdeu"}),
        (eg.simulate_additive(eg.random_dag(6, 2, seed=0), 60, seed=0), {"family": "additive"}),
    ],
)
def test_arcs_match_dynamic_programming(frame, options):
    result = eg.learn_dag(frame, **options)
    assert result.posterior.converged
    assert sampled_arcs(result) == pytest.approx(exact_arcs(result.problem), abs=0.03)


def test_chains_leave_a_poor_start():
    frame, options = linear(7, degree=3, seed=2), {"family": "gaussian"}
    poor = eg.learn_dag(frame, algorithm="random", stop=eg.Stop(evaluations=1), **options)
    assert poor.score > eg.learn_dag(frame, **options).score + 50
    assert sampled_arcs(poor) == pytest.approx(exact_arcs(poor.problem), abs=0.04)


def test_graphs_of_several_words_stay_acyclic():
    result = eg.learn_dag(linear(66, n=300, degree=1), family="gaussian")
    assert len(set(result.posterior.dags[::20])) > 10  # decoding refuses a cycle
    assert result.edges["p_edge"].median() > 0.9


@pytest.mark.parametrize("frame", [linear(4, n=60, seed=1), survey(120)])
@pytest.mark.parametrize("is_pseudo", [False, True])
def test_undirected_edges_match_an_enumeration(frame, is_pseudo):
    problem = eg.undirected_problem(frame, score="bic")
    if is_pseudo:
        local = eg.dag_problem(frame, score="bic").score
        problem = eg.Problem(PseudoLikelihood(local), problem.space)
    result = eg.Memetic().run(eg.toolbox_for(problem))
    exact, index = exact_edges(result.problem), result.space.index
    assert len(result.posterior.edges) == 6
    for a, b, p_edge in result.posterior.edges.itertuples(index=False):
        assert p_edge == pytest.approx(exact[index[a], index[b]], abs=0.03)


@given(st.sampled_from([3, 5, 8, 70]), st.floats(0.5, 2), st.integers(0, 10_000))
def test_the_counted_arrows_are_the_patterns(size, density, seed):
    dag = eg.random_dag(size, density * min(size - 1, 5) / 2, seed=seed)
    space = eg.Space.unconstrained(dag.nodes)
    known = np.random.default_rng(seed).random((size, size)) < 0.15
    arrows = [(a, b) for a, b in dag.directed if known[space.index[b], space.index[a]]]
    counts = Counts(*np.zeros((2, size, size), np.int64))
    count_marks(space.encode(dag)[None], pack(known), counts)
    assert space.decode(pack(counts.arcs > 0)) == dag
    compelled = space.decode(pack(counts.compelled > 0)).directed
    assert set(compelled) == set(eg.to_pattern(dag, known=arrows).directed)


def test_chains_cross_the_deep_valleys_of_tables():
    frame = eg.simulate_discrete(eg.random_dag(8, 3, seed=2), 1000, seed=2)
    result = eg.learn_dag(frame, family="discrete")
    assert sampled_arcs(result) == pytest.approx(exact_arcs(result.problem), abs=0.05)
