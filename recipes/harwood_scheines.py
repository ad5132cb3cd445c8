"""Rerun the simulation study of Harwood and Scheines (2002, section 4) and draw its figures.

Run ``python -m recipes.harwood_scheines FOLDER``. It needs the ``benchmark`` extra.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cyclopts
import networkx as nx
import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import evograph as eg
from evograph.foundation.errors import import_extra
from evograph.foundation.writing import write_atomically
from evograph.graphs.error_rates import ErrorRates, error_rates

ROWS = 100
GROUPS = {  # by variables: the least and most mean indegree, and the number of data sets
    20: [(0.25, 1.0, 11), (1.05, 1.3, 11), (1.35, 1.75, 11), (1.8, 2.4, 10)],
    30: [(0.63, 0.9, 11), (0.93, 1.07, 10), (1.1, 1.27, 11), (1.33, 1.5, 10)],
}
SEARCHES = {
    "SEMGA, BIC": ("frontier", "bic"),
    "annealing, BIC": ("annealing", "bic"),
    "memetic, BIC": ("memetic", "bic"),
    "annealing, EBIC": ("annealing", "ebic"),
    "memetic, EBIC": ("memetic", "ebic"),
}
STYLES = {
    "PC": "k^-",
    "SEMGA, BIC": "C2s-",
    "annealing, BIC": "C3o-",
    "memetic, BIC": "C0D-",
    "annealing, EBIC": "C3o--",
    "memetic, EBIC": "C0D--",
}


def simulate(
    per_group: int | None = None, shrink: int = 1, seed: int = 0
) -> Iterator[tuple[dict[str, Any], eg.Graph, pd.DataFrame]]:
    """Give each data set's place in the design, its true DAG and its sample, group by group."""
    rng = np.random.default_rng(seed)
    for replicate in range(per_group or 11):
        for variables, groups in GROUPS.items():
            for least, most, count in groups:
                if replicate < (per_group or count):
                    size = variables // shrink
                    degree = min(2 * rng.uniform(least, most), size - 1)
                    dag = eg.random_dag(size, degree, seed=rng)
                    group = f"{least:.2f} to {most:.2f}"
                    design = {"variables": variables, "group": group, "replicate": replicate}
                    yield design, dag, eg.simulate_linear(dag, ROWS, seed=rng)


def pc_pattern(frame: pd.DataFrame) -> eg.Graph:
    """Run causal-learn's PC at level 0.05. Arrows that it leaves on a cycle lose their heads."""
    pc = import_extra("causallearn.search.ConstraintBased.PC", "benchmark").pc
    ends = pc(frame.to_numpy(), alpha=0.05, show_progress=False).G.graph
    names = frame.columns
    arrows = nx.DiGraph([(a, b) for a, b in np.argwhere((ends == -1) & (ends.T == 1))])
    directed = [(a, b) for a, b in arrows.edges if not nx.has_path(arrows, b, a)]
    others = [(a, b) for a, b in np.argwhere(ends) if not {(a, b), (b, a)} & set(directed)]
    named = ([(names[a], names[b]) for a, b in edges] for edges in (directed, others))
    return eg.Graph(names, *named, kind="pattern")


def measure(dag: eg.Graph, frame: pd.DataFrame, methods: list[str]) -> Iterator[dict[str, Any]]:
    """Give a row of errors and costs for each method on one data set."""
    for method in methods:
        started, row = time.process_time(), {"method": method, "true_edges": dag.n_edges}
        if method == "PC":
            pattern = pc_pattern(frame)
        else:
            algorithm, score = SEARCHES[method]
            result = eg.learn_dag(frame, algorithm=algorithm, score=score, progress=False)
            pattern = result.graph
            row |= {"score": result.score, "models": result.evaluations}
        row |= {"seconds": time.process_time() - started, "shd": eg.shd(pattern, dag)}
        yield row | error_rates(pattern, dag)._asdict()


def draw_models_scored(results: pd.DataFrame) -> Figure:
    """Draw the paper's Figure 1."""
    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    for method in ("SEMGA, BIC", "annealing, BIC"):
        rows = results[results["method"] == method]
        edges, models = rows["true_edges"], rows["models"] / 1000
        axes.plot(edges, models, STYLES[method][:-1], alpha=0.3, markersize=4)
        means = edges.groupby(rows["group"]).mean(), models.groupby(rows["group"]).mean()
        axes.plot(*means, STYLES[method], label=method)
    axes.set(xlabel="True edges", ylabel="Models scored (thousands)", ylim=(0, None))
    axes.set_title("20 variables: data sets and group means")
    axes.legend(frameon=False)
    return figure


