"""Ready DEAP toolboxes, where a genome and a score meet."""

import copy
import importlib
import pkgutil
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from deap import base

from evograph.data.dataset import DataLike, Dataset, as_dataset
from evograph.families.registry import score_for
from evograph.foundation.errors import EvographError, check_choice
from evograph.foundation.options import check_options, options_of
from evograph.foundation.overtime import watching
from evograph.genomes.choice import select_tournament
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem, evaluate
from evograph.graphs.kinds import DAG, PAG, UNDIRECTED, Kind
from evograph.graphs.space import Space
from evograph.search import search_for
from evograph.search.budget import Budget
from evograph.search.preparation import Preparation, deferred_interrupt
lazy from evograph.graphs.knowledge import Knowledge

__all__ = [
    "dag_problem",
    "dag_toolbox",
    "genome_class",
    "genome_name",
    "pag_problem",
    "pag_toolbox",
    "populate",
    "problem_for",
    "sparsest_individual",
    "toolbox_for",
    "undirected_problem",
    "undirected_toolbox",
]

# A genome's module holds its class, and the one named *_operators beside it has `equip`.
_GENOMES = {
    "ordering": "ordering.Ordering",
    "edge-states": "edge_states.EdgeStates",
    "triangle": "triangle.Triangle",
    "edge-marks": "edge_marks.EdgeMarks",
}
_READING_SHARE = 0.6  # of a time limit, so that a family leaves the search some


def problem_for(
    kind: Kind,
    data: DataLike,
    *,
    knowledge: Knowledge | None = None,
    decomposable: bool = False,
    budget: Budget | None = None,
    **model: Any,
) -> Problem:
    """Set up a search for any kind of graph.

    ``model`` holds the score, penalty and family, and any options of `Dataset`.
    """
    if knowledge is not None and not hasattr(knowledge, "constrain"):
        raise EvographError(f"knowledge must be an eg.Knowledge, not {type(knowledge).__name__}.")
    if reading := {name: model.pop(name) for name in options_of(Dataset) if name in model}:
        data = as_dataset(data, **reading)
    dataset = as_dataset(data)
    reading_time = Preparation(budget, _READING_SHARE)
    with deferred_interrupt(budget) if budget else nullcontext():
        with watching(reading_time.out_of_time):
            score = score_for(kind, dataset, **model)
        dataset, preparation = score.source, Preparation(budget)
        whole = score.restrict(
            Space.unconstrained(
                dataset.names, kind=kind, columns=dataset.columns, n_discrete=dataset.n_discrete
            )
        )
        space = replace(whole, decomposable=decomposable)
        space = space if knowledge is None else knowledge.constrain(space, dataset.left_out)
        score = search_for(kind).prepared(score, whole, space, preparation)
    if reading_time.was_cut or preparation.was_cut:
        score.provisional = True
        score.caveats += (
            "There was no time to finish setting the score up for this table. So the score is "
            "provisional, and cannot be compared with that of another run.",
        )
    problem = Problem(score, space, knowledge)
    problem.posed.update(
        model, kind=kind, data=data, knowledge=knowledge, decomposable=decomposable
    )
    return problem


def dag_problem(
    data: DataLike,
    *,
    score: object = "ebic",
    penalty: float = 1.0,
    family: str | None = None,
    knowledge: Knowledge | None = None,
    budget: Budget | None = None,
    **options: Any,
) -> Problem:
    """Set up the score and the space of a search for a DAG. The options are `learn_dag`'s.

    The time limits of a ``budget`` and Ctrl-C cut short the pilots that set the score up, which
    is then marked as ``provisional``.

    Examples
    --------
    >>> eg.dag_problem(eg.example(), score="bic")
    <Problem: gaussian bic, DAGs over 8 variables>
    """
    check_options(options, dag_problem, Dataset)
    options |= {"score": score, "penalty": penalty, "family": family}
    return problem_for(DAG, data, knowledge=knowledge, budget=budget, **options)


def undirected_problem(
    data: DataLike,
    *,
    score: Any = "ebic",
    penalty: float = 1.0,
    family: str | None = None,
    knowledge: Knowledge | None = None,
    decomposable: bool = False,
    **options: Any,
) -> Problem:
    """Set up a search for an undirected graph. The options are `learn_undirected`'s.

    Examples
    --------
    >>> eg.undirected_problem(eg.example(), score="bic")
    <Problem: gaussian bic, graphs over 8 variables>
    """
    check_options(options, undirected_problem, Dataset)
    options |= {"score": score, "penalty": penalty, "family": family}
    return problem_for(UNDIRECTED, data, **options, knowledge=knowledge, decomposable=decomposable)


