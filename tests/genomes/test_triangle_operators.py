import copy
import pickle
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from deap import tools
from hypothesis import given, settings

import evograph as eg
from evograph.genomes import triangle_operators as operators
from evograph.models.simulation.undirected import simulate_undirected
from tests.undirected_cases import assert_in_space, constrained_problems, tangled_table

CROSSOVERS = [name for name in operators.__all__ if name.startswith("mate_")]
MUTATIONS = [name for name in operators.__all__ if name.startswith("mutate_")]
NEED_THE_PROBLEM = ("mate_better_parts", "mutate_near_misses")


def operator(name, problem):
    function = getattr(operators, name)
    return partial(function, problem=problem) if name in NEED_THE_PROBLEM else function


def blank(size):
    return eg.Space.unconstrained(range(size), directed=False)


def opposites(size):
    length = size * (size - 1) // 2
    return eg.Triangle([0] * length, blank(size)), eg.Triangle([1] * length, blank(size))


@pytest.mark.parametrize("size", [1, 2, 5, 70])
def test_the_genes_are_the_upper_triangle_row_by_row(size):
    pairs = list(zip(*np.triu_indices(size, 1), strict=True))
    genes = np.random.default_rng(size).integers(2, size=len(pairs)).tolist()
    individual = eg.Triangle(genes, blank(size))
    edges = [pair for pair, gene in zip(pairs, genes, strict=True) if gene]
    graph = eg.Graph(range(size), undirected=edges, kind="undirected")
    assert individual.to_graph() == graph
    assert eg.Triangle.from_graph(graph, blank(size)) == individual
    assert pickle.loads(pickle.dumps(individual)).to_graph() == graph


def test_faults_are_named():
    assert "neither 0 nor 1" in eg.Triangle([0, 2, 0], blank(3)).fault()
    square = eg.Triangle([1, 0, 1, 1, 0, 1], replace(blank(4), decomposable=True))
    assert square.fault() == "is not decomposable"
    square.repair()
    assert (square.fault(), sum(square)) == (None, 3)
    with pytest.raises(eg.EvographError, match="one gene for each pair"):
        eg.Triangle([0, 1], blank(3)).masks()


def test_one_point_crossover_cuts_after_any_gene():
    rng = np.random.default_rng(0)
    children = [operators.mate_one_point(*opposites(4), rng=rng) for _ in range(100)]
    assert {tuple(a) for a, _ in children} == {(0,) * r + (1,) * (6 - r) for r in range(1, 7)}
    assert all((a.genes + b.genes == 1).all() for a, b in children)


def test_union_intersection_crossover():
    parents = eg.Triangle([1, 1, 0, 0, 1, 0], blank(4)), eg.Triangle([1, 0, 1, 0, 0, 0], blank(4))
    both, either = operators.mate_union_intersection(*parents)
    assert (list(both), list(either)) == ([1, 0, 0, 0, 0, 0], [1, 1, 1, 0, 1, 0])


def test_uniform_crossover_trades_half():
    first, second = operators.mate_uniform(*opposites(40), rng=np.random.default_rng(0))
    assert np.mean(first) == pytest.approx(0.5, abs=0.06)
    assert (first.genes + second.genes == 1).all()


def test_neighbourhood_crossover_trades_whole_vertices():
    child = operators.mate_neighbourhood(*opposites(12), rng=np.random.default_rng(0))[0]
    graph = child.to_graph().to_networkx()
    traded = {node for node, degree in graph.degree if degree == 11}
    assert 0 < len(traded) < 10
    assert all({a, b} & traded for a, b in graph.edges)


def test_the_better_side_of_each_difference_is_taken():
    truth = eg.Graph(undirected=["ab", "cd"])
    problem = eg.undirected_problem(simulate_undirected(truth, 1000))
    parents = [
        eg.Triangle.from_graph(eg.Graph(undirected=[e]), problem.space) for e in ("ab", "cd")
    ]
    better, worse = operators.mate_better_parts(*parents, problem=problem)
    assert (better.to_graph(), sum(worse)) == (truth, 0)


def test_mutations_flip_one_edge_or_each_by_chance():
    rng = np.random.default_rng(0)
    children = [operators.mutate_one_edge(opposites(4)[1], rng=rng)[0] for _ in range(60)]
    assert {sum(child) for child in children} == {5}
    assert len(set(map(tuple, children))) == 6
    (child,) = operators.mutate_each_edge(opposites(40)[0], probability=0.2, rng=rng)
    assert np.mean(child) == pytest.approx(0.2, abs=0.05)


@pytest.mark.parametrize("name", [name for name in MUTATIONS if name != "mutate_each_edge"])
def test_a_mutation_changes_the_graph_and_follows_the_seed(name):
    problem = eg.undirected_problem(tangled_table("gaussian", 7))
    parent = operators.random_triangle(problem=problem, rng=np.random.default_rng(0))
    children = []
    for _ in range(2):
        with eg.seeded(3):
            children += operator(name, problem)(copy.copy(parent))
    assert children[0] == children[1] != parent


def test_the_papers_start_is_half_full():
    toolbox = eg.undirected_toolbox(tangled_table("gaussian", 10), improve=False)
    with eg.seeded(0):
        assert np.mean(toolbox.population(n=40)) == pytest.approx(0.5, abs=0.04)


@settings(max_examples=30)
@given(constrained_problems())
def test_every_operator_keeps_to_the_space(problem):
    rng = np.random.default_rng(0)
    starts = operators.random_triangle, operators.promising_triangle
    pair = [start(problem=problem, rng=rng) for start in starts]
    made = list(pair)
    for _ in range(3):
        for name in CROSSOVERS:
            made += operator(name, problem)(*map(copy.copy, pair), rng=rng)
        for name in MUTATIONS:
            made += operator(name, problem)(copy.copy(pair[0]), rng=rng)
        pair = made[-1], operators.random_triangle(problem=problem, rng=rng)
    (improved,) = operators.improve_by_flips(copy.copy(made[0]), problem=problem)
    (kicked,) = operators.mutate_vertex(copy.copy(improved), rng=rng)
    made += improved, *operators.improve_by_flips(kicked, problem=problem, kicks=2, rng=rng)
    with eg.seeded(0):
        made += eg.repaired(tools.mutFlipBit)(copy.copy(improved), indpb=0.5)
    for individual in made:
        assert_in_space(individual.to_graph(), problem.space)
