"""The commands, and how their faults reach the terminal."""

import sys
from collections.abc import Sequence
from pathlib import Path

from cyclopts import App, CycloptsError, Parameter

import evograph as eg
from evograph.foundation.errors import EvographError

__all__ = ["main"]

app = App(
    name="evograph",
    help=eg.__doc__,
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    result_action="return_value",
)


@app.command
def dag(
    file: Path | None = None,
    /,
    *,
    example: bool = False,
    score: str = "ebic",
    penalty: float = 1.0,
    time_limit: float | None = None,
    seed: int = 0,
) -> None:
    """Search for the causal graph behind a table."""
    if example == (file is not None):
        raise EvographError("Give either a file or --example.")
    data = file or eg.example()
    print(eg.learn_dag(data, score=score, penalty=penalty, time_limit=time_limit, seed=seed))


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command and give its exit status."""
    try:
        app(arguments, print_error=False, exit_on_error=False)
    except (CycloptsError, EvographError) as error:
        print("evograph:", error, file=sys.stderr)
        return 1
    return 0
