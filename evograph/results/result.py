"""What a search returns."""

import math
import os
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import pandas as pd
lazy from deap.tools import Logbook
lazy from matplotlib.axes import Axes

from evograph.foundation.arrays import Masks
from evograph.foundation.errors import EvographError
from evograph.genomes.genome import Genome
from evograph.genomes.problem import Problem
from evograph.graphs.graph import Edge, Graph
from evograph.graphs.space import Space
from evograph.results.description import describe, repeating_call, settings_of, what_differs
from evograph.results.frontier import Frontier
from evograph.results.search_record import DataSummary, Search, Tally
from evograph.scores.reading import Reading
lazy from evograph.graphs.stability import Stability
lazy from evograph.report.drawing import draw
lazy from evograph.report.notebook import result_html
lazy from evograph.report.page import write_page
lazy from evograph.report.plots import plot
lazy from evograph.results.alternatives import near_best
lazy from evograph.results.edge_table import measure_edges, with_posterior, with_stability
lazy from evograph.results.firmness import LEANING, claimed_graph
lazy from evograph.results.mark_posterior import sample_marks
lazy from evograph.results.posterior import Posterior, sample_posterior
lazy from evograph.results.result_file import load_result, save_result

__all__ = ["Result"]

_ALTERNATIVES, _MOST_RIVALS = 10, 8
_MOST_EDGES_ECHOED = 60


