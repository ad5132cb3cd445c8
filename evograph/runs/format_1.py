"""Files of format 1 hold only digests. These are the defaults that they were made with.

A definition that gives the same digests is the stored one, and gets a record as of today.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from evograph.foundation.errors import EvographError
from evograph.genomes.problem import Problem
from evograph.runs.definition import Record, chain_score, reposed
from evograph.runs.fingerprint import fingerprint

__all__ = ["former_parts", "former_problems", "former_searches"]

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


def former_problems(problem: Problem) -> Iterator[tuple[Problem, dict[str, str]]]:
    """Yield the problem with its digests: as it is, then under each former default family."""
    unsaid = problem.posed.get("family", ...) is None
    for family in (None, "gaussian", "discrete", "mixed", "homogeneous") if unsaid else (None,):
        with suppress(EvographError):  # the family does not suit the table
            former = reposed(problem, {"family": family}) if family else problem
            score, space = former.score, former.space
            rules = space.allowed, space.required, space.max_parents, space.decomposable
            model = score.family, score.name, score.penalty, f"{chain_score(former):.8g}"
            digests = {"knowledge": (space.kind.name == "dag", *rules), "score": model}
            data = {"data": former.dataset.fingerprint}
            yield former, data | {aspect: fingerprint(part) for aspect, part in digests.items()}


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
