"""Plots of a study: anytime curves, the time to a target, diversity, effects and ranks."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from evograph.foundation.arrays import Floats
from evograph.foundation.errors import EvographError, check_choice, import_extra
from evograph.foundation.options import check_options
lazy from evograph.studies.study import Study

__all__ = ["plot_study"]

_UNITS = {
    "evaluations": "evaluations",
    "local_scores": "local scores",
    "cpu_seconds": "CPU seconds",
}
_DASHES = ("-", "--", ":", "-.")
_MOST_COLUMNS = 3


def plot_study(study: Study, kind: str, figure: Figure | None, **options: Any) -> Figure:
    """Draw on the given figure, or on a new one that pyplot does not know."""
    painters: dict[str, Callable[..., tuple[float, float]]] = {
        "anytime": _anytime,
        "ecdf": _ecdf,
        "effects": _effects,
        "ranks": _ranks,
        "diversity": _diversity,
    }
    check_choice("plot", kind, painters)
    check_options(options, painters[kind])
    if study.traces.empty:
        raise EvographError("Every run of the study failed, so there is nothing to plot.")
    drawn: Figure = figure or import_extra("matplotlib.figure", "plot").Figure()
    drawn.set_layout_engine("constrained")
    size = painters[kind](study, drawn, **options)
    if figure is None:
        drawn.set_size_inches(size)
    for ax in drawn.axes:
        ax.spines[["top", "right"]].set_visible(False)
    return drawn


def _literal(name: object) -> str:
    """Keep matplotlib from reading a user's name as a formula."""
    return str(name).replace("$", r"\$")


def _styles(study: Study) -> dict[str, dict[str, Any]]:
    """Give each variant a line of its own, which shows even where two coincide."""
    return {
        variant: {"color": f"C{place % 10}", "linestyle": _DASHES[place % 4], "linewidth": 1.6}
        for place, variant in enumerate(study.runs["variant"].unique())
    }


def _add_legend(study: Study, figure: Figure) -> float:
    """Name the lines, and say how many inches that takes."""
    styles, line = _styles(study), import_extra("matplotlib.lines", "plot").Line2D
    handles = [line([], [], **style) for style in styles.values()]
    figure.legend(handles, list(map(_literal, styles)), loc="outside right center", frameon=False)
    return 0.8 + 0.08 * max(map(len, styles))


def _scale_costs(ax: Axes, start: float, end: float, unit: str) -> None:
    ax.set(xscale="log", xlim=(start, 1.05 * end), xlabel=_UNITS[unit])
    ax.locator_params(axis="x", subs=(1, 3) if end < 100 * start else (1,))
    ax.xaxis.set_major_formatter("{x:,.7g}")
    ax.xaxis.set_minor_formatter("")


def _anytime(study: Study, figure: Figure) -> tuple[float, float]:
    problems = dict(iter(study.traces.groupby("problem", sort=False)))
    columns = 2 if len(problems) == 4 else min(len(problems), _MOST_COLUMNS)
    rows, styles = math.ceil(len(problems) / columns), _styles(study)
    for place, (problem, traces) in enumerate(problems.items()):
        ax = figure.add_subplot(rows, columns, place + 1)
        end = max(study.budgets[str(problem)], traces[study.unit].max())
        costs = np.geomspace(min(max(traces[study.unit].min(), end / 1000), end / 10), end, 200)
        for variant, runs in traces.groupby("variant", sort=False):
            gaps = [_gaps_at(costs, run, study.unit) for _, run in runs.groupby("seed")]
            quartiles = np.quantile(gaps, [0.25, 0.5, 0.75], axis=0, method="inverted_cdf")
            low, median, high = np.where(np.isfinite(quartiles), quartiles, np.nan)
            style = styles[str(variant)]
            ax.fill_between(costs, low, high, step="post", color=style["color"], alpha=0.13, lw=0)
            ax.step(costs, median, where="post", **style)
        _scale_costs(ax, costs[0], end, study.unit)
        ax.set_yscale("symlog", linthresh=1, linscale=0.6)
        ax.yaxis.set_major_formatter("{x:,.7g}")
        ax.set_ylim(-0.15, max(1.5 * ax.dataLim.y1, 1))
        ax.set_title(_literal(problem) if len(problems) > 1 else "")
        ax.set_ylabel("" if place % columns else "gap (median and quartiles)")
    return max(5, 3.6 * columns) + _add_legend(study, figure), max(4, 2.9 * rows)


def _gaps_at(costs: Floats, trace: pd.DataFrame, unit: str) -> Floats:
    """Give a run's best gap at each cost, which is infinite before its first graph."""
    return np.append(np.inf, trace["gap"])[np.searchsorted(trace[unit], costs, side="right")]


def _ecdf(study: Study, figure: Figure, *, within: float = 0.0) -> tuple[float, float]:
    ax, costs = figure.add_subplot(), study.cost_to_target(within)
    end = max(*study.budgets.values(), costs["cost"].max())
    start = min(costs["cost"].min() / 1.5, end / 10)
    for variant, style in _styles(study).items():
        own = costs.loc[costs["variant"] == variant, "cost"]
        reached = np.sort(own.dropna())
        shares = np.arange(len(reached) + 1) / len(own)
        ax.step([start, *reached, end], [*shares, shares[-1]], where="post", **style)
    _scale_costs(ax, start, end, study.unit)
    ax.set_ylim(-0.02, 1.02)
    ax.set_ylabel(f"share of runs {f'within {within:g} of' if within else 'at'} the best score")
    return 5 + _add_legend(study, figure), 4


