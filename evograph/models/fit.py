"""Fitting a given graph to a table."""

import ast
import os
from contextlib import suppress
from dataclasses import replace
from typing import Any

from evograph.data.dataset import DataLike, Dataset, as_dataset
from evograph.foundation.errors import plain_interrupts
from evograph.foundation.options import check_options
from evograph.graphs.graph import Graph, GraphLike
from evograph.graphs.queries import scored_graph
from evograph.scores.reading import Reading, Scale
lazy from evograph.families.adaptive.adaptation import adapt
lazy from evograph.families.registry import FAMILIES
lazy from evograph.models.adaptive.dag import AdaptiveModel
lazy from evograph.models.adaptive.table import ReadTable
lazy from evograph.models.adaptive.undirected import AdaptiveUndirectedModel
lazy from evograph.models.ancestral import AncestralModel
lazy from evograph.models.dag import DagModel
lazy from evograph.models.undirected import UndirectedModel

__all__ = ["dataset_for", "fit", "reading_for"]

_OF_ONE_FILE = ("decimal", "header", "sheet", "encoding")


@plain_interrupts()
def fit(
    data: DataLike, graph: GraphLike | str, family: str | None = None, **options: Any
) -> DagModel | UndirectedModel | AncestralModel:
    """Fit a graph by maximum likelihood.

    Parameters
    ----------
    data
        A DataFrame, a 2-D array, the path of a table, or a `Dataset`.
    graph
        A result, whose column types and reading are kept; a DAG, a pattern (any of whose DAGs is
        fitted) or an undirected graph; or a clique formula such as ``"smoke:phys + family"``.
        A graph with bidirected edges, or a PAG, is fitted by RICF. Columns that it leaves out are
        unconnected.
    family
        As in `learn_dag` or `learn_undirected`. By default a result's own. For a bare graph the
        columns' types decide, so that the fit compares with other programs', unless missing cells
        or ``ordinal`` call for ``"adaptive"``.
    **options
        Those of `Dataset`.

    Returns
    -------
    DagModel, UndirectedModel or AncestralModel
        With ``loglik``, ``n_params``, ``bic``, ``deviance``, ``df``, ``parameters`` and
        ``summary()``, and ``sample``, ``log_likelihood``, ``predict`` and ``write``.

    Raises
    ------
    EvographError
        If the family cannot hold the graph, or the likelihood has no maximum that can be reached.

    Examples
    --------
    >>> eg.fit(eg.example(), eg.Graph(directed=[("altitude", "rainfall")])).n_params
    17
    """
    dataset, family = dataset_for(data, graph, options), family or _family_of(graph)
    if isinstance(graph, str):
        if family != "adaptive":
            return UndirectedModel(dataset, graph, family)
        graph = Graph.from_formula(graph, dataset.columns)
    scored = scored_graph(graph)
    if scored.form.has_hidden:
        return AncestralModel(dataset, scored, family)
    plain = DagModel if scored.form.has_arrows else UndirectedModel
    is_classical = family is None and not (dataset.n_missing or "ordinal" in dataset.options)
    if is_classical or not _adapts(dataset, family):
        return plain(dataset, scored, None if family == "adaptive" else family)
    table = ReadTable(dataset, reading_for(dataset, graph, "adaptive"))
    if (same := _plain_family(table, has_arrows=scored.form.has_arrows)) is None:
        return (AdaptiveModel if scored.form.has_arrows else AdaptiveUndirectedModel)(table, scored)
    model = plain(dataset, scored, same)
    model.family, model.reading = "adaptive", table.reading
    return model


def _adapts(dataset: Dataset, family: str | None) -> bool:
    """Tell whether the adaptive family is meant. Unasked, it passes over data that it refuses."""
    return dataset.has_rows and (family == "adaptive" or (family is None and not dataset.excluded))


