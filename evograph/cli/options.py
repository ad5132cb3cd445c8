"""The groups of options that commands share. Each field's docstring is its help."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Group, Parameter

from evograph.cli.lists import read_names, read_orders, read_tiers

__all__ = ["Known", "Limits", "Output", "Search", "Table", "Trust"]

Names = Annotated[list[str] | None, Parameter(metavar="A,B,C", allow_leading_hyphen=True)]


def _group(title: str) -> Parameter:
    return Parameter(name="*", group=Group.create_ordered(title))


@_group("Search")
@dataclass(frozen=True, kw_only=True)
class Search:
    """What to search for, and how."""

    score: str = "ebic"
    "ebic, bic or aic; for DAGs also bdeu or bge."
    penalty: float = 1.0
    "The factor on the complexity term. Higher gives fewer edges."
    family: str | None = None
    (
        "By default adaptive, which finds how each column is best read. Under another score than "
        "ebic, the columns' types decide. DAGs: gaussian, discrete, mixed, additive or "
        "conditional-gaussian. Undirected: gaussian, discrete, homogeneous or heterogeneous."
    )
    algorithm: str = "memetic"
    (
        "memetic, elitist, frontier, annealing, greedy or random. For DAGs also exact; for "
        "undirected models also forward, backward, edwards-havranek or exhaustive."
    )
    genome: str | None = None
    "For DAGs, ordering or edge-states."
    knowledge: Path | None = None
    "A Tetrad knowledge file of tiers, and of required and forbidden edges."
    start: Path | None = None
    "A graph file or saved result to start from."
    seed: int = 0
    "The same seed gives the same graph, unless a time limit ends the search."


@_group("What comes first and last")
@dataclass(frozen=True, kw_only=True)
class Known:
    """What is known of the directions."""

    roots: Names = None
    "Columns that no other causes, such as age or a randomised treatment."
    sinks: Names = None
    "Columns that cause no other, such as the final outcome."
    tiers: Annotated[Names, Parameter(metavar="'A,B<C'")] = None
    "Groups of columns, earliest first, with * for all others: 'age,sex < * < death'."

    def keywords(self) -> dict[str, Any]:
        """Give the options of `Knowledge` that were chosen."""
        readers = {"roots": read_names, "sinks": read_names, "tiers": read_tiers}
        return {name: readers[name](value) for name, value in vars(self).items() if value}


@_group("Limits and scale")
@dataclass(frozen=True, kw_only=True)
class Limits:
    """When to stop, and how to spread the work."""

    time_limit: float | None = None
    "Seconds to use. Without any limit, the search stops once it stalls."
    generations: int | None = None
    "The most generations."
    evaluations: int | None = None
    "The most graphs to score."
    stall: int | None = None
    "Stop after so many generations without a better graph."
    islands: int = 1
    "The number of populations that search side by side."
    n_jobs: int = 1
    "Workers for islands, separate searches and resamples; -1 for one on each core."
    checkpoint: Path | None = None
    "Keep the search in this file, and resume from it if it exists."


@_group("Table")
@dataclass(frozen=True, kw_only=True)
class Table:
    """How to read the table."""

    columns: Names = None
    "The columns to use. By default, all."
    exclude: Names = None
    "Columns to leave out."
    discrete: Names = None
    'All the discrete columns among the numeric ones; "" for none.'
    ordinal: Names = None
    "Columns whose levels are in order. For text, give it: 'size=small<medium<large'."
    continuous: Names = None
    "Columns that are measurements, whatever they look like."
    counts: str | None = None
    "The column that says how many observations each row stands for."
    no_counts: bool = False
    "Treat a column called count or the like as a variable."
    missing: str | None = None
    (
        "keep (default): the adaptive family uses every row, and others drop a few. few: drop "
        "incomplete rows, up to 10%. drop: any number. level: a missing cell is a level."
    )
    copies: str | None = None
    "once (default): count equal rows once if chance cannot explain them. keep: count all."
    missing_values: Names = None
    "The cells that mean missing, in place of the usual markers."
    decimal: str | None = None
    "The decimal mark, where the cells leave it open."
    header: Annotated[bool | None, Parameter(negative="--no-header")] = None
    "Whether the file has a row of names. By default that is inferred."
    sheet: str | None = None
    "The name of a workbook's sheet."
    encoding: str | None = None
    "The table's encoding, such as cp1251, shift_jis or gbk, if it is not Unicode."

    def keywords(self) -> dict[str, Any]:
        """Give the options of `Dataset` that were chosen."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        if given.pop("no_counts"):
            given["counts"] = False
        options = {
            name: read_names(value) if isinstance(value, list) else value
            for name, value in given.items()
        }
        if self.ordinal is not None:
            options["ordinal"] = read_orders(self.ordinal)
        return options


@_group("Stability")
@dataclass(frozen=True, kw_only=True)
class Trust:
    """How to resample."""

    stability: int | None = None
    "Repeat the search on so many resamples (100 is usual), and say how often each edge recurs."
    resampling: str = "subsample"
    "subsample or bootstrap."


@_group("Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    """What to print and write."""

    table: bool = False
    "Print each edge's probability, strength, coefficient and score lost."
    alternatives: bool = False
    "Print the near-best models."
    output: Annotated[list[Path], Parameter(alias="-o", metavar="PATH", show_default=False)] = (
        field(default_factory=list)
    )
    "Write the graph, or draw it (.svg, .png, .pdf), as the name ends. May be repeated."
    format: str | None = None
    "The format of the graph files. Without any, print the graph in this format and nothing else."
    graph: str = "found"
    "Which graph to write: found (firm arrows only), dag (as scored) or consensus (of resamples)."
    edges: Path | None = None
    "Write the table of edges as CSV."
    save: Path | None = None
    "Save the whole result as JSON, for the command show."
    report: Path | None = None
    "Write a self-contained HTML page."
