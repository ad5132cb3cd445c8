"""Initialisers, crossovers and mutations for `EdgeStates`.

All follow DEAP's contract: change the individuals in place and return them in a tuple. Offspring
are always DAGs of their space. A mutation that is possible nowhere changes nothing.
"""

import numpy as np
from deap import base

from evograph.foundation.errors import EvographError
from evograph.foundation.randomness import Rng, generator_from, stream_from
from evograph.genomes import edge_states_kernels as kernels
from evograph.genomes.choice import OneOf
from evograph.genomes.edge_states import EdgeStates
from evograph.genomes.ordering_operators import improve_by_reinsertion, random_ordering
from evograph.genomes.problem import Problem

__all__ = [
    "MOST_VARIABLES",
    "equip",
    "mate_one_point",
    "mate_parent_sets",
    "mate_uniform",
    "mutate_add",
    "mutate_delete",
    "mutate_reverse",
    "mutate_reverse_covered",
    "random_edge_states",
]

MOST_VARIABLES = 2000
"""Beyond this, a population of individuals with a gene for each pair outgrows memory."""


def random_edge_states(
    *, problem: Problem, kind: type[EdgeStates] = EdgeStates, degree: float = 1.0, rng: Rng = None
) -> EdgeStates:
    """Draw a DAG with about ``degree`` edges at each node."""
    return kind.from_ordering(random_ordering(problem=problem, degree=degree, rng=rng))


def _repaired(first: EdgeStates, second: EdgeStates) -> tuple[EdgeStates, ...]:
    first.repair()
    second.repair()
    return first, second


def mate_uniform(
    first: EdgeStates, second: EdgeStates, *, share: float = 0.5, rng: Rng = None
) -> tuple[EdgeStates, ...]:
    """Trade each gene with probability ``share``."""
    kernels.trade_genes(first.states, second.states, 0, float(share), stream_from(rng))
    return _repaired(first, second)


def mate_one_point(
    first: EdgeStates, second: EdgeStates, *, rng: Rng = None
) -> tuple[EdgeStates, ...]:
    """Trade all the genes after a random cut."""
    cut = 1 + int(generator_from(rng).random() * (len(first) - 1))
    kernels.trade_genes(first.states, second.states, cut, 1.0, np.zeros(1, np.uint64))
    return _repaired(first, second)


def mate_parent_sets(
    first: EdgeStates, second: EdgeStates, *, share: float = 0.5, rng: Rng = None
) -> tuple[EdgeStates, ...]:
    """Trade each node's whole parent set, and so its local score, with probability ``share``."""
    size = len(first.space)
    kernels.trade_parent_sets(first.states, second.states, size, float(share), stream_from(rng))
    return _repaired(first, second)


def _edited(individual: EdgeStates, move: int, rng: Rng) -> tuple[EdgeStates]:
    space = individual.space
    rules = space.allowed, space.required, space.max_parents, space.open_pairs
    kernels.edit(individual.states, move, *rules, stream_from(rng))
    return (individual,)


def mutate_add(individual: EdgeStates, *, rng: Rng = None) -> tuple[EdgeStates]:
    """Add a random edge."""
    return _edited(individual, kernels.ADD, rng)


def mutate_delete(individual: EdgeStates, *, rng: Rng = None) -> tuple[EdgeStates]:
    """Delete a random edge."""
    return _edited(individual, kernels.DELETE, rng)


def mutate_reverse(individual: EdgeStates, *, rng: Rng = None) -> tuple[EdgeStates]:
    """Reverse a random edge."""
    return _edited(individual, kernels.REVERSE, rng)


def mutate_reverse_covered(individual: EdgeStates, *, rng: Rng = None) -> tuple[EdgeStates]:
    """Reverse a random edge whose ends have the same other parents, which keeps the pattern."""
    return _edited(individual, kernels.REVERSE_COVERED, rng)


def equip(
    toolbox: base.Toolbox, problem: Problem, kind: type[EdgeStates], *, improve: bool
) -> None:
    """Register this genome's default operators."""
    if len(problem.space) > MOST_VARIABLES:
        raise EvographError(
            f"The edge-state genome takes at most {MOST_VARIABLES:,} variables, not "
            f'{len(problem.space):,}. Use genome="ordering".'
        )
    toolbox.register("individual", random_edge_states, problem=problem, kind=kind)
    toolbox.register("mate", OneOf(mate_parent_sets, mate_uniform))
    mutations = {mutate_add: 4, mutate_delete: 2, mutate_reverse: 1, mutate_reverse_covered: 1}
    toolbox.register("mutate", OneOf(mutations))
    if improve:
        toolbox.register("improve", improve_by_reinsertion, problem=problem)
