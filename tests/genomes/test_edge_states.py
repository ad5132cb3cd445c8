import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings

import evograph as eg
from evograph.genomes.edge_states import EdgeStates
from tests.edge_states_cases import (
    arcs,
    constrained_space,
    free_space,
    is_valid,
    seeds,
    sizes,
    valid_genes,
    wild_genes,
)


@given(sizes, seeds)
def test_genes_graphs_and_orderings_describe_the_same_dag(size, seed):
    individual = valid_genes(free_space(size), np.random.default_rng(seed))
    graph = individual.to_graph()
    assert set(graph.directed) == arcs(individual)
    assert EdgeStates.from_graph(graph, individual.space) == individual
    assert individual.to_ordering().to_graph() == graph
    assert EdgeStates.from_ordering(individual.to_ordering()) == individual


@settings(max_examples=150)
@given(sizes, seeds)
def test_repair_gives_a_dag_of_the_space_and_leaves_one_alone(size, seed):
    rng = np.random.default_rng(seed)
    space = constrained_space(size, rng)
    individual = wild_genes(space, rng)
    assert (individual.fault() is None) == is_valid(arcs(individual), space)
    twin = copy.copy(individual)
    individual.repair()
    assert is_valid(arcs(individual), space)
    twin.repair()
    twin.repair()
    assert twin == individual


@given(sizes, seeds)
def test_repair_breaks_cycles_by_turning_only_edges_that_must_turn(size, seed):
    individual = wild_genes(free_space(min(size, 12)), np.random.default_rng(seed))
    before = arcs(individual)
    individual.repair()
    after = arcs(individual)
    assert set(map(frozenset, after)) == set(map(frozenset, before))
    for turned in before - after:
        assert not is_valid(after - {turned[::-1]} | {turned}, individual.space)


def test_faults_are_named():
    space = free_space(3)
    assert "one gene for each pair" in EdgeStates([0, 1], space).fault()
    for gene in (-1, 3):
        individual = EdgeStates([gene, 1, 0], space)
        assert "other than 0, 1 or 2" in individual.fault()
        individual.repair()
        assert list(individual) == [0, 1, 0]
    with pytest.raises(ValueError, match="one gene for each pair"):
        EdgeStates([0, 1], space).masks()


def test_an_individual_survives_pickling():
    toolbox = eg.dag_toolbox(eg.example(), improve=False)
    individual = toolbox.individual()
    individual.fitness.values = toolbox.evaluate(individual)
    twin = pickle.loads(pickle.dumps(individual))
    assert twin.to_graph() == individual.to_graph()
    assert twin.fitness.values == individual.fitness.values
