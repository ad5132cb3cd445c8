"""Initialisers, crossovers, mutations and local improvement for `Ordering`.

All follow DEAP's contract: change the individuals in place and return them in a tuple.
"""

import math

import numpy as np
from deap import base

from evograph.foundation.arrays import Bools, Ints, Masks
from evograph.foundation.errors import EvographError
from evograph.genomes.choice import OneOf
from evograph.genomes.genome import Genome, repair_all
from evograph.genomes.ordering import Ordering
from evograph.genomes.problem import Problem
from evograph.graphs.orders import scramble_regions
from evograph.numerics.masks import arcs_of, pack
from evograph.numerics.randomness import Rng, generator_from, stream_from
from evograph.scores.dag.score import DagScore
from evograph.search.budget import Budget
from evograph.search.dag.recombination import fuse
from evograph.search.dag.sketch import order_search

__all__ = [
    "additive_score",
    "equip",
    "improve_by_reinsertion",
    "mate_best_parents",
    "mate_order",
    "mate_positions",
    "mate_skeleton_neighbourhood",
    "mate_skeleton_uniform",
    "mutate_flip",
    "mutate_insert",
    "mutate_moralise",
    "mutate_regions",
    "mutate_regrow",
    "mutate_shake",
    "mutate_swap",
    "promising_ordering",
    "random_ordering",
]

_REGION = 8  # nodes
_FEW_NODES = 24  # with fewer, a call would cost more than its kicks


def additive_score(problem: Problem) -> DagScore:
    """Give the problem's score, or refuse one that does not add up over the nodes of a DAG."""
    if not isinstance(problem.score, DagScore):
        raise EvographError(
            "This needs a DAG score that adds up over the nodes: a built-in one, or an object "
            'with a method local_score(node, parents). For any other, use algorithm="elitist".'
        )
    return problem.score


def _symmetric(chosen: Bools) -> Bools:
    upper = np.triu(chosen, 1)
    return upper | upper.T


def random_ordering(
    *, problem: Problem, kind: type[Ordering] = Ordering, degree: float = 2.0, rng: Rng = None
) -> Ordering:
    """Draw a random order, and a skeleton with about ``degree`` edges at each node."""
    rng, size = generator_from(rng), len(problem.space)
    individual = kind(rng.permutation(size).tobytes(), problem.space)
    individual.skeleton = pack(_symmetric(rng.random((size, size)) * (size - 1) < degree))
    return repair_all(individual)[0]


def promising_ordering(
    *,
    problem: Problem,
    kind: type[Ordering] = Ordering,
    budget: Budget | None = None,
    rng: Rng = None,
) -> Ordering:
    """Start without edges from an order that the score suggests, or else a random one.

    Under ``"ebic"``, a run's very first individual is instead the DAG by which the edge cost was
    set. That counts as an evaluation.
    """
    score = additive_score(problem)
    if score.pilot_dag is not None and budget and not (budget.evaluations or budget.answered):
        budget.spend(1)
        return repair_all(kind.from_masks(score.pilot_dag, problem.space))[0]
    order = score.promising_order(generator_from(rng))
    return repair_all(kind(order.tobytes(), problem.space))[0]


def _keep_and_fill(first: Ordering, second: Ordering, kept: Bools) -> tuple[Ordering, ...]:
    orders = first.order.copy(), second.order.copy()
    for child, own, other in ((first, *orders), (second, *orders[::-1])):
        moving = np.ones(len(own), np.bool_)
        moving[own[kept]] = False
        child.order[~kept] = other[moving[other]]
    return repair_all(first, second)


def mate_order(first: Ordering, second: Ordering, *, rng: Rng = None) -> tuple[Ordering, ...]:
    """Keep a stretch of each order, and put the other nodes in the partner's order (OX)."""
    start, stop = sorted((generator_from(rng).random(2) * (len(first) + 1)).astype(int))
    kept = np.zeros(len(first), np.bool_)
    kept[start:stop] = True
    return _keep_and_fill(first, second, kept)


