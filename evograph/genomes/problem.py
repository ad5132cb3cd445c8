"""A problem: the score to lower and the space to search."""

import copy
import math
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from evograph.data.dataset import Dataset
from evograph.foundation.arrays import Masks
from evograph.genomes.genome import Genome
from evograph.graphs.space import Space
from evograph.scores.dag.lookup import LocalScores
from evograph.scores.score import Evaluation, Score

__all__ = ["Problem", "evaluate"]


@dataclass(frozen=True, eq=False, repr=False)
class Problem:
    """A score and a space. An operator that needs either takes this as ``problem``.

    Attributes
    ----------
    score
        The score, which holds the data.
    space
        The variables, and what the knowledge and the family allow.
    knowledge
        The knowledge as the user gave it, if any.
    posed
        The arguments that set it up, by which a file can put its own in place of the defaults.

    Examples
    --------
    >>> eg.dag_problem(eg.example()).with_penalty(2).score.penalty
    2.0
    """

    score: Score
    space: Space
    knowledge: Any = None
    posed: dict[str, Any] = field(default_factory=dict, init=False)
    _workspaces: dict[Any, Any] = field(default_factory=dict, init=False)

    @property
    def dataset(self) -> Dataset:
        """The data."""
        return self.score.source

    def workspace[Workspace](self, kind: Callable[[Any, Space], Workspace]) -> Workspace:
        """Give this problem's own ``kind(score, space)``, such as a memo. It is never pickled."""
        if kind not in self._workspaces:
            self._workspaces[kind] = kind(self.score, self.space)
        workspace: Workspace = self._workspaces[kind]
        return workspace

    def local_score(
        self, node: Hashable, parents: Iterable[Hashable] = (), *, by: str | None = None
    ) -> float:
        """Give a node's share of a DAG's score under some parents. Answers are remembered.

        Parameters
        ----------
        node, parents
            The variables' names, or their numbers in ``space.names``.
        by
            ``"name"`` or ``"number"``. It is needed only where the names are numbers themselves.

        Examples
        --------
        >>> problem = eg.dag_problem(eg.example())
        >>> alone = problem.local_score("soil moisture")
        >>> problem.local_score("soil moisture", ["rainfall"]) < alone
        True
        """
        return self.workspace(LocalScores).of(
            node, tuple(parents) if type(parents) is not str else (parents,), by
        )

    def drop_workspaces(self) -> None:
        """Free their memory now. A toolbox refers to itself, so lingers until it is collected."""
        self._workspaces.clear()

    def with_penalty(self, penalty: float) -> Problem:
        """Give the same problem with another factor on the complexity."""
        return replace(self, score=self.score.repriced(penalty=penalty))

    def confined(self, edges: Masks) -> Problem:
        """Give the same problem on the adjacencies of ``edges`` alone."""
        return replace(self, space=self.space.confined(edges))

    def fresh(self) -> Problem:
        """Give a copy that shares the data but no cache, for another thread or a fair timing."""
        return replace(
            self,
            score=copy.deepcopy(
                self.score, {id(data): data for data in (self.dataset, self.score.dataset)}
            ),
        )

    def emptied(self) -> Problem:
        """Give a `fresh` copy whose local scores go on being counted with this problem's."""
        other = self.fresh()
        other.score.meter = self.score.meter
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.score, self.space, self.knowledge)

    def __repr__(self) -> str:
        return f"<Problem: {self.score.family} {self.score.name}, {self.space}>"


def evaluate(individual: Genome, *, problem: Problem) -> Evaluation:
    """Score an individual, for a toolbox's ``evaluate`` slot.

    Returns
    -------
    Evaluation
        A tuple of the score alone, with the attributes ``fit`` and ``complexity``. Where the score
        is not a finite number, it and the fit are infinite, so that the graph never wins.

    Examples
    --------
    >>> toolbox = eg.dag_toolbox(eg.example(), score="bic")
    >>> evaluation = evaluate(toolbox.individual(), problem=toolbox.problem)
    >>> evaluation == (evaluation.fit + evaluation.complexity,)
    True
    """
    evaluation = problem.score.evaluate(individual.masks())
    if math.isfinite(evaluation[0]):
        return evaluation
    unfit = Evaluation((math.inf,))
    unfit.fit, unfit.complexity = math.inf, evaluation.complexity
    return unfit
