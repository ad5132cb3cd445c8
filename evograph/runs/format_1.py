"""Files of format 1 hold only digests. These are the defaults that they were made with.

A definition that gives the same digests is the stored one, and gets a record as of today.
"""

import copy
import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from evograph.data.dataset import Dataset, as_dataset
from evograph.families.family import inputs_of
from evograph.families.registry import FAMILIES, score_for
from evograph.foundation.errors import EvographError
from evograph.genomes.problem import Problem
from evograph.graphs.space import Space
from evograph.runs.definition import Record, chain
from evograph.runs.fingerprint import fingerprint
from evograph.scores.score import CRITERIA, Score
from evograph.search import search_for
from evograph.search.preparation import Preparation
lazy from evograph.search.undirected.density import calibrated

__all__ = ["former_parts", "former_problem", "former_searches"]

_DEFAULT_FAMILIES = ("gaussian", "discrete", "mixed", "homogeneous")
_MOST_PARENTS = 30  # on average, in a pilot's DAG
_SETTINGS: dict[str, Record] = {
    "Annealing": {"search": None, "penalties": [1 / 3, 1 / 2, 2 / 3, 5 / 6], "searches": 3,
                  "seeding": 1.25},
    "EdwardsHavranek": {"alpha": 0.05},
    "Elitist": {"population": 30, "crossover": 0.8, "mutation": 0.01},
    "Exhaustive": {"prune": True},
    "Islands": {"count": 4, "interval": None, "migrants": 1},
    "Memetic": {"population": 5, "crossover": 0.2, "immigration": 0.2},
    "RandomSearch": {"batch": 30},
    "Semga": {"search": None, "penalties": [round(3 ** (step / 7), 2) for step in range(-7, 8)]},
    "Truncation": {"population": None, "offspring": 40, "crossover": 0.1},
}  # fmt: skip


def former_problem(
    problem: Problem,
    differing: Callable[[dict[str, str]], list[str]],
    edge_cost: float | None = None,
) -> tuple[Problem, list[str]]:
    """Pose a problem as format 1 did, or else give it back with the fewest aspects that differ.

    ``differing`` compares digests with the file's, and ``edge_cost`` is the file's, if it has one.
    """
    fewest: list[str] = []
    for former in _posings(problem):
        score, space = former.score, former.space
        rules = space.allowed, space.required, space.max_parents, space.decomposable
        knowledge = fingerprint((space.kind.name == "dag", *rules))
        digests = {"data": former.dataset.fingerprint, "knowledge": knowledge}
        fit, n_params, n_edges = score.measure(chain(space))
        for cost in _edge_costs(score, space, edge_cost):
            probe = fit + score.penalty * (score.parameter_cost * n_params + cost * n_edges)
            model = score.family, score.name, score.penalty, f"{probe:.8g}"
            if not (missed := differing(digests | {"score": fingerprint(model)})):
                return replace(former, score=score.repriced(edge_cost=cost)), []
            fewest = min(fewest or missed, missed, key=len)
    return problem, fewest or ["score"]


def _edge_costs(score: Score, space: Space, known: float | None) -> list[float]:
    """List the edge costs that a pilot can have given, the likeliest first."""
    if score.name != "ebic":
        return [score.edge_cost]
    size, likeliest = len(space), score.edge_cost if known is None else known
    counts = range(min(math.comb(size, 2), _MOST_PARENTS * size) + 1) if space.kind.has_dag else ()
    costs = [2 * math.log((size * (size - 1) - count + 1) / (count + 1)) for count in counts]
    costs = sorted([score.edge_cost, 2 * math.log(size), *costs], key=lambda c: abs(c - likeliest))
    return costs if known is None else [costs[0] if abs(costs[0] - known) < 1e-9 else known]


def _posings(problem: Problem) -> Iterator[Problem]:
    """Yield the problems that the call can have meant. One built by hand may be as it is."""
    score, posed = problem.score, problem.posed
    if not posed:
        yield problem
    choice = posed.get("score", score.choice)
    family = posed.get("family", None if score.family == "adaptive" else score.family)
    if choice is None or family == "adaptive":
        return
    for dataset in _readings(posed.get("data", problem.dataset)):
        with suppress(EvographError):  # format 1 would have refused the table
            yield _posed(problem, dataset.complete(), choice, family)


def _readings(data: Any) -> Iterator[Dataset]:
    """Yield the table with all its copies, and then with levels such as ``007`` as numbers."""
    if not isinstance(data, Dataset):
        dataset = as_dataset(data, copies="keep")
    elif data.source and any("copies='keep'" in note for note in data.notes):  # some were dropped
        dataset = as_dataset(data.source, **data.options | {"copies": "keep"})
    else:
        dataset = data
    yield dataset
    levels = list(dataset.levels)
    for node, name in enumerate(dataset.names[: len(levels)]):
        if name in dataset.options.get("discrete", ()) and isinstance(levels[node][0], str):
            with suppress(ValueError):
                numbers = np.array(levels[node], float)
                levels[node] = tuple(
                    (numbers if (numbers % 1).any() else numbers.astype(int)).tolist()
                )
    if tuple(levels) != dataset.levels:
        dataset = copy.copy(dataset)
        vars(dataset).pop("fingerprint", None)
        dataset.levels = tuple(levels)
        yield dataset


