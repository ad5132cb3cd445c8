"""The ways to search that a study compares."""

import dataclasses
import itertools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from deap import base

from evograph.algorithms.algorithm import Algorithm
from evograph.algorithms.named import algorithm_named
from evograph.foundation.errors import EvographError, check_choice, check_count, quote, suggest
from evograph.genomes.binding import (
    genome_of,
    innermost,
    named_choices,
    operator_name,
    problem_of,
    rebound,
)
from evograph.genomes.choice import OneOf
from evograph.genomes.genome import Genome
from evograph.genomes.ordering import Ordering
from evograph.genomes.ordering_operators import mutate_flip
from evograph.genomes.problem import Problem
from evograph.runs.variation import VARYING_SLOTS

__all__ = ["Variant", "VariantLike", "as_variant", "grid", "leave_one_out"]

type Operator = Callable[..., Any]
type VariantLike = Variant | Algorithm | str | base.Toolbox | Callable[[Problem], Any]


@dataclass(frozen=True)
class Variant:
    """An algorithm with its operators, for any problem. By default it is that of `learn_dag`.

    Parameters
    ----------
    algorithm
        A name, as in `learn_dag`, or a configured `Algorithm`.
    settings
        Changes to the algorithm's settings, such as ``{"population": 1}``.
    genome
        As in `toolbox_for`.
    toolbox
        A toolbox, whose operators are then handed each problem in turn, or a function that makes
        one for a problem.
    individual, select, mate, mutate
        Operators to put into those slots.
    improve
        An operator for that slot, or whether to have the genome's own. By default the algorithm
        decides, as in `learn_dag`. The genome and the other operators stay as they are. Where
        those cannot add an edge, a random `mutate_flip` takes the place of a local search that is
        left out.
    without
        The names of operators to leave out. A ``mate`` or ``mutate`` slot that is left empty
        passes individuals on unchanged.
    islands
        The number of islands.

    Examples
    --------
    >>> variant = eg.Variant("elitist", settings={"population": 10}, genome="ordering")
    >>> algorithm, toolbox = variant.build(eg.dag_problem(eg.example()))
    >>> algorithm
    Elitist(population=10, ...)
    """

    algorithm: str | Algorithm = "memetic"
    _: KW_ONLY
    settings: Mapping[str, Any] = field(default_factory=dict)
    genome: str | type[Genome] | None = None
    toolbox: base.Toolbox | Callable[[Problem], base.Toolbox] | None = None
    individual: Operator | None = None
    select: Operator | None = None
    mate: Operator | None = None
    mutate: Operator | None = None
    improve: Operator | bool | None = None
    without: str | tuple[str, ...] = ()
    islands: int = 1

    def __post_init__(self) -> None:
        check_count("islands", self.islands, 1)
        if self.toolbox is not None and self.genome is not None:
            raise EvographError("A variant's toolbox brings its own genome.")

    @property
    def left_out(self) -> tuple[str, ...]:
        """The names in ``without``."""
        return (self.without,) if isinstance(self.without, str) else tuple(self.without)

    def build(self, problem: Problem) -> tuple[Algorithm, base.Toolbox]:
        """Give the algorithm, and a toolbox for the problem.

        Examples
        --------
        >>> algorithm, toolbox = eg.Variant("greedy").build(eg.dag_problem(eg.example()))
        >>> algorithm.run(toolbox).stop_reason
        'finished'
        """
        algorithm: Any = algorithm_named(self.algorithm, problem.space.kind)
        if self.settings:
            known = dataclasses.fields(algorithm) if dataclasses.is_dataclass(algorithm) else ()
            for name in self.settings:
                check_choice(
                    f"setting of {type(algorithm).__name__}", name, [f.name for f in known]
                )
            algorithm = replace(algorithm, **self.settings)
        if self.toolbox is None:
            toolbox = algorithm.default_toolbox(problem, self.genome)
        else:
            toolbox = self.toolbox(problem) if callable(self.toolbox) else self.toolbox
            if problem_of(toolbox).space.kind != problem.space.kind:
                raise EvographError("One toolbox cannot search both DAGs and undirected graphs.")
            toolbox = rebound(toolbox, problem)
        for slot in ("individual", "select", *VARYING_SLOTS):
            if callable(operator := getattr(self, slot)):
                toolbox.register(slot, operator)
            elif operator is not None and not (slot == "improve" and isinstance(operator, bool)):
                raise EvographError(f"A variant's {slot} must be an operator, not {operator!r}.")
        had_improve = hasattr(toolbox, "improve")
        if self.improve is True and not had_improve:
            own = algorithm.default_toolbox(problem, genome_of(toolbox, problem), True)
            if not hasattr(own, "improve"):
                raise EvographError("This genome has no local search of its own. Give an operator.")
            toolbox.improve = own.improve
        toolbox = rebound(toolbox, problem)
        _leave_out(toolbox, self.left_out)
        if self.improve is False and hasattr(toolbox, "improve"):
            toolbox.unregister("improve")
        if had_improve and not hasattr(toolbox, "improve"):
            _keep_edges_within_reach(toolbox, problem)
        return algorithm, toolbox


