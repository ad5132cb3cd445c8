"""The commands, and how their faults reach the terminal."""

import atexit
import gc
import io
import os
import shlex
import sys
from collections.abc import Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, CycloptsError, Parameter

import evograph
from evograph.cli.options import Known, Limits, Output, Search, Table, Trust
from evograph.cli.wording import with_flags
from evograph.foundation.errors import EvographError
lazy from evograph.cli.compiling import compile_all
lazy from evograph.cli.effects import describe_effect
lazy from evograph.cli.inputs import load_graph, read_knowledge, read_table, read_with_graph
lazy from evograph.cli.outputs import check_contents, check_paths, deliver
lazy from evograph.cli.searching import Job
lazy from evograph.graphs.kinds import DAG, PAG, UNDIRECTED

__all__ = ["main"]

_FAULT, _USAGE, _INTERRUPTED, _CLOSED_PIPE = 1, 2, 130, 141
_SEARCH, _LIMITS, _TABLE, _TRUST, _OUTPUT = Search(), Limits(), Table(), Trust(), Output()
_KNOWN = Known()
_COMMAND_LINE: ContextVar[str] = ContextVar("command line")

app = App(
    name="evograph",
    help=evograph.__doc__,
    help_format="plaintext",
    help_epilogue="Try it on made-up data: evograph dag --example",
    default_parameter=Parameter(negative=()),
    result_action="return_int_as_exit_code_else_zero",
    suppress_keyboard_interrupt=False,
)


@app.command(sort_key=1)
def dag(
    file: Path | None = None,
    /,
    *,
    example: bool = False,
    max_parents: int | None = None,
    known: Known = _KNOWN,
    search: Search = _SEARCH,
    limits: Limits = _LIMITS,
    table: Table = _TABLE,
    trust: Trust = _TRUST,
    output: Output = _OUTPUT,
) -> int:
    """Search for the causal graph behind a table.

    Parameters
    ----------
    file
        A table: delimited text, Excel, Parquet, Stata, SPSS, or Tetrad's data or covariances.
    example
        Use a small made-up table in place of a file.
    max_parents
        The most parents that a variable may have.
    """
    job = Job(_COMMAND_LINE.get(), file, example, search, limits, table, trust, output)
    return _INTERRUPTED * job.run(DAG, known=known, max_parents=max_parents)


@app.command(sort_key=1.5)
def pag(
    file: Path | None = None,
    /,
    *,
    example: bool = False,
    max_parents: int | None = None,
    known: Known = _KNOWN,
    search: Search = _SEARCH,
    limits: Limits = _LIMITS,
    table: Table = _TABLE,
    trust: Trust = _TRUST,
    output: Output = _OUTPUT,
) -> int:
    """Search for the causal graph behind a table that may lack some common causes.

    Parameters
    ----------
    file
        A table whose columns have an order or two levels, or Tetrad's covariances.
    example
        Use a small made-up table in place of a file.
    max_parents
        The most parents that a variable may have.
    """
    job = Job(_COMMAND_LINE.get(), file, example, search, limits, table, trust, output)
    return _INTERRUPTED * job.run(PAG, known=known, max_parents=max_parents)


@app.command(sort_key=2)
def undirected(
    file: Path | None = None,
    /,
    *,
    example: bool = False,
    decomposable: bool = False,
    search: Search = _SEARCH,
    limits: Limits = _LIMITS,
    table: Table = _TABLE,
    trust: Trust = _TRUST,
    output: Output = _OUTPUT,
) -> int:
    """Search for the undirected graphical model of a table.

    Parameters
    ----------
    file
        A table: delimited text, Excel, Parquet, Stata, SPSS, or Tetrad's data or covariances.
    example
        Use a small made-up table in place of a file.
    decomposable
        Search decomposable models alone.
    """
    job = Job(_COMMAND_LINE.get(), file, example, search, limits, table, trust, output)
    return _INTERRUPTED * job.run(UNDIRECTED, decomposable=decomposable)