@dataclass(eq=False, repr=False)
class Result:
    """The best graph of a search, the evidence for it, and how the search went.

    Whatever takes work is computed when it is first asked for.

    Attributes
    ----------
    score
        The graph's score. Lower is better.
    stop_reason
        ``"stall"``, ``"time"``, ``"generations"``, ``"evaluations"``, ``"target"``,
        ``"local_scores"``, ``"optimal"``, ``"finished"``, ``"callback"`` or ``"interrupted"``.
    generations, evaluations, seconds
        What the search used.
    local_scores
        How many a search for a DAG worked out, as `Stop` counts them, or else None.
    models
        The `Frontier`. ``models[i]`` is the graph in row ``i`` of `frontier`.
    population
        The last population. It is not saved.
    details
        What is particular to the algorithm, such as annealing's stages.
    stability
        What `eg.edge_stability` last found for this result, or None.

    Examples
    --------
    >>> table = eg.example()[["rainfall", "irrigation", "soil moisture"]]
    >>> print(eg.learn_dag(table, family="gaussian"))
    Pattern of 3 variables with 2 edges, from 500 rows
      rainfall -> soil moisture
      irrigation -> soil moisture
    Score: ... (gaussian ebic, penalty 1; lower is better)
    The search stopped because it had stopped improving, after ... evaluations.
    Continuous: rainfall, irrigation, soil moisture
    """

    score: float
    stop_reason: str
    generations: int
    evaluations: int
    seconds: float
    space: Space
    equivalent: bool
    masks: Masks
    models: Frontier
    records: list[dict[str, float]]
    tallies: list[Tally]
    population: list[Genome] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    stability: Stability | None = None
    local_scores: int | None = None
    _search: Search | None = None

    # The graph.

    @cached_property
    def dag(self) -> Graph:
        """The DAG that was scored."""
        if self.space.kind.has_hidden:
            raise EvographError("A search for a PAG has no DAG. Use result.graph or result.mag.")
        if not self.space.kind.has_dag:
            raise EvographError("An undirected search has no DAG. Use result.graph.")
        return self.space.decode(self.masks)

    @cached_property
    def mag(self) -> Graph:
        """The ancestral graph that `learn_pag` scored. `eg.to_mag` makes it maximal."""
        if not self.space.kind.has_hidden:
            raise EvographError("Only a search for a PAG has an ancestral graph. Use learn_pag.")
        return self.space.decode(self.masks)

    @cached_property
    def pattern(self) -> Graph:
        """The pattern (CPDAG) of `dag` within the knowledge, the PAG of `mag`, or the graph."""
        return self.space.kind.pattern(self.space.decode(self.masks), self.space)

    @cached_property
    def best_guess(self) -> Graph:
        """The `pattern`, or the `dag` if the score tells equivalent DAGs apart."""
        return self.pattern if self.equivalent else self.space.decode(self.masks)

    @cached_property
    def graph(self) -> Graph:
        """What may be claimed: the best graph's edges, by default with an arrow only where firm.

        An arrow is firm if the knowledge requires it, or if it has a probability of 0.9 given the
        edge. Under a named family or another score the graph has all the arrows of `pattern`, and
        any firm ones that the shape of the distributions adds. A PAG has the marks that are
        wrong least often over the `posterior`.
        """
        return claimed_graph(self)

    @property
    def leaning(self) -> tuple[Edge, ...]:
        """The undirected edges of `graph` with a direction of probability 0.7 or more, that way."""
        if not (self.has_posterior and self.space.directed and self.graph.undirected):
            return ()
        both = [edge for a, b in self.graph.undirected for edge in ((a, b), (b, a))]
        forward = self.posterior.probabilities(both)[:, 1]
        return tuple(edge for edge, share in zip(both, forward, strict=True) if share >= LEANING)

    def _graph_of(self, masks: Masks) -> Graph:
        graph = self.space.decode(masks)
        return self.space.kind.pattern(graph, self.space) if self.equivalent else graph

    # The evidence.

    @property
    def has_posterior(self) -> bool:
        """Whether `posterior` is at hand. It needs a built-in score, and the data or a sample.

        After Ctrl-C, nothing samples until `posterior` itself is asked for.
        """
        if self._search is None or self.interrupted:
            return "posterior" in vars(self)
        return self._search.has_stock_evaluate and self.problem.score.has_likelihood

    @cached_property
    def posterior(self) -> Posterior:
        """Graphs sampled in proportion to exp(-score / 2), and the probability of each edge."""
        search = self.search
        if not (search.has_stock_evaluate and self.problem.score.has_likelihood):
            raise EvographError("A posterior needs a built-in score, which has a likelihood.")
        fit = (each for each in self.population if math.isfinite(sum(each.fitness.wvalues)))
        rivals = [masks for each in fit if not self.space.violation(masks := each.masks())]
        sample = sample_marks if self.space.kind.has_hidden else sample_posterior
        return sample(search, [self.masks, *rivals[:_MOST_RIVALS]])

    @property
    def expected_wrong_edges(self) -> float:
        """How many edges of `graph` the posterior expects to join a pair that is not adjacent."""
        graph = self.graph if self.space.kind.has_hidden else self.best_guess
        return float((1 - self.posterior.probabilities(graph.pairs)[:, 0]).sum())

    @property
    def edges(self) -> pd.DataFrame:
        """The edges of `graph`, with the evidence for each. What does not exist is NaN.

        ``p_edge`` is the probability that the pair is adjacent, and ``p_direction`` (DAGs only)
        the probability, given that, of its arrow or its likelier direction. ``strength`` is a
        partial correlation of normal scores, for any two columns that have an order.
        ``coefficient`` and ``standard_error`` (DAGs only) come from the target's regression on its
        parents in `dag`. ``partial_correlation`` is given the target's other parents, or in an
        undirected model all other variables. ``score_lost`` is the rise in the score without the
        edge. After `eg.edge_stability`, ``adjacency`` is the share of resamples that join the
        pair, and ``direction`` the share of those that agree with the edge's mark. A PAG has
        ``p_source`` and ``p_target``, the probabilities of the marks at its two ends given the
        edge, and no coefficients.

        Examples
        --------
        >>> edges = eg.learn_dag(eg.example()).edges
        >>> bool((edges["score_lost"] > 0).all())
        True
        """
        if self.stability is None:
            return self._measured_edges.copy()
        return with_stability(self._measured_edges, self.graph, self.stability)

    @cached_property
    def _measured_edges(self) -> pd.DataFrame:
        table = measure_edges(self.search, self.masks, self.graph)
        return with_posterior(table, self.graph, self.posterior) if self.has_posterior else table

    @property
    def alternatives(self) -> pd.DataFrame:
        """Up to ten other models that score nearly as well, with equivalent DAGs counted once.

        The columns are ``score``, its ``difference`` from this result's, ``edges``, the
        ``changes`` in words, and the ``graph``. They are the best among the frontier, the last
        population and their neighbours, so a distant rival may be missing.

        Examples
        --------
        >>> closest = eg.learn_dag(eg.example()).alternatives.iloc[0]
        >>> closest["changes"], bool(closest["difference"] > 0)
        ('add ...', True)
        """
        rivals = [(score, self._graph_of(masks)) for score, masks in self._near_best]
        best = self.best_guess
        rows = [(s, s - self.score, g.n_edges, what_differs(best, g), g) for s, g in rivals]
        return pd.DataFrame(rows, columns=["score", "difference", "edges", "changes", "graph"])

    @cached_property
    def _near_best(self) -> list[tuple[float, Masks]]:
        penalty = self.models.penalty or 0.0
        models = sorted(self.models.models.values(), key=lambda model: model.score(penalty))
        seen = [self.masks, *map(self.models.masks, models[: 2 * _ALTERNATIVES])]
        seen += [individual.masks() for individual in self.population]
        return near_best(self.search, seen, _ALTERNATIVES)

    @property
    def frontier(self) -> pd.DataFrame:
        """The best model seen at each complexity."""
        return self.models.table()

    # The search.

    @property
    def search(self) -> Search:
        """The problem, algorithm and toolbox that made this result."""
        if self._search is None:
            raise EvographError("This needs the data, which a saved result does not hold.")
        return self._search

    @property
    def problem(self) -> Problem:
        """The score, with its data, and the space."""
        return self.search.problem

    @cached_property
    def reading(self) -> Reading | None:
        """How the adaptive family read each column, and the cells that it discounted."""
        return self.problem.score.reading

    @cached_property
    def data(self) -> DataSummary:
        """The observations ``n`` and ``rows`` used, the columns' ``types``, and ``notes``."""
        return DataSummary.of(self.problem.dataset)

    @cached_property
    def settings(self) -> dict[str, Any]:
        """The options that repeat the run."""
        return settings_of(self.search, self.stop_reason)

    @property
    def call(self) -> str:
        """The `settings` as a Python call."""
        return repeating_call(self.settings, self.space.kind)

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C ended the search."""
        return self.stop_reason == "interrupted"

    @property
    def front(self) -> pd.DataFrame:
        """After a search with several objectives, each ``graph`` that no other beats in all."""
        if "front" not in self.details:
            raise EvographError("This search had one objective. Use result.frontier, or eg.Nsga2.")
        front = self.details["front"]
        return pd.DataFrame(front | {"graph": list(map(self._graph_of, front["graph"]))})

    @cached_property
    def logbook(self) -> Logbook:
        """DEAP's record of each generation."""
        logbook = Logbook()
        logbook.header = list(self.records[0]) if self.records else None
        logbook.extend(self.records)
        return logbook

    @property
    def operators(self) -> pd.DataFrame:
        """Each operator's calls and seconds, and how often its offspring beat their parents.

        Examples
        --------
        >>> eg.learn_dag(eg.example()).operators.columns.tolist()
        ['slot', 'operator', 'calls', 'seconds', 'offspring', 'improved', 'success_rate']
        """
        table = pd.DataFrame(map(vars, self.tallies), columns=[f.name for f in fields(Tally)])
        offspring = table["offspring"]
        table["success_rate"] = table["improved"] / offspring.where(offspring > 0)
        return table.sort_values(["slot", "operator"], ignore_index=True)

    # Keeping and showing it.

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON with the posterior and all else but the data and the population.

        Examples
        --------
        >>> path = getfixture("tmp_path") / "farm.json"
        >>> eg.learn_dag(eg.example()).save(path)
        >>> eg.Result.load(path).graph
        <Graph (pattern): 8 nodes, 9 edges>
        """
        save_result(self, path)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> Result:
        """Undo `save`. A damaged, foreign or newer file raises `EvographError`."""
        return load_result(path)

    def draw(self, path: str | os.PathLike[str]) -> None:
        """Draw the graph, with each edge's strength and stability, as SVG, PNG or PDF."""
        draw(self, path)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write a self-contained HTML page on the graph, its evidence, the search and the data."""
        write_page(self, path)

    def plot(self, kind: str = "convergence", ax: Axes | None = None) -> Axes:
        """Plot the ``"convergence"``, the ``"frontier"``, or annealing's ``"stages"``."""
        return plot(self, kind, ax)

    def summary(self) -> str:
        """Describe the result as printing does, with the evidence beside each edge."""
        return describe(self, table=True)

    def __str__(self) -> str:
        return describe(self)

    def __repr__(self) -> str:
        return describe(self, most=_MOST_EDGES_ECHOED)

    def _repr_html_(self) -> str | None:
        return result_html(self)
