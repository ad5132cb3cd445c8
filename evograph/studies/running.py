"""Running a study: every variant on every problem with every seed, under equal budgets."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from itertools import product
from typing import Any

from deap import base

from evograph.data.dataset import DataLike
from evograph.foundation.errors import (
    EvographError,
    check_choice,
    check_count,
    plain_interrupts,
    quote,
)
from evograph.foundation.options import check_options
from evograph.genomes.binding import problem_of
from evograph.genomes.problem import Problem
from evograph.genomes.toolbox import dag_problem
from evograph.graphs.graph import Graph, GraphLike, as_graph
from evograph.graphs.kinds.dag import as_pattern
from evograph.runs.fingerprint import PYTHON, code_fingerprints, is_same_code
from evograph.runs.parallel import check_n_jobs, perform_all
from evograph.runs.run import Run, checked_callbacks
from evograph.runs.terminal import counted
from evograph.scores.dag.score import DagScore
from evograph.search.budget import Stop
from evograph.studies.resuming import resumed_cells, resumed_problems
from evograph.studies.store import open_store
from evograph.studies.study import COLUMNS, Study
from evograph.studies.trial import Outcome, Trial
from evograph.studies.variants import Variant, VariantLike, as_variant, leave_one_out

__all__ = ["ablate", "run_study"]

type ProblemLike = Problem | base.Toolbox | DataLike


@plain_interrupts()
def run_study(
    variants: Mapping[str, VariantLike],
    problems: Mapping[str, ProblemLike] | ProblemLike,
    *,
    budget: Stop | Mapping[str, Stop],
    seeds: int | Iterable[int] = 10,
    truth: GraphLike | Mapping[str, GraphLike] | None = None,
    metrics: Mapping[str, Callable[..., float]] | None = None,
    callbacks: Iterable[Callable[[Run], object]] | Callable[[Run], object] = (),
    store: str | os.PathLike[str] | None = None,
    retry: bool = False,
    n_jobs: int = 1,
    progress: bool | None = None,
) -> Study:
    """Run each variant on each problem with each seed.

    Parameters
    ----------
    variants
        By name: a `Variant`, an algorithm, a name such as ``"random"`` or ``"greedy"``, a toolbox,
        a function from a problem to a toolbox, or a `Peer`. `grid` and `leave_one_out` make such
        dicts.
    problems
        One, or a dict by name, from `dag_problem` or `undirected_problem`. A table stands for its
        `dag_problem`, and a toolbox for its own problem.
    budget
        ``Stop(cpu_seconds=...)``, ``Stop(local_scores=...)`` or ``Stop(evaluations=...)`` for each
        run, or a dict by problem. Only the first two are fair to variants without ``improve``
        beside ones with it. A run is judged by the graphs that it had found within its budget.
    seeds
        The seeds that all variants share, or how many.
    truth
        The true graph, or a dict of those known by problem, for the SHD and the other errors.
    metrics
        By name, functions from a run's `Result` to a number, for more columns of ``runs``. One
        with a parameter ``truth`` is handed the problem's.
    callbacks
        As in `Run`, but not charged to the budget. A dict that one returns goes into ``logs``.
    store
        A file that keeps each run as it finishes. A later call makes only the missing runs, so it
        may add seeds, variants and problems.
    retry
        Whether to make the store's failed runs again.
    n_jobs
        The number of workers, or -1 for one on each core.
    progress
        Whether to draw a progress bar. By default a terminal gets one.

    Returns
    -------
    Study
        The tables, comparisons and plots. A run that raised an error is a row with its message.

    Raises
    ------
    EvographError
        If the store was made for another definition.

    Examples
    --------
    >>> variants = {"default": "memetic", "random": "random"}
    >>> study = eg.run_study(variants, eg.example(), budget=eg.Stop(evaluations=500), seeds=3)
    >>> study.summary()["success"].to_dict()
    {'default': 1.0, 'random': 0.0}
    """
    check_n_jobs(n_jobs)
    if not isinstance(variants, Mapping) or not variants:
        raise EvographError('variants must be a dict by name, such as {"default": "memetic"}.')
    posed, seed_list = _problems(problems), _seeds(seeds)
    budgets, truths = _by_problem("budget", budget, posed), _by_problem("truth", truth, posed)
    unit = _unit([budgets.get(name) for name in posed])
    if unit == "local_scores" and not all(isinstance(p.score, DagScore) for p in posed.values()):
        raise EvographError("Only a DAG score that adds up has local scores. Budget cpu_seconds.")
    observers = _metrics(metrics), tuple(checked_callbacks(callbacks))
    with nullcontext() if store is None else open_store(store) as kept:
        resumed = posed if kept is None else resumed_problems(kept, posed)
        cells = _cells(variants, resumed, budgets, truths, observers)
        cells = cells if kept is None else resumed_cells(kept, cells, posed)
        outcomes = {} if kept is None else kept.outcomes
        digests = {k: code_fingerprints(v, with_mutable=True) for k, v in observers[0].items()}
        missing = [
            trial
            for trial in _in_rotation(cells, len(variants), seed_list)
            if not _serves(outcomes.get(trial.key), digests, retry)
        ]
        for key, outcome in counted(perform_all(missing, n_jobs), len(missing), "run", progress):
            outcomes[key] = outcome | {"metric digests": digests}
            if kept is not None:
                kept.add(key, outcomes[key])
    keys = [(*cell.key[:2], seed) for cell in cells for seed in seed_list]
    return Study.from_outcomes(
        {key: outcomes[key] for key in keys},
        unit=unit,
        budgets={name: budgets[name].limits()[unit] for name in posed},
    )


def ablate(
    problems: Mapping[str, ProblemLike] | ProblemLike,
    variant: VariantLike | None = None,
    **options: Any,
) -> Study:
    """Study a search without each of its operators and its population, beside two baselines.

    Parameters
    ----------
    problems
        As in `run_study`, and all for DAGs or all for undirected graphs.
    variant
        What to take apart. By default it is the default search, with the operators of the toolbox
        if ``problems`` is one.
    **options
        Those of `run_study`, of which ``budget`` is needed.

    Examples
    --------
    >>> study = eg.ablate(eg.example(), budget=eg.Stop(local_scores=100), seeds=2)
    >>> list(study.summary().index)
    ['full', 'without mate_...', ..., 'population of one', 'random search', 'greedy search']
    """
    check_options(options, run_study)
    if "budget" not in options:
        raise EvographError("An ablation needs a budget, such as eg.Stop(cpu_seconds=0.1).")
    if variant is None:
        variant = problems if isinstance(problems, base.Toolbox) else "memetic"
    full, posed = as_variant(variant), _problems(problems)
    variants, *others = (leave_one_out(problem, full) for problem in posed.values())
    if any(other.keys() != variants.keys() for other in others):
        raise EvographError("These problems have different operators. Ablate each kind apart.")
    algorithm = full.build(next(iter(posed.values())))[0]
    if getattr(algorithm, "population", 1) != 1 and not algorithm.has_several_objectives:
        variants["population of one"] = replace(full, settings={**full.settings, "population": 1})
    variants |= {"random search": Variant("random"), "greedy search": Variant("greedy")}
    return run_study(variants, posed, **options)


def _serves(outcome: Outcome | None, metrics: Mapping[str, Any], retry: bool) -> bool:
    """Tell whether a stored run will do, as it does if these metrics have measured it."""
    if outcome is None:
        return False
    if "error" in outcome["row"] and retry:
        return False
    stored = outcome.get("metric digests", {})
    return all(is_same_code(stored.get(name, {}), digests) for name, digests in metrics.items())


def _metrics(given: Any) -> dict[str, Callable[..., float]]:
    given = {} if given is None else given
    if not isinstance(given, Mapping) or not all(map(callable, given.values())):
        raise EvographError('metrics must be a dict of functions, such as {"n": lambda result: 1}.')
    if taken := [name for name in given if name in COLUMNS]:
        raise EvographError(f"A study has a column called {quote(taken)}. Rename the metric.")
    return {str(name): metric for name, metric in given.items()}


def _cells(
    variants: Mapping[str, VariantLike],
    problems: Mapping[str, Problem],
    budgets: Mapping[str, Stop],
    truths: Mapping[str, GraphLike | None],
    observers: tuple[Any, Any],
) -> list[Trial]:
    cells = []
    for name, problem in problems.items():
        true_graph = _comparable(truths.get(name), problem)
        for label, given in variants.items():
            variant = as_variant(given)
            algorithm, toolbox = variant.build(problem)
            key = str(label), name, 0
            search = algorithm, toolbox, variant.islands, budgets[name]
            cells.append(Trial(key, *search, true_graph, *observers, bool(variant.left_out)))
    scorers = (code_fingerprints(cell.toolbox.evaluate, with_mutable=True) for cell in cells)
    if len({digests.get(PYTHON) for digests in scorers}) > 1:
        raise EvographError(
            "The variants differ in evaluate, so their scores cannot be compared. To compare "
            "scores by their graphs, make a problem for each."
        )
    return cells


def _in_rotation(cells: list[Trial], n_variants: int, seeds: list[int]) -> list[Trial]:
    """Order the runs so that the variants alternate, and take turns to go first.

    The first run on a problem is slower, and a machine's speed drifts. Both then fall on all alike.
    """
    trials = []
    for turn, (seed, start) in enumerate(product(seeds, range(0, len(cells), n_variants))):
        for place in range(n_variants):
            cell = cells[start + (turn + place) % n_variants]
            trials.append(replace(cell, key=(*cell.key[:2], seed)))
    return trials


def _problems(given: Mapping[str, ProblemLike] | ProblemLike) -> dict[str, Problem]:
    if isinstance(given, list | tuple) or (isinstance(given, Mapping) and not given):
        raise EvographError('problems must be one problem, or a dict such as {"small": problem}.')
    posed = {}
    for name, item in (given if isinstance(given, Mapping) else {"problem": given}).items():
        item = problem_of(item) if isinstance(item, base.Toolbox) else item
        posed[str(name)] = item if isinstance(item, Problem) else dag_problem(item)
    return posed


def _seeds(given: int | Iterable[int]) -> list[int]:
    if not isinstance(given, Iterable):
        check_count("seeds", given, 1)
        return list(range(given))
    seeds = list(given)
    for seed in seeds:
        check_count("A seed", seed)
    if not seeds or len(set(seeds)) < len(seeds):
        raise EvographError("seeds must be a count, or a list of different seeds.")
    return list(map(int, seeds))


def _by_problem(option: str, given: Any, problems: Mapping[str, Problem]) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        return dict.fromkeys(problems, given)
    for name in given:
        check_choice(f"problem in {option}", str(name), problems)
    return {str(name): value for name, value in given.items()}


def _unit(budgets: list[Any]) -> str:
    units = {tuple(stop.limits()) if isinstance(stop, Stop) else () for stop in budgets}
    if units not in ({("evaluations",)}, {("local_scores",)}, {("cpu_seconds",)}):
        raise EvographError(
            "The budget must be eg.Stop(evaluations=...) for every problem, or likewise "
            "local_scores or cpu_seconds: no other limit is equal for all variants."
        )
    return units.pop()[0]


def _comparable(truth: GraphLike | None, problem: Problem) -> Graph | None:
    if truth is None:
        return None
    graph, space = as_graph(truth), problem.space
    if space.kind.has_hidden:
        graph = as_pattern(graph, like=Graph(space.columns, kind=space.kind.name))
    graph.check_nodes(space.columns)
    if graph.directed and not space.directed:
        raise EvographError("The truth of an undirected problem must be an undirected graph.")
    return as_pattern(graph) if problem.score.equivalent else graph
