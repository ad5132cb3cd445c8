"""What a command prints and writes, and the checks that spare a search whose output would fail."""

import io
import os
import sys
import tempfile
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import ExitStack, suppress
from functools import partial
from itertools import combinations, product
from pathlib import Path

import pandas as pd

from evograph.cli.options import Output
from evograph.cli.wording import without_python
from evograph.foundation.errors import EvographError, check_choice, import_extra
from evograph.foundation.writing import write_atomically
from evograph.graphs.formats import FORMATS, format_of, graph_to_text, write_graph
from evograph.graphs.graph import Graph
from evograph.graphs.kinds import Kind
from evograph.report.drawing import PICTURES, check_drawable
from evograph.results.result import Result

__all__ = ["check_contents", "check_paths", "deliver"]

_ARROWS_ONLY = ("bnlearn", "lavaan")


def check_paths(
    output: Output, *, inputs: Iterable[Path | None], checkpoint: Path | None = None
) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output."""
    named = [*output.output, output.edges, output.save, output.report, checkpoint]
    paths = [path for path in named if path]
    for path in paths:
        _check_writable(path)
    for path, source in product(paths, filter(None, inputs)):
        if _is_same_file(path, source):
            raise EvographError(f"Cannot write {path}: it is an input of this command.")
    for path, other in combinations(paths, 2):
        if _is_same_file(path, other):
            raise EvographError(f"Cannot write {path} twice. Give each output its own name.")


def _check_writable(path: Path) -> None:
    target = path.expanduser().resolve()
    try:
        with suppress(FileNotFoundError):
            target.stat()  # unlike `exists`, this reports a name that no file can have
        if target.exists() and not target.is_file():
            raise EvographError(f"Cannot write {path}: it is a folder or a device, not a file.")
        if target.exists() and not os.access(target, os.W_OK):
            raise EvographError(f"Cannot write {path}: it is read-only.")
        tempfile.TemporaryFile(dir=target.parent).close()
    except FileNotFoundError:
        raise EvographError(f"Cannot write {path}: no such folder takes new files.") from None
    except OSError as error:
        raise EvographError(f"Cannot write {path}: {error.strerror}.") from error


def _is_same_file(first: Path, second: Path) -> bool:
    first, second = first.expanduser().resolve(), second.expanduser().resolve()
    return first == second or (first.exists() and second.exists() and first.samefile(second))


def _is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURES


def _prints_graph(output: Output) -> bool:
    return output.format is not None and all(map(_is_picture, output.output))


def check_contents(
    output: Output, columns: Sequence[Hashable], kind: Kind, *, resampled: bool
) -> None:
    """Refuse a format that is unknown, needs a missing extra, or cannot hold these columns."""
    check_choice("--graph", output.graph, ("found", "dag", "consensus"))
    if output.graph == "dag" and not kind.has_dag:
        raise EvographError(f"A search for {kind.plural} has no DAG. Leave out --graph dag.")
    if output.graph == "consensus" and not resampled:
        raise EvographError("--graph consensus needs resamples. Search with --stability 100.")
    if output.format is not None:
        check_choice("graph format", output.format, FORMATS)
    if output.report:
        import_extra("matplotlib", "plot")
        import_extra("pygraphviz", "plot")
    formats = {output.format}
    for path in output.output:
        if _is_picture(path):
            check_drawable(Graph(columns))
        elif flag := {".json": "--save", ".html": "--report"}.get(path.suffix.lower()):
            raise EvographError(f"--output writes graphs and pictures. For {path}, use {flag}.")
        else:
            formats.add(format_of(path, output.format))
    for format in sorted(filter(None, formats)):
        if format in _ARROWS_ONLY and output.graph != "dag":
            remedy = "Add --graph dag" if kind.has_dag else "Choose another format"
            raise EvographError(f"The {format} format cannot hold undirected edges. {remedy}.")
        graph_to_text(Graph(columns), format)
    if output.edges:
        graph_to_text(Graph(columns), "edges")


def deliver(result: Result, output: Output) -> None:
    """Print a result and write its files. If one of these fails, the others still happen."""
    graph = _chosen_graph(result, output)
    steps: list[Callable[[], object]] = [partial(_print, result, graph, output)]
    # If Ctrl-C came before there was a consensus, no other graph may pass for it.
    missing = output.graph == "consensus" and result.stability is None
    for path in [] if missing else output.output:
        if _is_picture(path):
            steps.append(partial((result if graph is result.graph else graph).draw, path))
        else:
            steps.append(partial(write_graph, graph, path, output.format))
    if output.save:
        steps.append(partial(result.save, output.save))
    if output.edges:
        steps.append(partial(_write_edges, result, output.edges))
    if output.report:
        steps.append(partial(result.report, output.report))
    with ExitStack() as stack:
        for step in reversed(steps):
            stack.callback(step)


def _chosen_graph(result: Result, output: Output) -> Graph:
    if output.graph == "consensus" and result.stability is not None:
        return result.stability.consensus()
    return result.dag if output.graph == "dag" else result.graph


def _print(result: Result, graph: Graph, output: Output) -> None:
    if output.format is not None and _prints_graph(output):
        print(graph_to_text(graph, output.format).removesuffix("\n"), flush=True)
        for note in result.data.notes:
            print(note, file=sys.stderr)
        return
    printed = result.summary() if output.table or result.stability else str(result)
    print(without_python(printed), flush=True)
    if graph is not result.graph:
        title = "The DAG that was scored:" if output.graph == "dag" else "Consensus of resamples:"
        print(title, *str(graph).splitlines(), sep="\n  ")
    if output.alternatives:
        rivals = result.alternatives[["difference", "changes"]].itertuples(index=False)
        lines = [f"{difference:+8.2f}  {changes}" for difference, changes in rivals]
        print("Near-best models, by score above this one's:", *lines, sep="\n")


def _write_edges(result: Result, path: Path) -> None:
    # The edge list keeps names from turning into a spreadsheet's formulas, and reads back.
    listed = io.StringIO(graph_to_text(result.graph, "edges"))
    table = pd.read_csv(listed, dtype=str, na_filter=False).join(result.edges.iloc[:, 3:])
    write_atomically(path, table.to_csv(index=False, lineterminator="\n"))
