"""Rerun the study of Blauth and Pigeot (2002, section 5) on data simulated as theirs.

Prints Tables 3 to 9 with the paper's figures beside ours, and draws Figures 1 to 6.
"""

import argparse
from collections import Counter
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from deap import base
from matplotlib.figure import Figure

import evograph as eg

Setting = tuple[int, float, float]
"""The population's size, and the probabilities of crossover and mutation."""

SETTINGS: list[Setting] = [
    (15, 0.8, 0.1),
    (30, 0.7, 0.01),
    (30, 0.8, 0.01),
    (30, 0.8, 0.1),
    (30, 0.8, 0.5),
    (30, 0.9, 0.01),
    (50, 0.8, 0.1),
]
REPEATED: list[Setting] = [(30, 0.8, 0.01), (30, 0.8, 0.1), (50, 0.8, 0.01)]
CURVES = {"mutation": (2, 3, 4), "crossover": (1, 2, 5), "population": (0, 3, 6)}


@dataclass
class Published:
    """What the paper reports for one data set."""

    best: str
    quartiles: list[float]
    ranks: list[int]
    generations: list[int]
    medians: list[float]
    shares: list[str]
    stepwise: list[str]
    accepted: str


PAPER = {
    "a": Published(
        "cf,be,bd,ac",
        [73785.434, 73906.856, 74398.099, 74703.379, 74899.737],
        [1, 1, 43, 1, 1, 1, 1],
        [23, 71, 62, 8, 7, 50, 14],
        [73785.43, 73785.43, 73803.50, 73794.28, 73801.06, 73785.43, 73792.73],
        ["72.3 (5.3)", "35.9 (5.1)", "74.8 (3.3)"],
        ["be,bd,ac,cf (1)", "be,bd,ac,cf (1)"],
        "abcef,abcdf; cf,bf,bde,ac; acdef,abcde; acdef,abcef",
    ),
    "b": Published(
        "a,b,x,y,z",
        [21341.959, 21393.390, 21416.635, 21447.030, 21627.247],
        [2, 1, 1, 1, 1, 1, 1],
        [10, 3, 3, 3, 5, 3, 2],
        [21348.34, 21341.96, 21341.96, 21363.40, 21375.95, 21341.96, 21365.56],
        ["88.9 (1.9)", "49.7 (9.2)", "80.0 (4.9)"],
        ["a,b,x,y,z (1)", "az,b,x,y (6)"],
        "a,b,x,y,z",
    ),
}


def data_set_a(seed: int = 1) -> eg.Dataset:
    """Draw 10,000 observations of six binary variables from cf,be,bd,ac,ab.

    The paper gives no parameters. These give about its spread of BIC, and as weak an edge ab. The
    seed is the first whose sample has the paper's best model.
    """
    cells = pd.DataFrame(product([-1, 1], repeat=6), columns=list("abcdef"))
    interactions = {"cf": 0.29, "be": -0.19, "bd": 0.12, "ac": -0.08, "ab": 0.015}
    logs = 0.4 * cells.sum(axis=1)
    logs += sum(weight * cells[a] * cells[b] for (a, b), weight in interactions.items())
    cells["count"] = np.random.default_rng(seed).multinomial(
        10_000, np.exp(logs) / np.exp(logs).sum()
    )
    return eg.Dataset(cells, counts="count")


def data_set_b(seed: int = 0) -> eg.Dataset:
    """Draw 1,000 observations of two discrete and three normal variables, all independent."""
    graph = eg.Graph("abxyz", kind="undirected")
    return eg.Dataset(eg.simulate_undirected(graph, 1000, levels={"a": 3, "b": 2}, seed=seed))


