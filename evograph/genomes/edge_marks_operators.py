"""Initialisers, crossovers, mutations and local improvement for `EdgeMarks`.

All follow DEAP's contract: change the individuals in place and return them in a tuple. Offspring
are always ancestral graphs of their space. A mutation that finds no place changes nothing.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from deap import base

from evograph.foundation.errors import EvographError
from evograph.genomes.choice import OneOf
from evograph.genomes.edge_marks import EdgeMarks
from evograph.genomes.genome import repair_all
from evograph.genomes.problem import Problem
from evograph.graphs.ancestral import reach
from evograph.graphs.chordal import members, rows_of
from evograph.graphs.pair_states import ABSENT, BIDIRECTED, FORWARD, PairStates
from evograph.numerics.masks import arcs_of, pack, symmetrised, unpack
from evograph.numerics.randomness import Rng, generator_from
from evograph.scores.ancestral.score import AncestralScore
from evograph.search.budget import Budget
from evograph.search.pag.descent import PairSearch
lazy from evograph.search.pag.sampler import HiddenCauses

__all__ = [
    "equip",
    "improve_by_pairs",
    "mate_differences",
    "mate_neighbourhoods",
    "mutate_add",
    "mutate_confound",
    "mutate_delete",
    "mutate_hidden_causes",
    "mutate_marks",
    "mutate_marks_and_share",
    "promising_edge_marks",
    "random_edge_marks",
]

_TRIES = 20
_SWEEPS = 60


def _check_score(problem: Problem) -> None:
    if not isinstance(problem.score, AncestralScore):
        raise EvographError(
            'Improving an ancestral graph needs a built-in score. Use algorithm="elitist".'
        )


def random_edge_marks(
    *, problem: Problem, kind: type[EdgeMarks] = EdgeMarks, degree: float = 1.0, rng: Rng = None
) -> EdgeMarks:
    """Draw a graph with about ``degree`` edges at each node."""
    rng, size = generator_from(rng), len(problem.space)
    individual = kind.sparsest(problem.space)
    drawn = rng.random(len(individual)) < degree / max(size - 1, 1)
    individual.genes[drawn] = rng.choice([1, 2, 3], drawn.sum(), p=[0.45, 0.45, 0.1])
    individual.repair()
    return individual


def promising_edge_marks(
    *,
    problem: Problem,
    kind: type[EdgeMarks] = EdgeMarks,
    kicks: float = 6.0,
    budget: Budget | None = None,
    rng: Rng = None,
) -> EdgeMarks:
    """Start from a good DAG, found over orders with so many ``kicks`` for each node."""
    _check_score(problem)
    search, size = problem.workspace(PairSearch), len(problem.space)
    masks = search.good_dag(generator_from(rng), round(kicks * size) * (size > 1), budget)
    return kind.from_masks(masks, problem.space)


def mate_neighbourhoods(
    first: EdgeMarks, second: EdgeMarks, *, share: float = 0.5, rng: Rng = None
) -> tuple[EdgeMarks, ...]:
    """Trade all the edges among a random ``share`` of the nodes."""
    chosen = generator_from(rng).random(len(first.space)) < share
    return _traded(first, second, pack(np.outer(chosen, chosen)))


def mate_differences(
    first: EdgeMarks, second: EdgeMarks, *, problem: Problem
) -> tuple[EdgeMarks, ...]:
    """Give the first each connected group of differing edges that lowers its score."""
    masks, other, score = first.masks(), second.masks(), problem.score
    linked, (best,) = rows_of(symmetrised(masks ^ other)), score.evaluate(masks)
    waiting = sum(1 << node for node, row in enumerate(linked) if row)
    while waiting:
        group = reach(linked, waiting & -waiting)
        waiting, nodes, hybrid = waiting & ~group, list(members(group)), masks.copy()
        hybrid[nodes] = other[nodes]
        (value,) = score.evaluate(hybrid)
        if value < best - score.tolerance and not first.assign(hybrid).fault():
            masks, best = hybrid, value
    return first.assign(masks), second


def _traded(first: EdgeMarks, second: EdgeMarks, where: Any) -> tuple[EdgeMarks, ...]:
    one, other = first.masks(), second.masks()
    change = (one ^ other) & where
    return repair_all(first.assign(one ^ change), second.assign(other ^ change))


def _edited(
    individual: EdgeMarks, pairs: Any, edit: Callable[[PairStates, int, int], bool], rng: Rng
) -> tuple[EdgeMarks]:
    """Make an edit at the first of some random pairs that takes it."""
    graph, rng = PairStates(individual.masks(), individual.space), generator_from(rng)
    for a, b in pairs[rng.integers(len(pairs), size=_TRIES)].tolist() if len(pairs) else ():
        if edit(graph, a, b):
            break
    return (individual.assign(graph.masks()),)


def mutate_add(individual: EdgeMarks, *, rng: Rng = None) -> tuple[EdgeMarks]:
    """Add a random edge, which one time in five is bidirected."""
    rng = generator_from(rng)
    state = BIDIRECTED if rng.random() < 0.2 else FORWARD
    pairs = np.argwhere(unpack(individual.space.allowed & ~symmetrised(individual.masks())))
    return _edited(individual, pairs, lambda graph, b, a: graph.change(a, b, state), rng)


def mutate_delete(individual: EdgeMarks, *, rng: Rng = None) -> tuple[EdgeMarks]:
    """Delete a random edge."""
    pairs = arcs_of(individual.masks())
    return _edited(individual, pairs, lambda graph, a, b: graph.change(a, b, ABSENT), rng)


def mutate_marks(individual: EdgeMarks, *, rng: Rng = None) -> tuple[EdgeMarks]:
    """Give a random edge another direction or kind."""
    rng = generator_from(rng)

    def edit(graph: PairStates, a: int, b: int) -> bool:
        return graph.change(a, b, (graph.state(a, b) + int(rng.integers(2))) % 3 + 1)

    return _edited(individual, arcs_of(individual.masks()), edit, rng)


def mutate_marks_and_share(individual: EdgeMarks, *, rng: Rng = None) -> tuple[EdgeMarks]:
    """Give a random edge another direction or kind, and deal the parents of its ends anew."""
    rng = generator_from(rng)

    def edit(graph: PairStates, a: int, b: int) -> bool:
        if not graph.change(a, b, (graph.state(a, b) + int(rng.integers(2))) % 3 + 1):
            return False
        for parent in members((graph.parents[a] | graph.parents[b]) & ~(1 << a | 1 << b)):
            owners = int(rng.integers(1, 4))
            for child, state in ((a, owners & 1), (b, owners >> 1)):
                graph.change(parent, child, state)
        return True

    return _edited(individual, arcs_of(individual.masks()), edit, rng)


def mutate_confound(individual: EdgeMarks, *, rng: Rng = None) -> tuple[EdgeMarks]:
    """Make an arrow bidirected, and take from its target the parents that its source has.

    That is how a hidden cause looks in a DAG.
    """

    def edit(graph: PairStates, a: int, b: int) -> bool:
        if graph.state(a, b) != FORWARD or not graph.change(a, b, BIDIRECTED):
            return False
        for parent in members(graph.parents[a] & graph.parents[b]):
            graph.change(parent, b, ABSENT)
        return True

    return _edited(individual, arcs_of(individual.masks()), edit, rng)


def mutate_hidden_causes(
    individual: EdgeMarks, *, problem: Problem, sweeps: int = _SWEEPS, rng: Rng = None
) -> tuple[EdgeMarks]:
    """Let a chain over DAGs with explicit hidden nodes run from the graph, and take its MAG."""
    _check_score(problem)
    sampler = problem.workspace(HiddenCauses)
    individual.assign(sampler.propose(individual.masks(), sweeps, generator_from(rng))).repair()
    return (individual,)


def improve_by_pairs(
    individual: EdgeMarks, *, problem: Problem, budget: Budget | None = None, rng: Rng = None
) -> tuple[EdgeMarks]:
    """Change one pair's edge at a time while that helps, from the nodes that have changed."""
    _check_score(problem)
    masks, settled = individual.masks(), individual.settled
    nodes = generator_from(rng).permutation(len(masks))
    if settled is not None:
        nodes = nodes[symmetrised(masks ^ settled).any(axis=1)[nodes]]
    masks = problem.workspace(PairSearch).improve(masks, nodes.tolist(), budget or Budget())
    individual.settled = masks
    return (individual.assign(masks),)


def equip(toolbox: base.Toolbox, problem: Problem, kind: type[EdgeMarks], *, improve: bool) -> None:
    """Register this genome's default operators."""
    if improve:
        _check_score(problem)
        toolbox.register("individual", promising_edge_marks, problem=problem, kind=kind)
        toolbox.register("mate", mate_differences, problem=problem)
        toolbox.register("mutate", mutate_hidden_causes, problem=problem)
        toolbox.register("improve", improve_by_pairs, problem=problem)
    else:
        mutations = {
            mutate_add: 3,
            mutate_delete: 2,
            mutate_marks: 2,
            mutate_marks_and_share: 3,
            mutate_confound: 1,
        }
        toolbox.register("individual", random_edge_marks, problem=problem, kind=kind)
        toolbox.register("mate", mate_neighbourhoods)
        toolbox.register("mutate", OneOf(mutations))
