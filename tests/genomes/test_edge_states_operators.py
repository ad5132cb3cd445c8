import copy
from itertools import permutations

import numpy as np
import pytest
from deap import algorithms, tools
from hypothesis import given

import evograph as eg
from evograph.genomes import edge_states_operators as operators
from evograph.genomes.edge_states import EdgeStates
from tests.edge_states_cases import (
    arcs,
    constrained_space,
    free_space,
    is_valid,
    seeds,
    sizes,
    valid_genes,
)

MATES = [operators.mate_uniform, operators.mate_one_point, operators.mate_parent_sets]


def added(edges, space):
    free = [(a, b) for a, b in permutations(range(len(space)), 2) if not {(a, b), (b, a)} & edges]
    return [edges | {edge} for edge in free]


def deleted(edges, space):
    return [edges - {edge} for edge in edges]


def reversed_(edges, space):
    return [edges - {(a, b)} | {(b, a)} for a, b in edges]


def reversed_within_the_pattern(edges, space):
    pattern = eg.to_pattern(eg.Graph(directed=edges))
    valid = [other for other in reversed_(edges, space) if is_valid(other, space)]
    return [other for other in valid if eg.to_pattern(eg.Graph(directed=other)) == pattern]


NEIGHBOURS = {
    operators.mutate_add: added,
    operators.mutate_delete: deleted,
    operators.mutate_reverse: reversed_,
    operators.mutate_reverse_covered: reversed_within_the_pattern,
}


@pytest.mark.parametrize("mutate", NEIGHBOURS)
@given(seed=seeds)
def test_a_mutation_reaches_all_valid_neighbours_and_nothing_else(mutate, seed):
    rng = np.random.default_rng(seed)
    space = constrained_space(5, rng) if seed % 3 else free_space(5)
    individual = valid_genes(space, rng)
    edges = arcs(individual)
    expected = {frozenset(dag) for dag in NEIGHBOURS[mutate](edges, space) if is_valid(dag, space)}
    reached = {frozenset(arcs(mutate(copy.copy(individual), rng=rng)[0])) for _ in range(300)}
    assert reached == (expected or {frozenset(edges)})


@given(sizes, seeds)
def test_every_operator_keeps_to_the_space(size, seed):
    rng = np.random.default_rng(seed)
    space = constrained_space(size, rng)
    pair = [operators.random_edge_states(problem=eg.Problem(None, space), degree=3, rng=rng)]
    pair.append(valid_genes(space, rng))
    assert is_valid(arcs(pair[0]), space)
    for name in operators.__all__:
        if name.startswith("mate_"):
            getattr(operators, name)(*pair, rng=rng)
        elif name.startswith("mutate_"):
            getattr(operators, name)(pair[0], rng=rng)
        assert all(is_valid(arcs(child), space) for child in pair), name


def opposite_extremes(size):
    space = free_space(size)
    return EdgeStates.empty(space), EdgeStates([1] * (size * (size - 1) // 2), space)


@pytest.mark.parametrize("mate", MATES)
@given(seed=seeds)
def test_crossovers_share_out_the_genes(mate, seed):
    first, second = mate(*opposite_extremes(20), rng=np.random.default_rng(seed))
    assert (first.states + second.states == 1).all()
    assert first.states.any()
    assert second.states.any()
    if mate is operators.mate_one_point:
        assert list(first) == sorted(first)
    if mate is operators.mate_parent_sets:
        assert all(len(got) in (0, node) for node, got in first.to_graph().parents().items())


def test_deaps_own_loop_and_operators_are_safe_once_repaired():
    toolbox = eg.dag_toolbox(eg.example(), improve=False)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutUniformInt, low=0, up=2, indpb=0.1)
    with pytest.raises(eg.EvographError, match=r"has a cycle.*eg\.repaired"):
        eg.Elitist(mutation=1).run(toolbox)
    toolbox.decorate("mate", eg.repaired)
    toolbox.decorate("mutate", eg.repaired)
    with eg.seeded(0):
        first = toolbox.population(n=30)
        last, _ = algorithms.eaSimple(list(first), toolbox, 0.7, 0.5, 30, verbose=False)
    assert all(is_valid(arcs(individual), individual.space) for individual in last)
    assert min(map(toolbox.evaluate, last)) < min(map(toolbox.evaluate, first))


def test_too_many_variables_are_refused_at_once():
    problem = eg.Problem(None, free_space(operators.MOST_VARIABLES + 1))
    with pytest.raises(eg.EvographError, match="at most 2,000 variables"):
        eg.toolbox_for(problem, "edge-states")


@given(seeds)
def test_a_walk_stays_within_the_pattern(seed):
    rng = np.random.default_rng(seed)
    space = free_space(6)
    individual = EdgeStates([1] * 15, space)  # complete, so nothing can be added
    (walked,) = operators.mutate_add(copy.copy(individual), walk=5, rng=rng)
    assert walked != individual
    assert eg.to_pattern(walked.to_graph()) == eg.to_pattern(individual.to_graph())


def outcomes(mutate, size, edges):
    start = EdgeStates.from_graph(eg.Graph(directed=edges), free_space(size))
    rng = np.random.default_rng(0)
    return {tuple(sorted(arcs(mutate(copy.copy(start), rng=rng)[0]))) for _ in range(300)}


def test_the_compound_mutations_on_three_nodes():
    triangle, chain = [(0, 1), (1, 2), (0, 2)], [(0, 1), (1, 2)]
    assert outcomes(operators.mutate_reverse_paths, 3, triangle) == {
        ((0, 2), (1, 0), (1, 2)),
        ((0, 1), (0, 2), (2, 1)),
        ((1, 0), (1, 2), (2, 0)),
    }
    assert outcomes(operators.mutate_reverse_and_share, 3, chain) == {
        ((0, 1), (2, 1)),
        ((0, 1), (0, 2), (2, 1)),
    }
    slid = outcomes(operators.mutate_slide, 3, chain)
    assert slid == {((0, 2), (1, 2)), ((0, 1), (0, 2))}