def pag_problem(
    data: DataLike,
    *,
    score: object = "ebic",
    penalty: float = 1.0,
    family: str | None = None,
    knowledge: Knowledge | None = None,
    **options: Any,
) -> Problem:
    """Set up a search for an ancestral graph. The options are `learn_pag`'s.

    Examples
    --------
    >>> eg.pag_problem(eg.example(), score="bic")
    <Problem: gaussian bic, ancestral graphs over 8 variables>
    """
    check_options(options, pag_problem, Dataset)
    options |= {"score": score, "penalty": penalty, "family": family}
    return problem_for(PAG, data, knowledge=knowledge, **options)


def genome_class(name: str) -> type[Genome]:
    """Give the built-in genome of this name."""
    kind: type[Genome] = pkgutil.resolve_name(f"{__package__}.{_GENOMES[name]}")
    return kind


def genome_name(kind: type[Genome]) -> str | None:
    """Name the built-in genome that a class is or descends from, if there is one."""
    ancestors = {f"{ancestor.__module__}.{ancestor.__name__}" for ancestor in kind.__mro__}
    names = (name for name, path in _GENOMES.items() if f"{__package__}.{path}" in ancestors)
    return next(names, None)


def sparsest_individual(*, problem: Problem, kind: type[Genome]) -> Genome:
    """Start from the required edges alone."""
    return kind.sparsest(problem.space)


def populate(n: int, *, toolbox: base.Toolbox) -> list[Genome]:
    """Make ``n`` individuals with whatever the toolbox's ``individual`` slot holds now."""
    return [toolbox.individual() for _ in range(n)]


def toolbox_for(
    problem: Problem, genome: str | type[Genome] | None = None, *, improve: bool = True
) -> base.Toolbox:
    """Fill a DEAP toolbox with a genome's default operators for a problem.

    Parameters
    ----------
    problem
        From `dag_problem`, `undirected_problem` or `pag_problem`. It is kept as ``problem``.
    genome
        A name, or a subclass of a built-in genome, such as ``creator.create`` makes.
        DAGs default to ``"ordering"`` with ``improve`` and to ``"edge-states"`` without. For a
        new `Genome`, individuals start without edges, and you register ``mate``, ``mutate`` and
        any ``improve``.
    improve
        Whether to register local improvement, with the start and operators that suit it.

    Examples
    --------
    >>> toolbox = eg.toolbox_for(eg.dag_problem(eg.example()))
    >>> toolbox.individual()
    <Ordering over 8 variables>
    """
    genomes = problem.space.kind.genomes
    if isinstance(genome, type) and issubclass(genome, Genome):
        kind, name = genome, genome_name(genome)
        if name is not None:
            check_choice("genome", name, genomes)
    else:
        name = genomes[0 if improve else -1] if genome is None else str(genome)
        check_choice("genome", name, genomes)
        kind = genome_class(name)
    toolbox = base.Toolbox()
    toolbox.problem = problem
    toolbox.register(
        "clone", copy.copy if kind.__module__.startswith("evograph.") else copy.deepcopy
    )
    toolbox.register("population", populate, toolbox=toolbox)
    toolbox.register("evaluate", evaluate, problem=problem)
    toolbox.register("select", select_tournament)
    if name is None:
        toolbox.register("individual", sparsest_individual, problem=problem, kind=kind)
    else:
        operators = importlib.import_module(f"{genome_class(name).__module__}_operators")
        operators.equip(toolbox, problem, kind, improve=improve)
    return toolbox


def dag_toolbox(
    data: DataLike,
    *,
    genome: str | type[Genome] | None = None,
    improve: bool = True,
    **options: Any,
) -> base.Toolbox:
    """Give `toolbox_for` the `dag_problem` of these data and options, in one call.

    Examples
    --------
    >>> toolbox = eg.dag_toolbox(eg.example(), score="bic")
    >>> eg.Memetic().run(toolbox).dag
    <Graph (dag): 8 nodes, 9 edges>
    """
    check_options(options, dag_toolbox, dag_problem, Dataset)
    return toolbox_for(dag_problem(data, **options), genome, improve=improve)


def undirected_toolbox(
    data: DataLike,
    *,
    genome: str | type[Genome] | None = None,
    improve: bool = True,
    **options: Any,
) -> base.Toolbox:
    """Give `toolbox_for` the `undirected_problem` of these data and options, in one call.

    Examples
    --------
    >>> eg.undirected_toolbox(eg.example()).individual()
    <Triangle over 8 variables>
    """
    check_options(options, undirected_toolbox, undirected_problem, Dataset)
    return toolbox_for(undirected_problem(data, **options), genome, improve=improve)


def pag_toolbox(
    data: DataLike,
    *,
    genome: str | type[Genome] | None = None,
    improve: bool = True,
    **options: Any,
) -> base.Toolbox:
    """Give `toolbox_for` the `pag_problem` of these data and options, in one call.

    Examples
    --------
    >>> eg.pag_toolbox(eg.example()).individual()
    <EdgeMarks over 8 variables>
    """
    check_options(options, pag_toolbox, pag_problem, Dataset)
    return toolbox_for(pag_problem(data, **options), genome, improve=improve)