def _posed(problem: Problem, dataset: Dataset, choice: Any, family: str | None) -> Problem:
    """Set up an exact score that keeps one-off levels, and has no floor under its edge cost."""
    kind, penalty = problem.space.kind, problem.score.penalty
    if isinstance(choice, str) and choice in CRITERIA:
        for name in [family] if family else _DEFAULT_FAMILIES:
            makers = FAMILIES[name].scores
            if kind.name in makers and set(inputs_of(dataset)) <= set(FAMILIES[name].takes):
                break
        else:
            raise EvographError("No family of format 1 takes this table.")
        score = makers[kind.name](dataset)(dataset, name, choice, penalty)
    else:
        score = score_for(kind, dataset, score=choice)
    whole = score.restrict(
        Space.unconstrained(
            dataset.names, kind=kind, columns=dataset.columns, n_discrete=dataset.n_discrete
        )
    )
    space, knowledge = replace(whole, decomposable=problem.space.decomposable), problem.knowledge
    space = space if knowledge is None else knowledge.constrain(space, dataset.left_out)
    if score.name == "ebic":
        score._least_edge_cost, score.edge_cost = -math.inf, 2 * math.log(len(space))
        if kind.has_dag:
            score = search_for(kind).prepared(score, whole, space, Preparation(None))
        else:
            score = calibrated(score, whole, Preparation(None))
    return Problem(score, space, knowledge)


def former_searches(present: Record, problem: Problem, algorithm: Any) -> list[Record]:
    """Give the records that a search may have had: with the former operators, and with its own."""
    former, literal, half_full = dict(present), dict(present), algorithm.starts_half_full
    for aspect, part in present.items():
        if "value" in part:
            literal[aspect] = part | {"value": _completed(part["asked"])}
            genome, improve = part["default for"] or (None, False)
            usual = _operators(genome, improve, problem, half_full)
            is_usual = part["default for"] and aspect in usual
            former[aspect] = part | {"value": usual[aspect]} if is_usual else literal[aspect]
    return [former, literal]


def former_parts(record: Record) -> tuple[Any, Any]:
    """Give what format 1 took the fingerprints of: the algorithm, and the operators."""
    parts = {aspect: _digested(part.get("value")) for aspect, part in record.items()}
    return parts.pop("algorithm"), parts


def _digested(data: Any) -> Any:
    if isinstance(data, list):
        return list(map(_digested, data))
    if not isinstance(data, dict):
        return data
    if "one of" in data:
        return _digested(data["one of"])
    options = {key: _digested(item) for key, item in data["with"].items()}
    if "make" in data:
        return [data["make"], options]
    return [data["call"], [[], options]] if options else data["call"]


def _completed(asked: Any) -> Any:
    if not isinstance(asked, dict) or "make" not in asked:
        return asked
    given = {key: _completed(item) for key, item in asked["with"].items()}
    return asked | {"with": _SETTINGS.get(asked["make"], {}) | given}


def _call(name: str, **options: Any) -> Record:
    return {"call": name, "with": options}


def _either(*names: str) -> Record:
    return {"one of": [[_call(name), 1.0] for name in names]}


def _weighted(*choices: tuple[str, int, Record]) -> Record:
    return {"one of": [[_call(f"mutate_{name}", **options), w] for name, w, options in choices]}


def _operators(genome: str | None, improve: bool, problem: Problem, half_full: bool) -> Record:
    size, family = len(problem.space), problem.score.family
    places, walk = {"places": 1 + size // 32}, {"walk": 4}
    kicks = {"homogeneous": 4, "heterogeneous": 10}.get(family, 1)
    kicks = kicks if size <= 7 else int(family == "heterogeneous" and size < 32)
    density = 0.5 if half_full else 2 / max(size, 4)
    reinsertion = _call("improve_by_reinsertion")
    # fmt: off
    match genome, improve:
        case "ordering", True:
            slots = [_call("promising_ordering", kind=_call("Ordering")),
                     _call("mate_best_parents"), _call("mutate_shake"), reinsertion]
        case "ordering", False:
            slots = [_call("random_ordering", kind=_call("Ordering")),
                     _either("mate_order", "mate_skeleton_neighbourhood"),
                     _weighted(("flip", 6, {}), ("insert", 3, {}), ("swap", 1, {}))]
        case "edge-states", _:
            slots = [_call("random_edge_states", kind=_call("EdgeStates")),
                     _either("mate_parent_sets", "mate_uniform"),
                     _weighted(("add", 3, walk), ("delete", 2, walk), ("slide", 2, walk),
                               ("reverse_and_share", 3, walk), ("reverse_paths", 1, walk)),
                     reinsertion]
        case "triangle", True:
            slots = [_call("promising_triangle", kind=_call("Triangle")),
                     _call("mate_better_parts"),
                     _weighted(("near_misses", 2, {"flips": 3 * places["places"]}),
                               ("rewire", 2, places), ("exchange", 2, places),
                               ("vertex", 3, places), ("triple", 1, {})),
                     _call("improve_by_flips", kicks=kicks)]
        case "triangle", False:
            slots = [_call("random_triangle", kind=_call("Triangle"), density=density),
                     _either("mate_one_point", "mate_union_intersection"), _call("mutate_one_edge")]
        case _:
            slots = []
    # fmt: on
    named = dict(zip(("individual", "mate", "mutate", "improve"), slots, strict=False))
    return named | {"select": _call("select_tournament")}