def _plain_family(table: ReadTable, *, has_arrows: bool) -> str | None:
    """Name the family that is the same model as a reading, if there is one."""
    if table.missing.any() or table.reading.curved:
        return None
    dataset = table.dataset
    if any(scale != "values" for scale in table.scales[dataset.n_discrete :]):
        return None
    if not dataset.n_discrete:
        return "gaussian"
    if table.reading.has_tables and not len(dataset.scales):
        return "discrete"
    if has_arrows or dataset.one_offs or any(each.is_ordered for each in table.variables):
        return None
    return "homogeneous" if len(dataset.scales) else "discrete"


def _family_of(graph: object) -> str | None:
    """Give the built-in family that a result or a model has, or None for anything else."""
    family = getattr(graph, "settings", {}).get("family", getattr(graph, "family", None))
    return family if family in FAMILIES else None


def dataset_for(data: DataLike, graph: Any, options: dict[str, Any]) -> Dataset:
    """Read a table as the result or the fitted model ``graph`` read its own, if it is one."""
    check_options(options, Dataset)
    if isinstance(data, Dataset):
        return as_dataset(data, **options)
    if hasattr(graph, "settings"):
        types, (source, former) = graph.data.types, _spelled_options(graph.settings["data"])
    elif hasattr(graph, "dataset"):
        types, source, former = (
            graph.dataset.describe(),
            graph.dataset.source,
            graph.dataset.options,
        )
    else:
        return Dataset(data, **options)
    is_file = isinstance(data, str | os.PathLike)
    if not (is_file and os.fspath(data) == source):  # type: ignore[arg-type]
        former = {name: value for name, value in former.items() if name not in _OF_ONE_FILE}
    dataset = Dataset(data, **former | options)
    found = dataset.describe()
    wrong = {name: kind for name, kind in types.items() if found.get(name, kind) != kind}
    if not wrong or options.keys() & {"discrete", "continuous", "ordinal"}:
        return dataset
    # These rows are not the searched ones, and would be typed otherwise.
    ordinal, found = former.get("ordinal", ()), found | wrong
    typed: dict[str, Any] = {
        kind: [name for name in found if found[name] == kind and name not in ordinal]
        for kind in ("discrete", "continuous")
    }
    typed["columns"] = [name for name in found if wrong.get(name) != "set aside"]
    return Dataset(data, **former | typed | options)


def _spelled_options(call: str) -> tuple[str | None, dict[str, Any]]:
    """Give the path and the options in a result's settings, which spell them as Python."""
    source, options = None, {}
    with suppress(SyntaxError):
        if isinstance(tree := ast.parse(call, mode="eval").body, ast.Call):
            source = getattr(tree.args[0], "value", None)
            for keyword in tree.keywords:
                with suppress(ValueError):  # a name such as a date, whose column's type is kept
                    options[str(keyword.arg)] = ast.literal_eval(keyword.value)
    return source, options


def reading_for(dataset: Dataset, graph: object, family: str | None = None) -> Reading:
    """Give the reading that comes with a graph, or that its family or the table implies."""
    family, first = family or _family_of(graph), dataset.n_discrete
    if not _adapts(dataset, family):
        scales: dict[Any, Scale] = dict.fromkeys(dataset.names, "values")
        scales |= dict.fromkeys(dataset.names[:first], "levels")
        curved = dataset.names[first:] if family == "additive" else ()
        return Reading(scales, curved, has_tables=first == len(scales))
    held: Reading | None = getattr(graph, "reading", None)
    if held is None:
        return adapt(dataset).reading
    kept = {
        name: scale
        for node, name in enumerate(dataset.names)
        if (scale := held.scales.get(name)) not in (None, "values" if node < first else "levels")
    }
    if len(kept) == len(dataset.names):
        return held
    fresh = adapt(dataset).reading
    return replace(
        fresh,
        scales=fresh.scales | {name: held.scales[name] for name in kept},
        codes=fresh.codes | held.codes,
        fences=fresh.fences | held.fences,
    )
