"""Reading the tables, graphs and knowledge that a command names."""

import os
from collections.abc import Hashable, Iterable
from pathlib import Path

import evograph as eg
from evograph.cli.options import Table
from evograph.cli.wording import with_flags
from evograph.data.dataset import Dataset
from evograph.foundation.errors import EvographError
from evograph.graphs.formats import read_graph
from evograph.graphs.formulas import from_formula
from evograph.graphs.graph import Graph
from evograph.graphs.knowledge import Knowledge

__all__ = ["graph_or_formula", "load_graph", "read_knowledge", "read_table", "saved_family"]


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
    return Knowledge.from_dict(known | {"max_parents": max_parents})


def load_graph(file: Path, columns: Iterable[Hashable] = ()) -> Graph:
    """Read a graph file or a saved result. A node takes the column's name that it spells."""
    graph = eg.Result.load(file).graph if file.suffix.lower() == ".json" else read_graph(file)
    spelled = {str(column): column for column in columns}
    name = {node: spelled.get(str(node), str(node)) for node in graph.nodes}
    arrows, links = ([(name[a], name[b]) for a, b in e] for e in (graph.directed, graph.undirected))
    return Graph(name.values(), arrows, links, kind=graph.kind)


def saved_family(text: str) -> str | None:
    """Give the built-in family of the saved result of this name, if it is one."""
    is_result = text.lower().endswith(".json") and os.path.exists(text)  # noqa: PTH110
    family: str | None = eg.Result.load(text).settings["family"] if is_result else None
    return None if family == "custom" else family


def graph_or_formula(text: str, columns: Iterable[Hashable]) -> Graph:
    """Read the file of this name if there is one, and otherwise a clique formula."""
    if os.path.exists(text):  # noqa: PTH110 (pathlib raises on a formula too long for a name)
        return load_graph(Path(text), columns)
    try:
        return from_formula(text, columns)
    except EvographError as error:
        if any(sign in text for sign in "+,:*"):
            raise
        as_formula = "" if Path(text).suffix else f" {error}"
        raise EvographError(f"There is no file {text}, nor is it a formula.{as_formula}") from error
