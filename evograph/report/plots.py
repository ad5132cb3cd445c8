"""Plots of a search: its convergence, its frontier and its stages."""

import itertools

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes

from evograph.foundation.errors import EvographError, check_choice, import_extra
lazy from evograph.results.result import Result

__all__ = ["plot"]

_BLUE, _ORANGE, _GREY = "#1f6fb2", "#c8501e", "#9aa5b1"


def plot(result: Result, kind: str, ax: Axes | None = None) -> Axes:
    """Plot on the given axes, or on a new pyplot figure."""
    painters = {"convergence": _convergence, "frontier": _frontier, "stages": _stages}
    check_choice("plot", kind, painters)
    if kind == "stages" and not result.details.get("stages"):
        raise EvographError("Only the algorithms 'annealing' and 'frontier' have stages to plot.")
    if ax is None:
        ax = import_extra("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    painters[kind](result, ax)
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _scale_gaps(ax: Axes) -> None:
    """Show small and large score differences at once."""
    lowest, highest = min(ax.dataLim.y0, 0), max(ax.dataLim.y1, 1)
    if highest - lowest > 100:
        ax.set_yscale("symlog", linthresh=10)
        ax.yaxis.set_major_formatter("{x:,.0f}")
        ax.set_ylim(1.5 * lowest - 1, 1.5 * highest)
    else:
        margin = 0.06 * (highest - lowest)
        ax.set_ylim(lowest - margin, highest + margin)
    ax.set_ylabel("score above the result's")
    ax.legend(frameon=False)


def _convergence(result: Result, ax: Axes) -> None:
    log = pd.DataFrame(result.records, columns=["evaluations", "best", "median"], dtype=float)
    gaps = (log[["best", "median"]] - result.score).replace(np.inf, np.nan)
    spent = log["evaluations"]
    ax.step(spent, gaps["median"], where="post", color=_GREY, label="population's median")
    ax.step(spent, gaps["best"], where="post", color=_BLUE, label="best so far")
    ax.plot(spent[gaps["best"] <= 1e-6][:1], [0][: len(log)], "o", color=_ORANGE, label="result")
    ax.set_xlabel("graphs scored")
    ax.set_xlim(left=0)
    ax.locator_params(axis="x", integer=True, nbins=5)
    ax.xaxis.set_major_formatter("{x:,.0f}")
    _scale_gaps(ax)


def _frontier(result: Result, ax: Axes) -> None:
    frontier, rivals = result.frontier, result.alternatives
    lowest = frontier.groupby("edges")["score"].min() - result.score
    ax.plot(rivals["edges"], rivals["difference"], "x", color=_GREY, label="near-best models")
    ax.plot(lowest.index, lowest, "-", color=_BLUE, linewidth=1)
    ax.plot(frontier["edges"], frontier["score"] - result.score, ".", color=_BLUE, label="frontier")
    ax.plot([result.graph.n_edges], [0], "o", color=_ORANGE, label="result")
    ax.set_xlabel("edges")
    ax.locator_params(axis="x", integer=True, min_n_ticks=1)
    _scale_gaps(ax)


def _stages(result: Result, ax: Axes) -> None:
    stages = pd.DataFrame(result.details["stages"])
    places = np.arange(1, len(stages) + 1)
    phases = stages.groupby("phase", sort=False)
    for (phase, rows), colour in zip(phases, itertools.cycle(["#c9d1d9", "#8fb8dc", _BLUE])):
        ax.bar(places[rows.index], rows["adjacencies"], color=colour, label=phase)
    ax.set(xlabel="stage", ylabel="adjacencies allowed (bars)")
    ax.set_ylim(top=1.25 * max(stages["adjacencies"].max(), 1))
    ax.locator_params(integer=True)
    ax.legend(frameon=False, ncols=3, loc="upper center")
    penalties = ax.twinx()
    penalties.plot(places, stages["penalty"], "o-", color=_ORANGE, markersize=4)
    penalties.set_ylabel("penalty (line)", color=_ORANGE)
    penalties.set_ylim(0, 1.25 * stages["penalty"].max() or 1)
    penalties.spines["top"].set_visible(False)
