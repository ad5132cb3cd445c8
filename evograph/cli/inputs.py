"""Reading the tables, graphs and knowledge that a command names."""

import os
from collections.abc import Hashable, Iterable
from pathlib import Path

import evograph as eg
from evograph.cli.options import Table
from evograph.cli.wording import with_flags
from evograph.data.dataset import Dataset
from evograph.foundation.errors import EvographError
from evograph.graphs.formats import read_graph, respelled
from evograph.graphs.graph import Graph
from evograph.graphs.knowledge import Knowledge
from evograph.models.fit import family_of

__all__ = ["graph_or_formula", "load_graph", "read_knowledge", "read_table"]


def read_table(file: Path | None, table: Table) -> Dataset:
    """Read a file, or without one the example."""
    if table.no_counts and table.counts is not None:
        raise EvographError("Give --counts or --no-counts, not both.")
    dataset = Dataset(eg.example() if file is None else file, **table.keywords())
    dataset.notes = tuple(map(with_flags, dataset.notes))
    return dataset


def read_knowledge(file: Path | None, max_parents: int | None) -> Knowledge | None:
    """Join a knowledge file and a limit on parents, if there is either."""
    if file is None and max_parents is None:
        return None
    known = {} if file is None else Knowledge.read(file).to_dict()
    return Knowledge(**known, max_parents=max_parents)


def load_graph(file: Path, columns: Iterable[Hashable] = ()) -> Graph:
    """Read a graph file or a saved result. A node takes the column's name that it spells."""
    return _load(file, columns)[0]


def _load(file: Path, columns: Iterable[Hashable]) -> tuple[Graph, str | None]:
    result = eg.Result.load(file) if file.suffix.lower() == ".json" else None
    graph = read_graph(file, names=columns) if result is None else respelled(result.graph, columns)
    return graph, family_of(result)


def graph_or_formula(text: str, columns: Iterable[Hashable]) -> tuple[Graph, str | None]:
    """Read the file of this name, or else a clique formula. A saved result also has a family."""
    if os.path.exists(text):  # noqa: PTH110 (pathlib raises on a formula too long for a name)
        return _load(Path(text), columns)
    try:
        return Graph.from_formula(text, columns), None
    except EvographError as error:
        if any(sign in text for sign in "+,:*"):
            raise
        as_formula = "" if Path(text).suffix else f" {error}"
        raise EvographError(f"There is no file {text}, nor is it a formula.{as_formula}") from error
