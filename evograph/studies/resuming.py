"""Matching a call to its store: stored settings replace defaults, and all else must agree."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from evograph.genomes.binding import problem_of
from evograph.genomes.problem import Problem
from evograph.runs import definition
from evograph.runs.definition import Record
from evograph.runs.fingerprint import code_fingerprints, fingerprint, is_same_code
from evograph.studies.store import Store
from evograph.studies.trial import Key, Outcome, Trial
lazy from evograph.runs.format_1 import former_parts, former_problem, former_searches

__all__ = ["budgets_in", "resumed_cells", "resumed_problems"]

_LIMITS = ("generations", "evaluations", "seconds", "cpu_seconds", "stall", "target")


def _check(differing: list[str], store: Store) -> None:
    advice = (
        "Use another name or path for what has changed. eg.Study.load opens the store as it is."
    )
    definition.check_same(dict.fromkeys(differing), f"The store {store.file}", advice)


def resumed_problems(store: Store, problems: Mapping[str, Problem]) -> dict[str, Problem]:
    """Give the problems under the defaults that they were stored with."""
    resumed, differing = dict(problems), []
    for name, problem in problems.items():
        record, misses = store.records.get((None, name), {}), list[str]()
        if digest := store.digests.get(f"problem {name}"):
            compare = partial(_differing, digest)
            resumed[name], misses = former_problem(problem, compare, record.get("edge_cost"))
        elif record:
            resumed[name], misses = definition.resumed_problem(record, problem)
        differing += [f"problem {name}"] * bool(misses)
    _check(differing, store)
    return resumed


def _differing(digest: str, parts: Mapping[str, str]) -> list[str]:
    return ["problem"] * (fingerprint(parts) != digest)


def resumed_cells(store: Store, cells: list[Trial], given: Mapping[str, Problem]) -> list[Trial]:
    """Give each variant on each problem as the store ran it, and enter the new ones there.

    Runs that cannot be told to be of the present variant are kept under another name.
    """
    records: dict[tuple[str | None, str], Record] = {}
    for cell in cells:
        variant, name, _ = cell.key
        if (None, name) not in records:
            records[None, name] = definition.problem_record(problem_of(cell.toolbox)) | {
                "unsaid": definition.unsaid(given[name]),
                "budget": cell.budget.limits(),
                "truth": fingerprint(cell.truth),
            }
        search = definition.search_record(cell.algorithm, cell.toolbox)
        records[variant, name] = {"search": search, "islands": cell.islands}
        if cell.callbacks:  # which can end a run, or change it
            records[variant, name]["callbacks"] = code_fingerprints(
                cell.callbacks, with_mutable=False
            )
    upgraded, differing = _upgraded(store, cells, records)
    stored, resumed, unsure = upgraded | store.records, [], []
    has_runs = store.with_sound_runs()
    # A new part of an ablation comes of today's defaults, so those it is compared with must too.
    keeps_settings = not any(cell.is_ablated and cell.key[:2] not in stored for cell in cells)
    for cell in cells:
        key, name = cell.key[:2], cell.key[1]
        then, now = stored.get((None, name), records[None, name]), records[None, name]
        differing += [aspect for aspect in ("budget", "truth") if then[aspect] != now[aspect]]
        if then := stored.get(key):
            now, parts = records[key], (cell.algorithm, cell.toolbox, problem_of(cell.toolbox))
            found = definition.resumed_search(then["search"], now["search"], *parts)
            differs = found.differing or then["islands"] != cell.islands
            if differs and key in has_runs:
                differing.append(f"variant {key[0]}")
            elif (
                differs
                or found.unsure
                or not _same_callbacks(then, now)
                or (not keeps_settings and _values(*found[:2]) != _values(*parts[:2]))
            ):
                unsure.append(key)
            else:
                cell = replace(cell, algorithm=found.algorithm, toolbox=found.toolbox)
                records[key] = then
        resumed.append(cell)
    _check(differing, store)
    store.define(records, unsure)
    return resumed


def _same_callbacks(then: Record, now: Record) -> bool:
    if "callbacks" not in then | now:
        return True
    return is_same_code(then.get("callbacks", {}), now.get("callbacks", {}))


def _values(algorithm: Any, toolbox: Any) -> list[Any]:
    return [part.get("value") for part in definition.search_record(algorithm, toolbox).values()]


def _former_budgets(limits: Mapping[str, Mapping[str, float]]) -> str:
    return fingerprint(
        {name: ["Stop", dict.fromkeys(_LIMITS) | dict(limits[name])] for name in limits}
    )


def _upgraded(
    store: Store, cells: list[Trial], records: Mapping[Any, Record]
) -> tuple[dict[Any, Record], list[str]]:
    """Give records to what format 1 stored, and say what does not have its digests."""
    names = [key.removeprefix("problem ") for key in store.digests if key.startswith("problem ")]
    cells = [cell for cell in cells if cell.key[1] in names and cell.key[:2] not in store.records]
    if not cells:
        return {}, []
    # One digest stands for all of the problems, so the call must have them all.
    if absent := [f"problem {name}" for name in names if (None, name) not in records]:
        return {}, absent
    upgraded, digests = {}, {}
    if (None, names[0]) not in store.records:
        digests["budget"] = _former_budgets({name: records[None, name]["budget"] for name in names})
        digests["truth"] = fingerprint({cell.key[1]: cell.truth for cell in cells})
    differing = [aspect for aspect in digests if digests[aspect] != store.digests[aspect]]
    for variant in dict.fromkeys(cell.key[0] for cell in cells):
        if digest := store.digests.get(f"variant {variant}"):
            own = {cell.key[1]: cell for cell in cells if cell.key[0] == variant}
            present = {name: records[variant, name]["search"] for name in own}
            guesses = [
                former_searches(present[name], problem_of(cell.toolbox), cell.algorithm)
                for name, cell in own.items()
            ]
            for guess in zip(*guesses, strict=True):
                searches = dict(zip(own, guess, strict=True))
                parts = {name: (*former_parts(searches[name]), own[name].islands) for name in own}
                if fingerprint(parts) == digest:
                    break
            else:  # The digest cannot tell a change of the user's from one of evograph's.
                searches = {name: {aspect: {} for aspect in present[name]} for name in own}
            for name, search in searches.items():
                search = {key: part if "value" in part else {} for key, part in search.items()}
                upgraded[variant, name] = {"search": search, "islands": own[name].islands}
    return upgraded, differing


def budgets_in(store: Store, outcomes: Mapping[Key, Outcome]) -> tuple[str, dict[str, float]]:
    """Give the unit of a store's budgets, and each problem's budget."""
    limits = {name: part["budget"] for (key, name), part in store.records.items() if key is None}
    rows = [(key[1], found["row"]) for key, found in outcomes.items() if "score" in found["row"]]
    timed = any(row["stop_reason"] == "time" for _, row in rows)
    unit = next((unit for limit in limits.values() for unit in limit), None)
    unit = unit or ("cpu_seconds" if timed else "evaluations")
    budgets = {name: limit[unit] for name, limit in limits.items()}
    # Format 1 kept only a digest. The runs bound the budgets, and mostly all problems had the same.
    bounds = {}
    for name in dict.fromkeys(key[1] for key in outcomes if key[1] not in budgets):
        own = [row for problem, row in rows if problem == name]
        spent = [row[unit] for row in own if row["stop_reason"] in ("time", "evaluations")]
        bounds[name] = min(spent, default=max((row[unit] for row in own), default=0))
    least = min(bounds.values(), default=0)
    for digits in range(-9, 10) if bounds else ():
        for guess in (round(least, digits), round(least - 0.5 * 10**-digits, digits)):
            for limit in (int(guess), float(guess)):
                if _former_budgets({name: {unit: limit} for name in bounds}) == store.digests.get(
                    "budget"
                ):
                    return unit, budgets | dict.fromkeys(bounds, limit)
    return unit, budgets | bounds
