"""Initialisers, crossovers, mutations and local improvement for `Triangle`.

All follow DEAP's contract: change the individuals in place and return them in a tuple. Offspring
of individuals in the space lie in the space. Definitions are those of Blauth and Pigeot (2002).
"""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np
from deap import base

from evograph.foundation.arrays import Bools
from evograph.genomes.choice import OneOf
from evograph.genomes.problem import Problem
from evograph.genomes.triangle import Triangle
from evograph.graphs.chordal import Rows, members, neighbours_of, rows_of
from evograph.graphs.kinds.undirected import can_flip
from evograph.numerics.masks import flipped
from evograph.numerics.randomness import Rng, generator_from
from evograph.scores.undirected.pseudo import PseudoLikelihood
from evograph.search.budget import Budget
from evograph.search.undirected.descent import LEAST_GAIN
from evograph.search.undirected.flips import flip_search
from evograph.search.undirected.forecasts import FEW_VARIABLES

__all__ = [
    "equip",
    "improve_by_flips",
    "mate_better_parts",
    "mate_neighbourhood",
    "mate_one_point",
    "mate_uniform",
    "mate_union_intersection",
    "mutate_each_edge",
    "mutate_exchange",
    "mutate_near_misses",
    "mutate_one_edge",
    "mutate_rewire",
    "mutate_triple",
    "mutate_vertex",
    "promising_triangle",
    "random_triangle",
]


