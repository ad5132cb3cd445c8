"""Reading the tables, graphs and knowledge that a command names."""

import os
from collections.abc import Hashable, Iterable
from pathlib import Path

import evograph as eg
from evograph.cli.options import Known, Table
from evograph.cli.wording import with_flags
from evograph.data.dataset import Dataset
from evograph.foundation.errors import EvographError
from evograph.graphs.formats import read_graph, respelled
from evograph.graphs.graph import Graph, GraphLike
from evograph.graphs.knowledge import Knowledge
from evograph.graphs.queries import scored_graph
from evograph.models.fit import dataset_for

__all__ = ["load_graph", "read_knowledge", "read_table", "read_with_graph"]


def read_table(file: Path | None, table: Table, result: eg.Result | None = None) -> Dataset:
    """Read a file, or without one the example. A result brings its column types."""
    if table.no_counts and table.counts is not None:
        raise EvographError("Give --counts or --no-counts, not both.")
    dataset = dataset_for(eg.example() if file is None else file, result, table.keywords())
    dataset.notes = tuple(map(with_flags, dataset.notes))
    return dataset


def read_knowledge(
    file: Path | None, known: Known | None, max_parents: int | None
) -> Knowledge | None:
    """Join a knowledge file and what the flags say, if there is any of these."""
    flags = known.keywords() if known else {}
    if file is None and max_parents is None and not flags:
        return None
    written = {} if file is None else Knowledge.read(file).to_dict()
    if "tiers" in written and "tiers" in flags:
        raise EvographError(f"{file} has tiers already. Give them there or in --tiers, not both.")
    return Knowledge(**written, **flags, max_parents=max_parents)


def load_graph(file: Path, columns: Iterable[Hashable] = (), *, scored: bool = False) -> Graph:
    """Read a graph file, or a saved result's claimed or scored graph.

    A node takes the column's name that it spells.
    """
    if file.suffix.lower() == ".json":
        result = eg.Result.load(file)
        return respelled(scored_graph(result) if scored else result.graph, columns)
    return read_graph(file, names=columns)


def read_with_graph(file: Path, table: Table, text: str) -> tuple[Dataset, GraphLike | str]:
    """Read a table with a graph file or a clique formula, or with a saved result, as that did."""
    is_file = os.path.exists(text)  # noqa: PTH110 (pathlib raises on a formula too long for a name)
    result = eg.Result.load(text) if is_file and text.lower().endswith(".json") else None
    dataset = read_table(file, table, result)
    if result is not None and set(result.space.columns) <= set(dataset.columns):
        return dataset, result
    if is_file:
        return dataset, load_graph(Path(text), dataset.columns, scored=True)
    try:
        return dataset, Graph.from_formula(text, dataset.columns).to_formula()
    except EvographError as error:
        if any(sign in text for sign in "+,:*"):
            raise
        as_formula = "" if Path(text).suffix else f" {error}"
        raise EvographError(f"There is no file {text}, nor is it a formula.{as_formula}") from error