def draw_errors(results: pd.DataFrame, title: str) -> Figure:
    """Draw the paper's Figure 2 or 3."""
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    for axes, rate in zip(figure.subplots(2, 2).flat, ErrorRates._fields, strict=True):
        for method, rows in results.groupby("method", sort=False):
            means = 100 * rows.groupby("group")[rate].mean()
            axes.plot(means.index, means, STYLES[str(method)], label=method, markersize=5)
        axes.set(title=rate.replace("_", " ").capitalize(), ylim=(0, None))
        axes.set(xlabel="Mean indegree", ylabel="% of possible errors")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    figure.suptitle(title)
    return figure


def summarise(results: pd.DataFrame) -> str:
    """Give the means of each method as a Markdown table, with the rates in per cent."""
    rates = list(ErrorRates._fields)
    means = results.groupby(["variables", "method"], sort=False)[[*rates, "shd"]].mean()
    means[rates] *= 100
    header = ["variables", "method", *(rate.replace("_", " ") for rate in rates), "SHD"]
    lines = [header, ["---"] * len(header)]
    for variables, method, *values in means.reset_index().itertuples(index=False):
        lines.append([str(variables), method, *(f"{value:.1f}" for value in values)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def compare_costs(results: pd.DataFrame) -> str:
    """Set annealing against SEMGA under BIC, and give its speed on 30 variables."""
    small, large = (results[results["variables"] == variables] for variables in GROUPS)
    ours, theirs, timed = (
        rows[rows["method"] == f"{name}, BIC"].reset_index()
        for rows, name in ((small, "annealing"), (small, "SEMGA"), (large, "annealing"))
    )
    excess = ours["score"] - theirs["score"]
    return (
        f"On {len(ours)} data sets of 20 variables, annealing scored "
        f"{ours['models'].sum() / theirs['models'].sum():.2f} times as many models as SEMGA.\n"
        f"Its BIC was lower on {(excess < -1e-4).sum()} and higher on {(excess > 1e-4).sum()}, "
        f"with a median difference of {excess.median():z.2f}.\n"
        f"On {len(timed)} of 30 variables it scored "
        f"{timed['models'].sum() / timed['seconds'].sum():,.0f} models a second, and took "
        f"{timed['seconds'].median():.1f} s (at most {timed['seconds'].max():.1f} s).\n"
        f"All searches together took {results['seconds'].sum() / 60:.1f} minutes of processor time."
    )


def main(
    folder: Path, *, per_group: int | None = None, shrink: int = 1, redraw: bool = False
) -> None:
    """Write ``results.csv`` and three figures, and print a summary.

    Parameters
    ----------
    folder
        Where to write.
    per_group
        The data sets in each indegree group, in place of the paper's 10 or 11.
    shrink
        Divide the numbers of variables by this, for a quick trial.
    redraw
        Start from the folder's ``results.csv``, and search nothing.
    """
    folder.mkdir(parents=True, exist_ok=True)
    table, rows = folder / "results.csv", list[dict[str, Any]]()
    for design, dag, frame in () if redraw else simulate(per_group, shrink):
        # As in the paper, SEMGA runs on 20 variables only.
        methods = [name for name in STYLES if design["variables"] == 20 or "SEMGA" not in name]
        rows += [design | row for row in measure(dag, frame, methods)]
        write_atomically(table, pd.DataFrame(rows).to_csv(index=False))
    results = pd.read_csv(table)
    small, large = (results[results["variables"] == variables] for variables in GROUPS)
    figures = [
        draw_models_scored(small),
        draw_errors(small, f"20 variables, {ROWS} rows"),
        draw_errors(large, f"30 variables, {ROWS} rows"),
    ]
    for number, figure in enumerate(figures, 1):
        figure.savefig(folder / f"harwood-scheines-{number}.png", dpi=100)
    print(summarise(results), compare_costs(results), sep="\n\n")


if __name__ == "__main__":
    cyclopts.run(main)