def random_triangle(
    *, problem: Problem, kind: type[Triangle] = Triangle, density: float = 0.5, rng: Rng = None
) -> Triangle:
    """Draw a graph that has each edge with probability ``density``."""
    rng, size = generator_from(rng), len(problem.space)
    individual = kind((rng.random(size * (size - 1) // 2) < density).tobytes(), problem.space)
    individual.repair(rng)
    return individual


def promising_triangle(
    *,
    problem: Problem,
    kind: type[Triangle] = Triangle,
    budget: Budget | None = None,
    rng: Rng = None,
) -> Triangle:
    """Draw a graph from which a descent is short and may end anywhere."""
    if budget is None:
        (budget := Budget()).note_answer()  # outside a run, no individual is the first
    masks = problem.workspace(flip_search).draw(generator_from(rng), budget)
    individual = kind.from_masks(masks, problem.space)
    individual.is_guess = True
    return individual


def _mated(first: Triangle, second: Triangle, rng: Rng) -> tuple[Triangle, Triangle]:
    # A crossover cannot lose an edge that both parents have, or make one that neither has.
    if first.space.decomposable:
        first.repair(rng)
        second.repair(rng)
    return first, second


def mate_one_point(first: Triangle, second: Triangle, *, rng: Rng = None) -> tuple[Triangle, ...]:
    """Trade the genes after a random place (definition 4.4)."""
    cut = 1 + int(generator_from(rng).random() * len(first))
    if cut < len(first):
        first[cut:], second[cut:] = second[cut:], first[cut:]
    return _mated(first, second, rng)


def mate_union_intersection(
    first: Triangle, second: Triangle, *, rng: Rng = None
) -> tuple[Triangle, ...]:
    """Make the first child the intersection and the second the union (definition 4.6)."""
    if first != second:
        _trade(first, second, first.genes > second.genes)
    return _mated(first, second, rng)


def _trade(first: Triangle, second: Triangle, chosen: Bools) -> None:
    own, other = first.genes, second.genes
    differences = (own ^ other) & chosen
    own ^= differences
    other ^= differences


def mate_uniform(first: Triangle, second: Triangle, *, rng: Rng = None) -> tuple[Triangle, ...]:
    """Trade each gene with probability one half."""
    _trade(first, second, generator_from(rng).random(len(first)) < 0.5)
    return _mated(first, second, rng)


def mate_neighbourhood(
    first: Triangle, second: Triangle, *, share: float = 0.3, rng: Rng = None
) -> tuple[Triangle, ...]:
    """Trade all the edges at a random ``share`` of the vertices."""
    chosen = generator_from(rng).random(len(first.space)) < share
    _trade(first, second, (chosen | chosen[:, None])[~np.tri(len(chosen), dtype=np.bool_)])
    return _mated(first, second, rng)


def mate_better_parts(
    first: Triangle,
    second: Triangle,
    *,
    problem: Problem,
    budget: Budget | None = None,
    rng: Rng = None,
) -> tuple[Triangle, ...]:
    """Give the first child the better parent's side of each connected set of differences.

    The second gets the other sides. If that makes nothing new, `mate_neighbourhood` takes over,
    unless a graph costs too much to fit on the off chance.
    """
    search, masks, partner = problem.workspace(flip_search), first.masks(), second.masks()
    child = search.with_better_parts(masks, partner, budget or Budget())
    if (child is masks or np.array_equal(child, partner)) and search.is_cheap(masks):
        return mate_neighbourhood(first, second, rng=rng)
    return _mated(first.assign(child), second.assign(partner ^ child ^ masks), rng)


def _flip(individual: Triangle, pairs: Iterable[Sequence[int]], most: int) -> tuple[Triangle]:
    """Flip the first ``most`` of the pairs that the space allows to change."""
    space, masks = individual.space, individual.masks()
    rows, free = rows_of(masks), space.allowed & ~space.required
    for a, b in pairs:
        if not int(free[a, b >> 6]) >> (b & 63) & 1:
            continue
        if can_flip(space, rows, a, b):
            masks, most = flipped(masks, [(a, b)]), most - 1
            rows[a] ^= 1 << b
            rows[b] ^= 1 << a
            if not most:
                break
    return (individual.assign(masks),)


def mutate_one_edge(individual: Triangle, *, rng: Rng = None) -> tuple[Triangle]:
    """Add or remove one random edge (definition 4.7)."""
    rng, pairs = generator_from(rng), individual.space.open_pairs
    draws = (pairs[int(rng.random() * len(pairs))].tolist() for _ in range(20 * len(pairs)))
    return _flip(individual, draws, 1)


def mutate_each_edge(
    individual: Triangle, *, probability: float | None = None, rng: Rng = None
) -> tuple[Triangle]:
    """Flip each edge with a probability, by default one over the number that may change."""
    rng, pairs = generator_from(rng), individual.space.open_pairs
    chance = 1 / max(len(pairs), 1) if probability is None else probability
    chosen = rng.choice(len(pairs), rng.binomial(len(pairs), chance), replace=False)
    return _flip(individual, pairs[chosen].tolist(), len(chosen))


def _change_at_edges(
    individual: Triangle,
    change: Callable[[Rows, int, int, np.random.Generator], list[tuple[int, int]]],
    places: int,
    rng: Rng,
) -> tuple[Triangle]:
    """Flip what ``change`` names for each of some random vertices and a neighbour of it."""
    rng, rows = generator_from(rng), rows_of(individual.masks())
    joined = [node for node in rng.permutation(len(rows)).tolist() if rows[node]]
    pairs = []
    for a in joined[:places]:
        pairs += change(rows, a, _some(rows[a], 1, rng)[0], rng)
    return _flip(individual, pairs, len(pairs)) if pairs else mutate_one_edge(individual, rng=rng)


def _some(nodes: int, most: int, rng: np.random.Generator) -> list[int]:
    listed = members(nodes)
    return [listed[place] for place in rng.permutation(len(listed))[:most].tolist()]


def mutate_rewire(individual: Triangle, *, places: int = 1, rng: Rng = None) -> tuple[Triangle]:
    """Slide one end of a random edge on to a neighbour of that end, at each of some places."""

    def change(rows: Rows, a: int, b: int, rng: np.random.Generator) -> list[tuple[int, int]]:
        return [(a, c) for c in [*_some(rows[b] & ~rows[a] & ~(1 << a), 1, rng), b]]

    return _change_at_edges(individual, change, places, rng)


def mutate_exchange(individual: Triangle, *, places: int = 1, rng: Rng = None) -> tuple[Triangle]:
    """Let the ends of a random edge trade up to four neighbours, as near copies can."""

    def change(rows: Rows, a: int, b: int, rng: np.random.Generator) -> list[tuple[int, int]]:
        others = _some((rows[a] ^ rows[b]) & ~(1 << a | 1 << b), 4, rng)
        return [(end, other) for other in others for end in (a, b)]

    return _change_at_edges(individual, change, places, rng)


def mutate_vertex(individual: Triangle, *, places: int = 1, rng: Rng = None) -> tuple[Triangle]:
    """Drop two of a random vertex's edges, or flip three to vertices at most two steps away."""

    def change(rows: Rows, a: int, _: int, rng: np.random.Generator) -> list[tuple[int, int]]:
        near = (rows[a] | neighbours_of(rows, rows[a])) ^ 1 << a
        others = _some(rows[a], 2, rng) if rng.random() < 0.5 else _some(near, 3, rng)
        return [(a, other) for other in others]

    return _change_at_edges(individual, change, places, rng)


def mutate_triple(individual: Triangle, *, rng: Rng = None) -> tuple[Triangle]:
    """Join three random variables, or part them if they are joined.

    Variables can interact as three and yet be independent in pairs, which no single flip shows.
    """
    rows = rows_of(individual.masks())
    pairs = list(itertools.combinations(generator_from(rng).permutation(len(rows))[:3].tolist(), 2))
    return _flip(individual, [(a, b) for a, b in pairs if not rows[a] >> b & 1] or pairs, 3)


def mutate_near_misses(
    individual: Triangle,
    *,
    problem: Problem,
    flips: int = 3,
    budget: Budget | None = None,
    rng: Rng = None,
) -> tuple[Triangle]:
    """Make up to ``flips`` of the flips that come closest to improving the graph."""
    rng = generator_from(rng)
    pairs = problem.workspace(flip_search).near_misses(individual.masks(), budget or Budget())
    if not pairs:
        return mutate_one_edge(individual, rng=rng)
    order = np.argsort(rng.random(len(pairs)) * np.arange(4, len(pairs) + 4)).tolist()
    return _flip(individual, map(pairs.__getitem__, order), 1 + int(rng.random() * flips))


def improve_by_flips(
    individual: Triangle,
    *,
    problem: Problem,
    kicks: int = 0,
    budget: Budget | None = None,
    rng: Rng = None,
) -> tuple[Triangle]:
    """Add and remove edges until no single one helps.

    Parameters
    ----------
    individual
        The graph to improve in place. What operators have changed since it was last improved is
        held at first, so that the rest can adapt to it.
    problem
        The score and the space.
    kicks
        If the descent leads to another local optimum than the last, the landscape is rugged. Then
        mutate and descend this many times more, and keep what is better.
    budget
        Is charged for each graph scored, and ends the search early once exhausted.
    rng
        The source of random numbers.
    """
    search, score, budget = problem.workspace(flip_search), problem.score, budget or Budget()
    before = individual.settled
    best = search.improve(individual.masks(), before, budget, is_guess=individual.is_guess)
    if before is not None and not np.array_equal(best, before):
        rng = generator_from(rng)
        for kick in itertools.islice(itertools.cycle([mutate_vertex, mutate_exchange]), kicks):
            if budget.exhausted():
                break
            other = search.improve(kick(individual.assign(best), rng=rng)[0].masks(), best, budget)
            if score.evaluate(other)[0] < score.evaluate(best)[0] - LEAST_GAIN:
                best = other
    individual.settled = best
    return (individual.assign(best),)


def equip(toolbox: base.Toolbox, problem: Problem, kind: type[Triangle], *, improve: bool) -> None:
    """Register this genome's default operators, which without ``improve`` are the paper's."""
    if improve:
        # A descent's forecasts cover the whole graph, so a large one is changed at many places.
        size = len(problem.space)
        places = 1 + size // 32
        # Mixed landscapes are the most rugged, and forecasts miss most where variances differ.
        if isinstance(problem.score, PseudoLikelihood):
            kicks = 4 if size < 64 else 0
        elif size <= FEW_VARIABLES:
            kicks = 10 if not problem.score.shared else 4 if problem.score.mixed else 1
        else:
            kicks = int(not problem.score.shared and size < 32)
        mutations = {
            partial(mutate_near_misses, problem=problem, flips=3 * places): 2,
            partial(mutate_rewire, places=places): 2,
            partial(mutate_exchange, places=places): 2,
            partial(mutate_vertex, places=places): 3,
            partial(mutate_triple): 1,
        }
        toolbox.register("individual", promising_triangle, problem=problem, kind=kind)
        toolbox.register("mate", mate_better_parts, problem=problem)
        toolbox.register("mutate", OneOf(mutations))
        toolbox.register("improve", improve_by_flips, problem=problem, kicks=kicks)
    else:
        toolbox.register("individual", random_triangle, problem=problem, kind=kind, density=0.5)
        toolbox.register("mate", OneOf(mate_one_point, mate_union_intersection))
        toolbox.register("mutate", mutate_one_edge)
