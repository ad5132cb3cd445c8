"""Constrained spaces, and a judge of DAGs that shares no code with the genome."""

from dataclasses import replace
from itertools import combinations

import networkx as nx
import numpy as np
from hypothesis import strategies as st

import evograph as eg
from evograph.genomes.edge_states import EdgeStates
from evograph.numerics.masks import pack, unpack

seeds = st.integers(0, 2**32)
sizes = st.sampled_from([1, 2, 3, 5, 8, 12, 70])


def free_space(size):
    return eg.Space.unconstrained(range(size), directed=True)


def constrained_space(size, rng):
    """Forbid, require, limit and confine at random, around one DAG so that the space has one."""
    ranks = rng.permutation(size)
    witness = (ranks[:, None] > ranks) & (rng.random((size, size)) < rng.choice([0, 1, 3]) / size)
    allowed = (rng.random((size, size)) < rng.choice([0.4, 0.8, 1])) & ~np.eye(size, dtype=bool)
    space = replace(
        free_space(size),
        allowed=pack(allowed | witness),
        required=pack(witness | witness.T),
        max_parents=min(size - 1, int(witness.sum(axis=1).max() + rng.choice([0, 1, size]))),
    )
    return space.confined(pack(rng.random((size, size)) < rng.choice([0.3, 1])))


def wild_genes(space, rng):
    """Genes that pay no heed to cycles or the space."""
    count, density = len(space) * (len(space) - 1) // 2, rng.choice([0.1, 0.5, 1])
    return EdgeStates((rng.integers(1, 3, count) * (rng.random(count) < density)).tolist(), space)


def valid_genes(space, rng):
    individual = wild_genes(space, rng)
    individual.repair()
    return individual


def arcs(individual):
    pairs = zip(combinations(range(len(individual.space)), 2), individual, strict=True)
    return {pair if state == 1 else pair[::-1] for pair, state in pairs if state}


def is_valid(edges, space):
    graph = nx.DiGraph(list(edges))
    allowed = unpack(space.allowed)
    return (
        nx.is_directed_acyclic_graph(graph)
        and all(allowed[child, parent] for parent, child in edges)
        and all((a, b) in edges or (b, a) in edges for a, b in np.argwhere(unpack(space.required)))
        and all(degree <= space.max_parents for _, degree in graph.in_degree)
    )
