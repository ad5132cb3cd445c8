"""Initialisers, crossovers and mutations for `EdgeStates`.

All follow DEAP's contract: change the individuals in place and return them in a tuple. Offspring
are always DAGs of their space. A mutation that is possible nowhere changes nothing. Its option
``walk`` reverses so many covered edges first, so that it starts from any DAG of the same pattern.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from deap import base

from evograph.foundation.errors import EvographError
from evograph.genomes import edge_states_kernels as kernels
from evograph.genomes import edge_states_moves as moves
from evograph.genomes.choice import OneOf
from evograph.genomes.edge_states import EdgeStates
from evograph.genomes.genome import repair_all
from evograph.genomes.ordering_operators import improve_by_reinsertion, random_ordering
from evograph.genomes.problem import Problem
from evograph.numerics.randomness import Rng, generator_from, stream_from

__all__ = [
    "MOST_VARIABLES",
    "equip",
    "mate_one_point",
    "mate_parent_sets",
    "mate_uniform",
    "mutate_add",
    "mutate_delete",
    "mutate_reverse",
    "mutate_reverse_and_share",
    "mutate_reverse_covered",
    "mutate_reverse_paths",
    "mutate_slide",
    "random_edge_states",
]

MOST_VARIABLES = 2000
"""Beyond this, a population of individuals with a gene for each pair outgrows memory."""


def random_edge_states(
    *, problem: Problem, kind: type[EdgeStates] = EdgeStates, degree: float = 1.0, rng: Rng = None
) -> EdgeStates:
    """Draw a DAG with about ``degree`` edges at each node."""
    return kind.from_ordering(random_ordering(problem=problem, degree=degree, rng=rng))


def mate_uniform(
    first: EdgeStates, second: EdgeStates, *, share: float = 0.5, rng: Rng = None
) -> tuple[EdgeStates, ...]:
    """Trade each gene with probability ``share``."""
    kernels.trade_genes(first.states, second.states, 0, float(share), stream_from(rng))
    return repair_all(first, second)


def mate_one_point(
    first: EdgeStates, second: EdgeStates, *, rng: Rng = None
) -> tuple[EdgeStates, ...]:
    """Trade all the genes after a random cut."""
    cut = 1 + int(generator_from(rng).random() * (len(first) - 1))
    kernels.trade_genes(first.states, second.states, cut, 1.0, np.zeros(1, np.uint64))
    return repair_all(first, second)


def mate_parent_sets(
    first: EdgeStates, second: EdgeStates, *, share: float = 0.5, rng: Rng = None
) -> tuple[EdgeStates, ...]:
    """Trade each node's whole parent set, and so its local score, with probability ``share``."""
    size = len(first.space)
    kernels.trade_parent_sets(first.states, second.states, size, float(share), stream_from(rng))
    return repair_all(first, second)


def _edited(individual: EdgeStates, move: int, walk: int, rng: Rng) -> tuple[EdgeStates]:
    space = individual.space
    rules = space.allowed, space.required, space.max_parents, space.open_pairs
    moves.edit(individual.states, move, walk, *rules, stream_from(rng))
    return (individual,)


def mutate_add(individual: EdgeStates, *, walk: int = 0, rng: Rng = None) -> tuple[EdgeStates]:
    """Add a random edge."""
    return _edited(individual, moves.ADD, walk, rng)


def mutate_delete(individual: EdgeStates, *, walk: int = 0, rng: Rng = None) -> tuple[EdgeStates]:
    """Delete a random edge."""
    return _edited(individual, moves.DELETE, walk, rng)


def mutate_reverse(individual: EdgeStates, *, walk: int = 0, rng: Rng = None) -> tuple[EdgeStates]:
    """Reverse a random edge."""
    return _edited(individual, moves.REVERSE, walk, rng)


def mutate_reverse_covered(individual: EdgeStates, *, rng: Rng = None) -> tuple[EdgeStates]:
    """Reverse a random edge whose ends have the same other parents, which keeps the pattern."""
    return _edited(individual, moves.REVERSE_COVERED, 0, rng)


def mutate_reverse_paths(
    individual: EdgeStates, *, walk: int = 0, rng: Rng = None
) -> tuple[EdgeStates]:
    """Reverse a random edge, and the first edge of every other path between its ends."""
    return _edited(individual, moves.REVERSE_PATHS, walk, rng)


def mutate_reverse_and_share(
    individual: EdgeStates, *, walk: int = 0, rng: Rng = None
) -> tuple[EdgeStates]:
    """Reverse a random edge, and deal the parents of its two ends between them anew."""
    return _edited(individual, moves.REVERSE_AND_SHARE, walk, rng)


def mutate_slide(individual: EdgeStates, *, walk: int = 0, rng: Rng = None) -> tuple[EdgeStates]:
    """Move one end of a random edge to a neighbour of that end."""
    return _edited(individual, moves.SLIDE, walk, rng)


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
    mutations: dict[Callable[..., Any], float] = {
        mutate_add: 3,
        mutate_delete: 2,
        mutate_slide: 2,
        mutate_reverse_and_share: 3,
        mutate_reverse_paths: 1,
    }
    walking = {partial(mutation, walk=4): weight for mutation, weight in mutations.items()}
    toolbox.register("mutate", OneOf(walking))
    if improve:
        toolbox.register("improve", improve_by_reinsertion, problem=problem)