def _effects(
    study: Study,
    figure: Figure,
    *,
    reference: str | None = None,
    measure: str = "score",
    by_problem: bool = False,
    confidence: float = 0.95,
) -> tuple[float, float]:
    table = study.compare(reference, measure=measure, by_problem=by_problem, confidence=confidence)
    if table.empty:
        raise EvographError("A plot of effects needs two variants or more.")
    reference = study.runs["variant"].iloc[0] if reference is None else reference
    ax = figure.add_subplot()
    ax.axvline(0, color="0.75", linewidth=1)
    is_clear = (table["p_holm"] < 1 - confidence).to_numpy()
    level = f"{1 - confidence:.2g} after Holm's correction"
    _draw_intervals(ax, table, is_clear, "C0", f"p < {level}")
    _draw_intervals(ax, table, ~is_clear, "white", "not significant")
    names = [": ".join(key) if by_problem else key for key in table.index]
    ax.set_yticks(range(len(table)), list(map(_literal, names)))
    ax.set(xlim=(-1.05, 1.05), ylim=(len(table) - 0.5, -0.5))
    ax.set_xlabel(
        f"rank-biserial effect on {measure}, with {confidence:.0%} interval\n"
        f"(right: higher than {_literal(reference)})"
    )
    figure.legend(loc="outside upper right", ncols=2, frameon=False)
    return 5 + 0.08 * max(map(len, names)), 1.5 + 0.32 * len(table)


def _draw_intervals(ax: Axes, table: pd.DataFrame, chosen: Any, fill: str, label: str) -> None:
    rows, places = table[chosen], np.flatnonzero(chosen)
    ax.hlines(places, rows["effect_low"], rows["effect_high"], color="C0")
    ax.plot(rows["effect"], places, "o", color="C0", markerfacecolor=fill, label=label)


def _diversity(study: Study, figure: Figure) -> tuple[float, float]:
    if "diversity" not in study.logs:
        raise EvographError("These runs were stored without their logs.")
    problems = dict(iter(study.logs.dropna(subset="diversity").groupby("problem", sort=False)))
    columns = 2 if len(problems) == 4 else min(len(problems), _MOST_COLUMNS)
    rows, styles, unit = math.ceil(len(problems) / columns), _styles(study), study.unit
    for place, (problem, logs) in enumerate(problems.items()):
        ax, end = figure.add_subplot(rows, columns, place + 1), study.budgets[str(problem)]
        costs = np.geomspace(min(max(logs[unit].min(), end / 1000), end / 10), end, 200)
        for variant, runs in logs.groupby("variant", sort=False):
            curves = [
                np.interp(costs, run[unit], run["diversity"], left=np.nan)
                for _, run in runs.groupby("seed")
            ]
            ax.plot(costs, np.median(curves, axis=0), **styles[str(variant)])
        _scale_costs(ax, costs[0], end, unit)
        ax.set_title(_literal(problem) if len(problems) > 1 else "")
        ax.set_ylabel("" if place % columns else "differing adjacencies (median)")
    return max(5, 3.6 * columns) + _add_legend(study, figure), max(4, 2.9 * rows)


def _ranks(
    study: Study,
    figure: Figure,
    *,
    measure: str = "score",
    higher_is_better: bool | None = None,
    by_seed: bool = False,
    confidence: float = 0.95,
) -> tuple[float, float]:
    """Draw Demšar's diagram, in which a bar joins variants that cannot be told apart."""
    table = study.ranks(
        measure, higher_is_better=higher_is_better, by_seed=by_seed, confidence=confidence
    )
    ranks, (critical, p) = table["mean_rank"], table[["critical_difference", "p"]].iloc[0]
    ax, count = figure.add_subplot(), len(ranks)
    reach = critical if p < 1 - confidence else math.inf
    ends = {ranks[ranks <= low + reach].max(): low for low in ranks.iloc[::-1]}
    bars = [(low, high) for high, low in ends.items() if ranks.between(low, high).sum() > 1]
    for level, (low, high) in enumerate(reversed(bars), 1):
        ax.plot([low - 0.03, high + 0.03], [level / 2] * 2, color="C0", linewidth=4, zorder=3)
    top = len(bars) / 2 + 1
    for place, (variant, rank) in enumerate(ranks.items()):
        is_left = place < count / 2
        depth, edge = (
            top + (place if is_left else count - 1 - place),
            0.8 if is_left else count + 0.2,
        )
        ax.plot([rank, rank, edge], [0, depth, depth], color="0.3", linewidth=1)
        label = f" {_literal(variant)} ({rank:.2f}) "
        ax.text(edge, depth, label, ha="right" if is_left else "left", va="center")
    bottom = top + math.ceil(count / 2) - 0.5
    ax.set(xlim=(0.8, count + 0.2), ylim=(bottom, 0), xticks=range(1, count + 1), yticks=[])
    ax.xaxis.tick_top()
    ax.spines["left"].set_visible(False)
    ax.spines["bottom"].set(position=("data", 0), bounds=(1, count))
    ax.set_title(
        f"mean rank by {_literal(measure)} "
        f"(critical difference {critical:.2f}, Friedman's p = {p:.2g})",
        fontsize="medium",
    )
    return 5.5 + 0.16 * max(map(len, ranks.index)), 1 + 0.3 * bottom