@app.command(sort_key=3)
def fit(file: Path, graph: str, /, *, family: str | None = None, table: Table = _TABLE) -> None:
    """Fit a given graph to a table by maximum likelihood.

    Parameters
    ----------
    file
        A table.
    graph
        A graph file, a saved result, or a clique formula such as "smoke:phys + family".
    family
        As for dag or undirected. By default a saved result's own.
    """
    print(evograph.fit(*read_with_graph(file, table, graph), family).summary())


@app.command(sort_key=3.5)
def effect(
    file: Path,
    cause: str,
    outcome: str,
    /,
    *,
    graph: Path | None = None,
    knowledge: Path | None = None,
    known: Known = _KNOWN,
    table: Table = _TABLE,
) -> None:
    """Estimate the total effect of one column on another.

    Parameters
    ----------
    file
        A table.
    cause
        The column that is changed.
    outcome
        The column that may respond.
    graph
        A saved result or a graph file. By default, the graph is searched for first.
    knowledge
        A Tetrad knowledge file for that search.
    """
    constraints = read_knowledge(knowledge, known, None)
    if graph is None:
        dataset = read_table(file, table)
        structure: Any = evograph.learn_dag(dataset, knowledge=constraints)
    elif constraints is None:
        dataset, structure = read_with_graph(file, table, str(graph))
    else:
        raise EvographError("Give --graph, or knowledge for a search, but not both.")
    names = {str(name): name for name in dataset.columns}
    ends = names.get(cause, cause), names.get(outcome, outcome)
    print(describe_effect(evograph.effect(dataset, structure, *ends), *ends))


@app.command(sort_key=4)
def compare(
    estimate: Path,
    truth: Path,
    /,
    *,
    patterns: Annotated[bool | None, Parameter(negative="--no-patterns")] = None,
) -> None:
    """Give the distances between two graphs, and the edges on which they differ.

    Parameters
    ----------
    estimate
        A graph file or a saved result.
    truth
        Another, to measure the first against.
    patterns
        Whether to replace a DAG by its pattern. By default, if the other graph is a pattern.
    """
    print(evograph.compare(load_graph(estimate), load_graph(truth), patterns=patterns))


@app.command(sort_key=5)
def show(file: Path, /, *, output: Output = _OUTPUT) -> None:
    """Print, draw or convert a saved result.

    Parameters
    ----------
    file
        What --save wrote.
    """
    check_paths(output, inputs=[file])
    result = evograph.Result.load(file)
    space, resampled = result.space, result.stability is not None
    check_contents(output, space.columns, space.kind, resampled=resampled)
    deliver(result, output)


@app.command(name="compile", sort_key=6)
def compile_kernels() -> None:
    """Compile all kernels now, as for a container image, so that no later run has to."""
    print("Compiling every kernel. This takes a few minutes.", flush=True)
    compile_all()
    print("Done.")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status. A fault that the user can mend takes one line."""
    if arguments is None:
        # The process is ours. Sweeping the libraries' objects, as they load and again at exit,
        # would take a quarter of a short run.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    tokens = list(sys.argv[1:] if arguments is None else arguments)
    _COMMAND_LINE.set(shlex.join(["evograph", *tokens]))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A file or a pipe gets UTF-8, whatever the locale. Not every console has every letter.
            encoding = None if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        status: int = app(tokens, print_error=False, exit_on_error=False)
        sys.stdout.flush()
    except CycloptsError as error:
        return _fail(str(error), _USAGE)
    except EvographError as error:
        return _fail(with_flags(str(error)), _FAULT)
    except KeyboardInterrupt:
        return _fail("Interrupted.", _INTERRUPTED)
    except MemoryError:
        return _fail("Out of memory. Try fewer rows or columns.", _FAULT)
    except BrokenPipeError:
        # Python flushes once more as it exits, which would fail again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _CLOSED_PIPE
    except OSError as error:
        return _fail(str(error), _FAULT)
    return status


def _fail(message: str, status: int) -> int:
    print("evograph:", *message.splitlines(), file=sys.stderr)
    return status
