"""What every genome is: a DEAP individual that decodes to a graph."""

import array
import copy
import functools
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

from deap import base

from evograph.foundation.arrays import Masks
from evograph.genomes.choice import OneOf
from evograph.graphs.graph import Graph, GraphLike
from evograph.graphs.space import Space

__all__ = ["Genome", "Minimise", "Repaired", "repair_all", "repaired"]


class Minimise(base.Fitness):  # type: ignore[misc]
    """DEAP's fitness for one score, where lower is better."""

    weights = (-1.0,)


class Genome(array.array[int]):
    """An array of whole numbers with a ``fitness`` and a ``space``.

    A new genome defines `masks` and `from_masks`, and `repair` if an operator can break it.
    ``numpy.asarray(genome)`` is a writable view of the genes.

    Parameters
    ----------
    genes
        The genes, or their bytes.
    space
        The variables and constraints, shared by all individuals.

    Examples
    --------
    >>> individual = eg.dag_toolbox(eg.example()).individual()
    >>> isinstance(individual, eg.Genome), individual.fitness.valid, individual.fault()
    (True, False, None)
    """

    gene_type: ClassVar[str] = "b"
    """The `array` type code of one gene."""
    fitness_type: ClassVar[type[Any]] = Minimise
    """The class of ``fitness``. A subclass for several objectives names another."""

    space: Space
    fitness: Any

    def __new__(cls, genes: Iterable[int], space: Space) -> Self:
        """Make an individual that has not been evaluated."""
        self = super().__new__(cls, cls.gene_type, genes)
        self.space, self.fitness = space, cls.fitness_type()
        return self

    def masks(self) -> Masks:
        """Decode to a new array with one bit set a node: its parents, or its neighbours."""
        raise NotImplementedError

    @classmethod
    def from_masks(cls, masks: Masks, space: Space) -> Self:
        """Undo `masks`."""
        raise NotImplementedError

    @classmethod
    def sparsest(cls, space: Space) -> Self:
        """Make the individual with no more edges than the space requires."""
        return cls.from_masks(space.kind.sparsest(space), space)

    def repair(self) -> None:
        """Change the genes as little as is easy until `fault` finds nothing."""

    def fault(self) -> str | None:
        """Say how the individual breaks its genome's rules or its space, or give None."""
        return self.space.violation(self.masks())

    def to_graph(self) -> Graph:
        """Decode to a graph with the columns' names."""
        return self.space.decode(self.masks())

    @classmethod
    def from_graph(cls, graph: GraphLike, space: Space) -> Self:
        """Encode a named graph."""
        return cls.from_masks(space.encode(graph), space)

    def __copy__(self) -> Self:
        twin = array.array.__new__(type(self), self.gene_type, self)
        twin.__dict__.update(self.__dict__)
        twin.fitness = self.fitness.__deepcopy__({})
        return twin

    def __deepcopy__(self, memo: Any) -> Self:
        twin = self.__copy__()
        for name, value in vars(self).items():
            if name not in ("space", "fitness"):
                setattr(twin, name, copy.deepcopy(value, memo))
        return twin

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self), (self.tobytes(), self.space), vars(self)

    def __repr__(self) -> str:
        score = f", score {self.fitness.values[0]:.2f}" if self.fitness.valid else ""
        return f"<{type(self).__name__} over {len(self.space)} variables{score}>"


def repair_all[Individual: Genome](*individuals: Individual) -> tuple[Individual, ...]:
    """Repair offspring, and give them back as an operator does."""
    for individual in individuals:
        individual.repair()
    return individuals


def repaired(operator: Callable[..., Any]) -> Callable[..., tuple[Genome, ...]]:
    """Make any crossover or mutation safe, by repairing the offspring that it returns.

    Examples
    --------
    >>> from deap import tools
    >>> toolbox = eg.dag_toolbox(eg.example())
    >>> toolbox.register("mate", tools.cxOrdered)
    >>> toolbox.decorate("mate", eg.repaired)
    """
    if isinstance(operator, OneOf):
        return OneOf({repaired(choice): weight for choice, weight in operator.weights.items()})
    if isinstance(operator, functools.partial):  # a run looks for its options on the outside
        return functools.partial(repaired(operator.func), *operator.args, **operator.keywords)
    return Repaired(operator)


class Repaired:
    """What `repaired` gives. Unlike a closure, it can be pickled for other processes."""

    def __init__(self, operator: Callable[..., Any]) -> None:
        self.operator = operator
        functools.update_wrapper(self, operator, updated=())

    def __call__(self, *individuals: Genome, **options: Any) -> tuple[Genome, ...]:
        """Call the operator, and repair its offspring."""
        return repair_all(*self.operator(*individuals, **options))