def mate_positions(first: Ordering, second: Ordering, *, rng: Rng = None) -> tuple[Ordering, ...]:
    """Keep a random half of the places, and put the other nodes in the partner's order (POS)."""
    return _keep_and_fill(first, second, generator_from(rng).random(len(first)) < 0.5)


def _trade_edges(first: Ordering, second: Ordering, pairs: Bools) -> tuple[Ordering, ...]:
    differences = (first.skeleton ^ second.skeleton) & pack(pairs)
    first.skeleton ^= differences
    second.skeleton ^= differences
    return repair_all(first, second)


def mate_skeleton_uniform(
    first: Ordering, second: Ordering, *, rng: Rng = None
) -> tuple[Ordering, ...]:
    """Trade each pair's adjacency with probability one half."""
    coins = generator_from(rng).integers(2, size=(len(first), len(first)), dtype=np.bool_)
    return _trade_edges(first, second, _symmetric(coins))


def mate_skeleton_neighbourhood(
    first: Ordering, second: Ordering, *, share: float = 0.3, rng: Rng = None
) -> tuple[Ordering, ...]:
    """Trade all the adjacencies of a random ``share`` of the nodes."""
    chosen = generator_from(rng).random(len(first)) < share
    return _trade_edges(first, second, chosen | chosen[:, None])


def mate_best_parents(
    first: Ordering, second: Ordering, *, problem: Problem, rng: Rng = None
) -> tuple[Ordering, ...]:
    """Give each node the parents that it has in either DAG, so that the whole scores best.

    A minimum cut finds the choice, which has no cycle, and both children get it. Where it is no
    better than both DAGs, each child gets the edges of both instead, under an order from
    `mate_order`, for ``improve`` to thin out.
    """
    score, dags = additive_score(problem), (first.masks(), second.masks())
    with np.errstate(invalid="ignore"):  # a node may be unfit in both
        savings = np.nan_to_num(
            score.local_scores(dags[0]) - score.local_scores(dags[1]), posinf=1e12, neginf=-1e12
        )
    taken = fuse(dags[0], dags[1], savings, first.space.required)
    if min(savings[taken].sum(), -savings[~taken].sum()) <= score.tolerance:
        first.skeleton |= second.skeleton
        second.skeleton |= first.skeleton
        return mate_order(first, second, rng=rng)
    for child in (first, second):
        child.assign(np.where(taken[:, None], dags[1], dags[0]), child.order)
    return first, second


def _draw_places(individual: Ordering, count: int, rng: Rng) -> list[list[int]]:
    places: Ints = (generator_from(rng).random((count, 2)) * len(individual)).astype(np.int64)
    return places.tolist() if len(individual) else []


def mutate_swap(individual: Ordering, *, swaps: int = 1, rng: Rng = None) -> tuple[Ordering, ...]:
    """Let two random nodes change places, ``swaps`` times."""
    for a, b in _draw_places(individual, swaps, rng):
        individual[a], individual[b] = individual[b], individual[a]
    return repair_all(individual)


def mutate_insert(individual: Ordering, *, rng: Rng = None) -> tuple[Ordering, ...]:
    """Move a random node to a random place."""
    for origin, place in _draw_places(individual, 1, rng):
        individual.insert(place, individual.pop(origin))
    return repair_all(individual)


def mutate_flip(individual: Ordering, *, rng: Rng = None) -> tuple[Ordering, ...]:
    """Add or remove one adjacency, among those that the space leaves open."""
    if len(pairs := individual.space.open_pairs):
        pair = pairs[int(generator_from(rng).random() * len(pairs))]
        individual.skeleton[pair, pair[::-1] >> 6] ^= 1 << (pair[::-1] & 63)
    return repair_all(individual)


def _without_turned_edges(individual: Ordering, before: Masks) -> tuple[Ordering, ...]:
    individual.assign(before & individual.masks(), individual.order)
    return repair_all(individual)


def _swap_a_few(individual: Ordering, rng: Rng) -> tuple[Ordering, ...]:
    return mutate_swap(individual, swaps=round(math.log(len(individual) + 1)), rng=rng)


def mutate_shake(individual: Ordering, *, rng: Rng = None) -> tuple[Ordering, ...]:
    """Make about log p swaps, and drop the edges that they turn round, for ``improve`` to redo."""
    before = individual.masks()
    _swap_a_few(individual, rng)
    return _without_turned_edges(individual, before)


