"""Where a run stands between two generations, as plain data for a file or another process."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from evograph.algorithms.encoding import decode, encode
from evograph.algorithms.frontier import Frontier

if TYPE_CHECKING:
    from evograph.algorithms.run import Run

__all__ = ["restore", "snapshot_of"]

_ATTRIBUTES = (
    "generation",
    "stalled",
    "idle",
    "stop_reason",
    "best_score",
    "_best",
    "population",
    "state",
    "details",
    "records",
    "improvements",
)


def snapshot_of(run: Run) -> dict[str, Any]:
    """Give all that the rest of the run depends on, but for its algorithm, toolbox and limits."""
    values = {name: getattr(run, name) for name in _ATTRIBUTES}
    values["start"] = [run.admit(given) for given in run.start]
    return {
        "values": encode(values, run.problem.space),
        "frontier": run.frontier.to_data(),
        "rng": run.rng.bit_generator.state,
        "budget": run.budget.account(),
    }


def restore(run: Run, snapshot: dict[str, Any]) -> None:
    """Put a run of the same algorithm and toolbox where the snapshot was taken."""
    values = decode(snapshot["values"], run.problem.space, run.genome)
    for name in (*_ATTRIBUTES, "start"):
        setattr(run, name, values[name])
    run.frontier = Frontier.from_data(snapshot["frontier"], run.problem.space)
    run.rng.bit_generator.state = snapshot["rng"]
    run.budget.take_over(snapshot["budget"])