def as_variant(given: VariantLike) -> Variant:
    """Accept a variant, an algorithm or its name, a toolbox, or a function that makes one."""
    if isinstance(given, Variant):
        return given
    if isinstance(given, str | Algorithm):
        return Variant(given)
    if isinstance(given, base.Toolbox) or (callable(given) and not isinstance(given, type)):
        return Variant(toolbox=given)
    raise EvographError(
        f"Expected an eg.Variant, an algorithm such as eg.Memetic() or a toolbox, not {given!r}."
    )


def _operators(toolbox: base.Toolbox) -> list[tuple[str, Operator]]:
    slots = [getattr(toolbox, slot) for slot in VARYING_SLOTS if hasattr(toolbox, slot)]
    return [named for slot in slots for named in named_choices(slot).items()]


def unchanged(*individuals: Genome) -> tuple[Genome, ...]:
    """Stand in for a slot's only operator when that is left out."""
    return individuals


def _keep_edges_within_reach(toolbox: base.Toolbox, problem: Problem) -> None:
    """Put a blind step in the place of the local search, if only that could add an edge."""
    flips = any(innermost(operator) is mutate_flip for _, operator in _operators(toolbox))
    if issubclass(genome_of(toolbox, problem), Ordering) and not flips:
        toolbox.register("improve", mutate_flip)


def _leave_out(toolbox: base.Toolbox, names: tuple[str, ...]) -> None:
    operators = _operators(toolbox)
    known = [name for name, _ in operators]
    for name in names:
        if name not in known:
            raise EvographError(
                f"No operator is called {name!r}.{suggest(name, known)} There are {quote(known)}."
            )
    unwanted = [operator for name, operator in operators if name in names]
    for slot in VARYING_SLOTS:
        if hasattr(toolbox, slot):
            setattr(toolbox, slot, _pruned(getattr(toolbox, slot), unwanted) or unchanged)
    if getattr(toolbox, "improve", None) is unchanged:
        toolbox.unregister("improve")


def _pruned(operator: Operator, unwanted: list[Operator]) -> Operator | None:
    if not isinstance(operator, OneOf):
        return None if operator in unwanted else operator
    rest = {_pruned(choice, unwanted): weight for choice, weight in operator.weights.items()}
    rest.pop(None, None)
    return operator.among(rest) if any(rest.values()) else None


def leave_one_out(problem: Problem, variant: VariantLike = "memetic") -> dict[str, Variant]:
    """Give a variant as ``"full"``, and again without each of its operators.

    Parameters
    ----------
    problem
        A problem of the kind to be studied, since DAGs and undirected graphs have other operators.
    variant
        What to take apart.

    Examples
    --------
    >>> list(eg.leave_one_out(eg.dag_problem(eg.example()), "elitist"))
    ['full', 'without mate_parent_sets', ...]
    """
    full = as_variant(variant)
    names = [name for name, used in _operators(full.build(problem)[1]) if used is not unchanged]
    ablated = {f"without {name}": replace(full, without=(*full.left_out, name)) for name in names}
    return {"full": full, **ablated}


def grid(
    variant: VariantLike = "memetic", /, **axes: Iterable[Any] | Mapping[str, Any]
) -> dict[str, Variant]:
    """Give a named variant for each combination of some values.

    Parameters
    ----------
    variant
        What the combinations have in common.
    **axes
        For any parameter of `Variant` or setting of the algorithm, a list of values, or a dict of
        them by the names to show.

    Examples
    --------
    >>> list(eg.grid("elitist", population=[10, 50], genome=["ordering"]))
    ['population=10, genome=ordering', 'population=50, genome=ordering']
    """
    common, own = as_variant(variant), {field.name for field in dataclasses.fields(Variant)}
    variants = {}
    for cell in itertools.product(*(_labelled(*axis) for axis in axes.items())):
        values = dict(zip(axes, (value for _, value in cell), strict=True))
        changed = replace(common, **{name: values[name] for name in values if name in own})
        settings = {name: values[name] for name in values if name not in own}
        name = ", ".join(label for label, _ in cell)
        variants[name] = replace(changed, settings={**changed.settings, **settings})
    return variants


def _labelled(axis: str, values: Iterable[Any] | Mapping[str, Any]) -> list[tuple[str, Any]]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise EvographError(f"The grid's {axis} must be a list of values, not {values!r}.")
    if not isinstance(values, Mapping):
        listed = list(values)
        values = {operator_name(item) if callable(item) else str(item): item for item in listed}
        if len(values) < len(listed):
            raise EvographError(f"Two of the grid's {axis} have one name. Give them in a dict.")
    return [(f"{axis}={label}", value) for label, value in values.items()]