def mutate_regions(
    individual: Ordering, *, share: float = 0.5, rng: Rng = None
) -> tuple[Ordering, ...]:
    """Shuffle small connected regions, about ``share`` of the nodes, and drop the turned edges."""
    before, regions = individual.masks(), math.ceil(share * len(individual) / _REGION)
    scramble_regions(individual.order, individual.skeleton, regions, 2 * _REGION, stream_from(rng))
    return _without_turned_edges(individual, before)


def mutate_regrow(individual: Ordering, *, rng: Rng = None) -> tuple[Ordering, ...]:
    """Make about log p swaps and drop all edges, so that ``improve`` chooses every parent anew."""
    individual.skeleton[:] = 0
    return _swap_a_few(individual, rng)


def mutate_moralise(individual: Ordering, *, rng: Rng = None) -> tuple[Ordering, ...]:
    """Join each node's parents and make about log p swaps, to find parents that pay jointly."""
    masks = individual.masks()
    parents, children = arcs_of(masks).T
    np.bitwise_or.at(individual.skeleton, parents, masks[children])
    individual.skeleton[parents, parents >> 6] &= ~(1 << (parents & 63))
    return _swap_a_few(individual, rng)


def improve_by_reinsertion(
    individual: Genome,
    *,
    problem: Problem,
    kicks: float = 0.5,
    budget: Budget | None = None,
    rng: Rng = None,
) -> tuple[Genome]:
    """Move nodes to their best places in an order, choosing parents anew, until none helps.

    Works on any DAG genome. Reinsertion with grow-shrink comes from BOSS (Andrews et al.), and
    starting each node from its present parents, and iterating the search, from FLOP.

    Parameters
    ----------
    individual
        The DAG to improve in place.
    problem
        The score and the space.
    kicks
        For each node, how many times to go on from there: reorder a small cluster or force a few
        related nodes to other places, descend again, and keep the result if it is no worse.
    budget
        Is charged for each graph scored, and ends the search early once exhausted.
    rng
        The source of random numbers.

    References
    ----------
    Andrews, Ramsey, Sanchez-Romero, Camchong and Kummerfeld (2023). Fast scalable and accurate
    discovery of DAGs using the best order score search and grow shrink trees. NeurIPS.

    Wienöbst, Henckel and Weichwald (2025). Embracing discrete search: a reasonable approach to
    causal structure learning. arXiv:2510.04970.
    """
    additive_score(problem)
    masks, space = individual.masks(), problem.space
    ordering = individual if isinstance(individual, Ordering) else Ordering.from_masks(masks, space)
    order = problem.workspace(order_search).improve(
        ordering.order,
        masks,
        kicks=math.ceil(kicks * max(len(masks), _FEW_NODES) * (len(masks) > 1)),
        stream=stream_from(rng),
        budget=budget,
    )
    if ordering is individual:
        ordering.assign(masks, order)
    else:
        individual[:] = individual.from_masks(masks, space)
    return (individual,)


def equip(toolbox: base.Toolbox, problem: Problem, kind: type[Ordering], *, improve: bool) -> None:
    """Register this genome's default operators."""
    if improve:
        toolbox.register("individual", promising_ordering, problem=problem, kind=kind)
        toolbox.register("mate", mate_best_parents, problem=problem)
        # Choosing all parents anew takes many local scores, so it is for those that are cheapest.
        is_cheap = isinstance(problem.score, DagScore) and problem.score.inlined
        mutations = OneOf({mutate_shake: 2, mutate_regrow: 1, mutate_moralise: 1})
        toolbox.register("mutate", mutations if is_cheap else mutate_shake)
        toolbox.register("improve", improve_by_reinsertion, problem=problem)
    else:
        toolbox.register("individual", random_ordering, problem=problem, kind=kind)
        toolbox.register("mate", OneOf(mate_order, mate_skeleton_neighbourhood))
        toolbox.register("mutate", OneOf({mutate_flip: 6, mutate_insert: 3, mutate_swap: 1}))
