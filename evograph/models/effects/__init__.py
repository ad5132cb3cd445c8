"""The total effect of one column on another."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy.special import stdtrit

from evograph.data.dataset import DataLike
from evograph.data.table import check_known
from evograph.foundation.errors import EvographError, check_number, plain_interrupts
from evograph.graphs.adjustment import Adjustment
from evograph.graphs.chordal import members, rows_of
from evograph.graphs.graph import GraphLike, as_graph
from evograph.graphs.patterns import to_dag
from evograph.graphs.queries import adjustment_set, adjustments_in, scored_graph
from evograph.models.adaptive.table import ReadTable
from evograph.models.effects.contrasts import Contrasts
from evograph.models.effects.pooling import completed_tables, pooled
from evograph.models.fit import dataset_for, reading_for
lazy from evograph.graphs.pags import covering_dag, to_mag

__all__ = ["effect"]

_MOST_DRAWS, _MOST_ANSWERS, _NEGLIGIBLE = 1000, 50, 0.002
_COLUMNS = ["estimate", "low", "high", "adjusted_for", "weight", "change", "level"]


@plain_interrupts()
def effect(
    data: DataLike,
    graph: GraphLike,
    cause: Hashable,
    outcome: Hashable,
    *,
    confidence: float = 0.95,
    **options: Any,
) -> pd.DataFrame:
    """Estimate the total effect of a cause on an outcome, under each graph that may be true.

    A DAG assumes that no column which the table lacks is a common cause of the two. A PAG does
    not, and has one answer or none.

    Parameters
    ----------
    data
        A DataFrame, a 2-D array, the path of a table, or a `Dataset`.
    graph
        A result, whose posterior weighs the DAGs; a pattern, whose DAGs weigh alike; or a DAG.
        Or else a PAG, a MAG, or the result of `learn_pag` for its ``graph``.
    cause, outcome
        Two columns, of any type.
    confidence
        The coverage of each interval, if its graph is right.
    **options
        Those of `Dataset`.

    Returns
    -------
    DataFrame
        The possible answers, the most probable first. The ``estimate`` lies between ``low`` and
        ``high``. It is what a ``change`` of the cause (``"+1"``, or from its first level to
        another) adds to the outcome's mean, or to the probability of the outcome's ``level``.
        ``adjusted_for`` is the optimal adjustment set, or None where the outcome does not descend
        from the cause. ``weight`` is the share of the DAGs in which that answer holds.

    Raises
    ------
    EvographError
        If a PAG or a MAG does not identify the effect.

    References
    ----------
    Maathuis, Kalisch and Bühlmann (2009). Estimating high-dimensional intervention effects from
    observational data. The Annals of Statistics 37.

    Examples
    --------
    >>> table = eg.example()
    >>> answers = eg.effect(table, eg.learn_dag(table), "pests", "harvest")
    >>> bool(answers.loc[0, "high"] < 0), answers.loc[0, "change"]
    (True, '+1')
    """
    check_number("confidence", confidence, 0.01, 0.9999)
    dataset, scored = dataset_for(data, graph, options), scored_graph(graph)
    for role, name in (("cause", cause), ("outcome", outcome)):
        check_known(role, [name], dataset.columns)
        if name in dataset.set_aside:
            raise EvographError(f"The {role} {name!r} was set aside as {dataset.set_aside[name]}.")
    answers: list[tuple[tuple[Hashable, ...] | None, float]]
    if scored.form.has_hidden:
        found, scored = adjustment_set(graph, cause, outcome), covering_dag(to_mag(scored))
        answers = [(None if found is None else tuple(found), 1.0)]
    else:
        answers = list(_answers(*_problems(graph, cause, outcome)))
    number = {name: node for node, name in enumerate(dataset.names)}
    for nodes, _ in answers:
        check_known("The adjustment", nodes or (), number)
    table = ReadTable(dataset, reading_for(dataset, graph))
    contrasts = Contrasts(table, number[cause], number[outcome])
    sets = {nodes: [number[n] for n in nodes] for nodes, _ in answers if nodes is not None}
    tables = completed_tables(table, to_dag(scored), contrasts.ends, list(sets.values()))
    rows = []
    for nodes, weight in answers:
        estimates = margins = np.zeros(len(contrasts.labels))
        if nodes is not None:
            estimates, variances, df = pooled(contrasts.estimate(sets[nodes], tables))
            margins = stdtrit(df, (1 + confidence) / 2) * np.sqrt(variances)
            nodes = tuple(sorted(nodes, key=dataset.columns.index))
        for label, estimate, margin in zip(contrasts.labels, estimates, margins, strict=True):
            rows.append((estimate, estimate - margin, estimate + margin, nodes, weight, *label))
    frame = pd.DataFrame(rows, columns=_COLUMNS)
    return frame if contrasts.is_of_levels else frame.drop(columns="level")


def _problems(
    graph: Any, cause: Hashable, outcome: Hashable
) -> tuple[Sequence[Hashable], dict[Adjustment, int]]:
    """Give the nodes in their numbered order, and each DAG's problem with how often it counts."""
    if not getattr(graph, "has_posterior", False):
        pattern = as_graph(graph)
        return pattern.nodes, dict.fromkeys(adjustments_in(pattern, cause, outcome), 1)
    adjustments_in(scored_graph(graph), cause, outcome)  # which checks the question
    space, draws = graph.space, graph.posterior.masks
    check_known("The question", [cause, outcome], space.names)
    dags = Counter(tuple(rows_of(masks)) for masks in draws[:: math.ceil(len(draws) / _MOST_DRAWS)])
    ends = space.index[cause], space.index[outcome]
    return space.names, {Adjustment(parents, *ends): count for parents, count in dags.items()}


def _answers(
    names: Sequence[Hashable], counts: dict[Adjustment, int]
) -> Iterator[tuple[tuple[Hashable, ...] | None, float]]:
    """Take the commonest optimal set, with all DAGs in which it is valid, and so on."""
    total, left = sum(counts.values()), [problem for problem in counts if problem.on_paths]
    found: dict[int | None, int] = {None: total - sum(map(counts.__getitem__, left))}
    while len(found) <= _MOST_ANSWERS and sum(found.values()) < total * (1 - _NEGLIGIBLE):
        votes = Counter[int]()
        for problem in left:
            votes[problem.optimal] += counts[problem]
        ((nodes, _),) = votes.most_common(1)
        served = {each for each in left if each.optimal == nodes or each.is_valid(nodes)}
        found[nodes] = sum(map(counts.__getitem__, served))
        left = [problem for problem in left if problem not in served]
    for chosen, count in sorted(found.items(), key=lambda item: -item[1]):
        if count:
            yield (
                None if chosen is None else tuple(names[v] for v in members(chosen)),
                count / total,
            )