class Study:
    """The paper's experiments on one data set."""

    def __init__(self, name: str, data: eg.Dataset, family: str) -> None:
        self.name, self.paper = name, PAPER[name]
        self.toolbox: base.Toolbox = eg.undirected_toolbox(
            data, score="bic", family=family, improve=False
        )
        template = self.toolbox.individual()
        graphs = [
            eg.Triangle(genes, template.space) for genes in product([0, 1], repeat=len(template))
        ]
        self.scores = np.array([self.toolbox.evaluate(graph)[0] for graph in graphs])
        self.best = graphs[self.scores.argmin()].to_graph().to_formula()
        self.single_runs = [self.run(setting, 0, 200) for setting in SETTINGS]

    def run(self, setting: Setting, seed: int, generations: int) -> eg.Result:
        """Run the paper's algorithm once."""
        stop = eg.Stop(generations=generations)
        return eg.Elitist(*setting).run(self.toolbox, seed=seed, stop=stop, progress=False)

    def rank(self, result: eg.Result) -> int:
        """Give the place of a result's graph among all graphs."""
        return 1 + int((self.scores < result.score - 1e-6).sum())

    def all_graphs(self) -> pd.DataFrame:
        """Make Table 3 or 4."""
        rows = {"best model": (self.best, self.paper.best)}
        ours = np.quantile(self.scores, [0, 0.25, 0.5, 0.75, 1])
        rows["minimum BIC"] = f"{ours[0]:.1f}", f"{self.paper.quartiles[0]:.1f}"
        for place, label in enumerate(["lower quartile", "median", "upper quartile", "maximum"], 1):
            theirs = self.paper.quartiles[place] - self.paper.quartiles[0]
            rows[label] = f"+{ours[place] - ours[0]:.1f}", f"+{theirs:.1f}"
        return pd.DataFrame([(k, *v) for k, v in rows.items()], columns=["", "ours", "paper"])

    def settings(self) -> pd.DataFrame:
        """Make Table 5 or 6."""
        table, paper = pd.DataFrame(SETTINGS, columns=["N", "pc", "pm"]), self.paper
        logs = [pd.DataFrame(result.logbook) for result in self.single_runs]
        table["best model"] = [result.graph.to_formula() for result in self.single_runs]
        table["rank"], table["paper's rank"] = [*map(self.rank, self.single_runs)], paper.ranks
        table["generation"] = [log["best"].idxmin() for log in logs]
        table["paper's generation"] = paper.generations
        table["final median"] = [
            f"+{log['median'].iloc[-1] - self.scores.min():.1f}" for log in logs
        ]
        table["paper's median"] = [f"+{abs(m - paper.quartiles[0]):.1f}" for m in paper.medians]
        return table

    def reliability(self, runs: int) -> pd.DataFrame:
        """Make this data set's part of Table 7."""
        table, shares = pd.DataFrame(REPEATED, columns=["N", "pc", "pm"]), []
        for setting in REPEATED:
            ranks = Counter(self.rank(self.run(setting, seed, 100)) for seed in range(runs))
            found, runner_up = ranks.pop(1, 0), max(ranks.values(), default=0)
            shares.append(f"{100 * found / runs:.1f} ({100 * runner_up / runs:.1f})")
        return table.assign(ours=shares, paper=self.paper.shares)

    def comparisons(self) -> pd.DataFrame:
        """Make this data set's part of Tables 8 and 9."""
        results = [
            algorithm.run(self.toolbox)
            for algorithm in (eg.algorithms.Backward(), eg.algorithms.Forward())
        ]
        ours = [f"{result.graph.to_formula()} ({self.rank(result)})" for result in results]
        accepted = eg.algorithms.EdwardsHavranek().run(self.toolbox).details["models"]
        ours.append("; ".join(model["formula"] for model in accepted))
        methods = ["backward", "forward", "Edwards-Havránek"]
        theirs = [*self.paper.stepwise, self.paper.accepted]
        return pd.DataFrame({"method": methods, "ours": ours, "paper": theirs})

    def draw(self, folder: Path, first_number: int) -> None:
        """Draw the median BIC by generation, as each parameter varies."""
        figure = Figure((11, 3.2), layout="constrained")
        panels = zip(figure.subplots(1, 3, sharey=True), CURVES.items(), strict=True)
        for number, (axes, (varied, chosen)) in enumerate(panels, first_number):
            for place in chosen:
                medians = np.array(self.single_runs[place].logbook.select("median"))
                label = "N={}, pc={}, pm={}".format(*SETTINGS[place])
                axes.plot(medians - self.scores.min(), label=label, linewidth=1)
            axes.set(title=f"Figure {number}: {varied}", xlabel="generation", ylim=(-2, 100))
            axes.legend(frameon=False, loc="upper right")
        figure.axes[0].set_ylabel(f"set ({self.name}): median BIC above the best")
        figure.savefig(folder / f"blauth-pigeot-{self.name}.png", dpi=90)


def show(title: str, table: pd.DataFrame) -> None:
    """Print a table as Markdown."""
    rows = [table.columns, ["---"] * table.shape[1], *table.astype(str).to_numpy()]
    print(f"### {title}\n", *(f"| {' | '.join(row)} |" for row in rows), "", sep="\n", flush=True)


def main() -> None:
    """Run the whole study."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="runs for each entry of Table 7")
    parser.add_argument("--sets", default="ab", choices=["a", "b", "ab"])
    parser.add_argument("--pictures", type=Path, default=Path(), help="the folder for the figures")
    options = parser.parse_args()
    for name in options.sets:
        number = "ab".index(name)
        data, family = (
            (data_set_a(), "discrete") if name == "a" else (data_set_b(), "heterogeneous")
        )
        study = Study(name, data, family)
        study.draw(options.pictures, 1 + 3 * number)
        show(f"Table {3 + number}: all graphs on set ({name})", study.all_graphs())
        show(f"Table {5 + number}: single runs on set ({name})", study.settings())
        show(f"Table 7: {options.runs:,} runs on set ({name})", study.reliability(options.runs))
        show(f"Tables 8 and 9: other methods on set ({name})", study.comparisons())


if __name__ == "__main__":
    main()
