"""What every genome is: a DEAP individual that decodes to a graph."""

import array
import copy
import functools
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from deap import base
from numpy.typing import ArrayLike

from evograph.foundation.arrays import Bools, Masks
from evograph.foundation.errors import EvographError
from evograph.genomes.choice import OneOf
from evograph.graphs.graph import Graph, GraphLike
from evograph.graphs.space import Space
from evograph.numerics.masks import pack, unpack

__all__ = [
    "Genome",
    "Minimise",
    "Repaired",
    "adjacency_from_masks",
    "masks_from_adjacency",
    "repair_all",
    "repaired",
]


class Minimise(base.Fitness):  # type: ignore[misc]
    """DEAP's fitness for a score, or for any number of objectives. Lower is better."""

    weights = (-1.0,)

    @property
    def values(self) -> tuple[float, ...]:
        """The objectives, or nothing before they are known."""
        return tuple([-value for value in self.wvalues])

    @values.setter
    def values(self, values: Iterable[float]) -> None:
        self.wvalues = tuple([-float(value) for value in values])

    @values.deleter
    def values(self) -> None:
        self.wvalues = ()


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
    """The class of ``fitness``. A subclass that raises an objective names another."""

    space: Space
    fitness: Any

    def __new__(cls, genes: Iterable[int], space: Space) -> Self:
        """Make an individual that has not been evaluated."""
        self = super().__new__(cls, cls.gene_type, genes)
        self.space, self.fitness = space, cls.fitness_type()
        return self

    def __init_subclass__(cls) -> None:
        """Check what a user's `masks` gives, before a kernel would fail on it obscurely."""
        if "masks" in vars(cls) and not cls.__module__.startswith("evograph."):
            cls.masks = _checking(cls.masks)  # type: ignore[method-assign, assignment]

    def masks(self) -> Masks:
        """Decode to a new array with one bit set a node: its parents, or its neighbours.

        `masks_from_adjacency` makes one, and describes it.
        """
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
        score = f", score {self.fitness.values[0]:.2f}" if len(self.fitness.wvalues) == 1 else ""
        return f"<{type(self).__name__} over {len(self.space)} variables{score}>"


def _checking(decode: Callable[[Genome], Any]) -> Callable[[Genome], Masks]:
    @functools.wraps(decode)
    def masks(self: Genome) -> Masks:
        found, shape = decode(self), self.space.allowed.shape
        if isinstance(found, np.ndarray) and found.dtype == np.int64 and found.shape == shape:
            return np.ascontiguousarray(found)
        given = f"{found.dtype} of shape {found.shape}" if isinstance(found, np.ndarray) else None
        raise EvographError(
            f"{type(self).__name__}.masks must return bit masks, an array of int64 of shape "
            f"{shape}, not {given or type(found).__name__}. eg.masks_from_adjacency makes them."
        )

    return masks


def masks_from_adjacency(adjacency: ArrayLike | pd.DataFrame, space: Space | None = None) -> Masks:
    """Turn an adjacency matrix into the masks that `Genome.masks` returns.

    Masks are an ``int64`` array with a row for each node and a word for each 64 nodes. Bit
    ``u % 64`` of ``masks[v, u // 64]`` is set if ``u`` is a parent, or a neighbour, of ``v``.

    Parameters
    ----------
    adjacency
        A square matrix whose cell in row ``u`` and column ``v`` is not 0 if ``u -> v``, symmetric
        for an undirected graph. An array goes by the nodes' numbers, those of ``space.names``.
    space
        Needed for a DataFrame, which goes by its labels.

    Examples
    --------
    >>> eg.masks_from_adjacency([[0, 1, 1], [0, 0, 1], [0, 0, 0]]).tolist()
    [[0], [1], [3]]
    """
    if isinstance(adjacency, pd.DataFrame):
        if space is None or not {*space.names} <= {*adjacency.index} & {*adjacency.columns}:
            raise EvographError(
                "A DataFrame needs the space, and a row and a column for each of its variables."
            )
        adjacency = adjacency.loc[list(space.names), list(space.names)].to_numpy()
    matrix = np.asarray(adjacency, np.bool_)
    if matrix.ndim != 2 or len(matrix) != matrix.shape[1]:
        raise EvographError(f"An adjacency matrix must be square, not of shape {matrix.shape}.")
    return pack(matrix.T)


def adjacency_from_masks(masks: Masks) -> Bools:
    """Undo `masks_from_adjacency`, for `Genome.from_masks`.

    Examples
    --------
    >>> eg.adjacency_from_masks(eg.masks_from_adjacency([[0, 1], [0, 0]])).tolist()
    [[False, True], [False, False]]
    """
    return unpack(masks).T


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
        return operator.among(
            {repaired(choice): weight for choice, weight in operator.weights.items()}
        )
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
