"""What a study found: its tables, and the comparisons drawn from them."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from evograph.foundation.documents import name_from
from evograph.foundation.errors import EvographError, check_choice, check_count, check_number
from evograph.graphs.graph import Graph
from evograph.results.search_record import Tally
from evograph.runs.snapshot import graph_from_data
from evograph.studies.fronts import hypervolumes
from evograph.studies.paired import holm, paired_statistics, success_interval
from evograph.studies.ranks import rank_table
from evograph.studies.resuming import budgets_in
from evograph.studies.store import open_store
from evograph.studies.trial import COSTS, ERRORS, Key, Outcome
from evograph.studies.typesetting import latex_table, markdown_table
lazy from evograph.report.study_plots import plot_study

__all__ = ["COLUMNS", "Study"]

_KEY = ["variant", "problem", "seed"]
COLUMNS = (
    *_KEY,
    "score",
    "gap",
    "edges",
    *ERRORS,
    "hypervolume",
    *COSTS,
    "generations",
    "stop_reason",
    "error",
    "cost",
)
"""The names that a metric cannot have."""
_TIED = 1e-3  # scores this close are those of equivalent graphs, or of one fit to its tolerance


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """The runs of `run_study` or `ablate`.

    Attributes
    ----------
    runs
        A row for each ``variant``, ``problem`` and ``seed``: its ``score``, the ``gap`` to the
        best that any run found for the problem, its ``edges``, the ``shd`` and other errors where
        the truth is known, its ``hypervolume`` if any variant has several objectives, your metrics,
        what it used, and the ``error`` of a run that failed.
    traces
        A row for each new best graph of each run: ``evaluations``, ``cpu_seconds``, ``score``,
        ``gap`` and ``local_scores``.
    operators
        A row for each operator of each run: its ``calls``, ``seconds``, the ``offspring`` that it
        had a part in, and how many of them ``improved`` on their parents.
    unit
        What the budget counts: ``"evaluations"``, ``"local_scores"`` or ``"cpu_seconds"``.
    budgets
        The budget of a run, by problem.

    Examples
    --------
    >>> eg.run_study({"a": "random"}, eg.example(), budget=eg.Stop(evaluations=50)).unit
    'evaluations'
    """

    runs: pd.DataFrame
    traces: pd.DataFrame
    operators: pd.DataFrame
    unit: str
    budgets: Mapping[str, float]
    _outcomes: Mapping[Key, Outcome] = field(default_factory=dict)

    @classmethod
    def from_outcomes(
        cls, outcomes: Mapping[Key, Outcome], *, unit: str, budgets: Mapping[str, float]
    ) -> Study:
        """Lay the outcomes of trials out as tables."""
        named = [(dict(zip(_KEY, key, strict=True)), found) for key, found in outcomes.items()]
        volumes = hypervolumes(outcomes)
        rows = [
            name | found["row"] | found.get("metrics", {}) | {"hypervolume": volumes.get(key)}
            for key, (name, found) in zip(outcomes, named, strict=True)
        ]
        measures = [name for name in ERRORS if any(name in row for row in rows)]
        measures += ["hypervolume"] * bool(volumes)
        measures += dict.fromkeys(name for _, found in named for name in found.get("metrics", ()))
        costs = [
            name for name in COSTS if name != "local_scores" or any(name in row for row in rows)
        ]
        runs = pd.DataFrame(
            rows,
            columns=[
                *_KEY,
                "score",
                "edges",
                *measures,
                *costs,
                "generations",
                "stop_reason",
                "error",
            ],
        )
        traces = pd.DataFrame(
            [
                (*key, *point, None)[:7]
                for key, found in outcomes.items()
                for point in found["trace"]
            ],
            columns=[*_KEY, "evaluations", "cpu_seconds", "score", "local_scores"],
        ).astype({"local_scores": float})
        operators = pd.DataFrame(
            [key | tally for key, found in named for tally in found["operators"]],
            columns=[*_KEY, *(each.name for each in fields(Tally))],
        )
        best = runs.groupby("problem")["score"].min()
        for table in (runs, traces):
            gap = (table["score"] - table["problem"].map(best)).astype(float)
            table.insert(list(table).index("score") + 1, "gap", gap.mask(gap < _TIED, 0))
        return cls(runs, traces, operators, unit, budgets, outcomes)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Study:
        """Open all the runs in a store, with no definition at hand. The file is not changed.

        Examples
        --------
        >>> import tempfile
        >>> with tempfile.TemporaryDirectory() as folder:
        ...     options = {"budget": eg.Stop(evaluations=50), "store": f"{folder}/study.db"}
        ...     study = eg.run_study({"a": "random"}, eg.example(), **options)
        ...     eg.Study.load(options["store"]).runs.equals(study.runs)
        True
        """
        with open_store(path, to_read=True) as store:
            outcomes = store.outcomes
        if not outcomes:
            raise EvographError(f"The store {store.file} holds no runs yet.")
        unit, budgets = budgets_in(store, outcomes)
        named = [aspect.removeprefix("variant ") for aspect in store.digests]
        variants = list(dict.fromkeys([*named, *(key[0] for key in [*store.records, *outcomes])]))
        problems = list(budgets)
        keys = sorted(outcomes, key=lambda k: (problems.index(k[1]), variants.index(k[0]), k[2]))
        return cls.from_outcomes({key: outcomes[key] for key in keys}, unit=unit, budgets=budgets)

    @cached_property
    def graphs(self) -> dict[Key, Graph]:
        """Each run's graph, by variant, problem and seed. A store of format 1 has none.

        Examples
        --------
        >>> study = eg.run_study({"a": "memetic"}, eg.example(), budget=eg.Stop(evaluations=500))
        >>> study.graphs["a", "problem", 0]
        <Graph (pattern): 8 nodes, 9 edges>
        """
        return {
            key: graph_from_data(found["graph"], list(map(name_from, found["nodes"])))
            for key, found in self._outcomes.items()
            if "graph" in found
        }

    @cached_property
    def logs(self) -> pd.DataFrame:
        """A row for each generation of each run.

        It has what the run had used, the ``best`` and ``median`` score, the population's
        ``diversity`` (at ever fewer generations from the 32nd on), and what callbacks returned.
        """
        return self._stacked("log")

    @cached_property
    def fronts(self) -> pd.DataFrame:
        """A row for each point of each run's front: your objectives, or fit and complexity."""
        return self._stacked("front")

    def _stacked(self, part: str) -> pd.DataFrame:
        tables = {
            key: pd.DataFrame(found[part], dtype=float)
            for key, found in self._outcomes.items()
            if part in found
        }
        if not tables:
            return pd.DataFrame(columns=_KEY)
        return pd.concat(tables, names=[*_KEY, None]).reset_index(_KEY).reset_index(drop=True)

    def cost_to_target(self, within: float = 0.0) -> pd.DataFrame:
        """Give each run's ``cost``, in the budget's unit, of coming near the best score found.

        Parameters
        ----------
        within
            The gap that counts as success. The cost of a run that never got there is missing.

        Examples
        --------
        >>> study = eg.run_study({"a": "memetic"}, eg.example(), budget=eg.Stop(evaluations=500))
        >>> list(study.cost_to_target())
        ['variant', 'problem', 'seed', 'cost']
        """
        check_number("within", within)
        near = self.traces[self.traces["gap"] <= within]
        first = near.groupby(_KEY)[self.unit].min().astype(float).to_dict()
        keys = self.runs[_KEY].itertuples(index=False, name=None)
        return self.runs[_KEY].assign(cost=[first.get(key, np.nan) for key in keys])

    def summary(
        self, *, within: float = 0.0, by_problem: bool = False, confidence: float = 0.95
    ) -> pd.DataFrame:
        """Give each variant's success rate with Wilson's interval, and its typical run.

        Parameters
        ----------
        within
            The gap to the best score found that counts as success. A failed run is no success.
        by_problem
            Whether to give a row for each problem and variant.
        confidence
            The level of the interval.

        Examples
        --------
        >>> study = eg.run_study({"a": "random"}, eg.example(), budget=eg.Stop(evaluations=50))
        >>> study.summary().loc["a", ["runs", "success", "evaluations"]].tolist()
        [10.0, 0.1, 50.0]
        """
        check_number("within", within)
        check_number("confidence", confidence, 0.01, 0.9999)
        runs = self.runs.assign(success=self.runs["gap"] <= within)
        groups = runs.groupby(["problem", "variant"] if by_problem else "variant", sort=False)
        table = groups.agg(
            runs=("seed", "size"), failed=("error", "count"), success=("success", "mean")
        )
        intervals = [
            success_interval(int(successes.sum()), len(successes), confidence)
            for _, successes in groups["success"]
        ]
        table["success_low"], table["success_high"] = np.array(intervals).T
        table["median_gap"], table["mean_gap"] = groups["gap"].median(), groups["gap"].mean()
        shown = "shd", "hypervolume", "evaluations", "local_scores", "cpu_seconds"
        averaged = [name for name in self.runs if name in shown or name not in COLUMNS]
        return table.join(groups[averaged].mean())

    def compare(
        self,
        reference: str | None = None,
        *,
        measure: str = "score",
        by_problem: bool = False,
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """Compare each variant with one of them, over the pairs of runs of one problem and seed.

        Parameters
        ----------
        reference
            The variant to compare with, by default the first.
        measure
            A numeric column of `runs`, or ``"cost"``: that of reaching the best score found, with
            the whole budget for a run that never did.
        by_problem
            Whether to compare on each problem apart.
        confidence
            The level of the bootstrap intervals.

        Returns
        -------
        DataFrame
            The ``pairs`` in which neither run failed; in how many the variant was ``lower``,
            ``tied`` and ``higher``; the mean ``difference`` and the ``effect`` (the rank-biserial
            correlation, from -1 if always lower to 1 if always higher), each with ``_low`` and
            ``_high``; the ``p`` of Wilcoxon's two-sided signed-rank test; and ``p_holm``, adjusted
            for all the rows.

        Examples
        --------
        >>> variants = {"default": "memetic", "random": "random"}
        >>> study = eg.run_study(variants, eg.example(), budget=eg.Stop(evaluations=500))
        >>> study.compare().loc["random", ["higher", "effect", "p_holm"]].round(3).tolist()
        [10.0, 1.0, 0.002]
        """
        check_number("confidence", confidence, 0.01, 0.9999)
        variants = list(self.runs["variant"].unique())
        reference = variants[0] if reference is None else reference
        check_choice("variant", reference, variants)
        values = self._measured(measure).pivot(index=_KEY[1:], columns="variant", values="value")
        rows = []
        for problem in self.budgets if by_problem else [None]:
            pairs = values if problem is None else values.loc[[problem]]
            for variant in (name for name in variants if name != reference):
                differences = (pairs[variant] - pairs[reference]).dropna().to_numpy(float)
                if measure in ("score", "gap"):
                    differences = np.where(abs(differences) < _TIED, 0, differences.round(6))
                statistics = paired_statistics(differences, confidence)
                rows.append({"problem": problem, "variant": variant, **statistics})
        columns = ["problem", "variant", *paired_statistics(np.empty(0), confidence)]
        table = pd.DataFrame(rows, columns=columns)
        table["p_holm"] = holm(table["p"].to_numpy(float))
        table = table.set_index(["problem", "variant"])
        return table if by_problem else table.droplevel("problem")

    def ranks(
        self,
        measure: str = "score",
        *,
        higher_is_better: bool | None = None,
        by_seed: bool = False,
        confidence: float = 0.95,
    ) -> pd.DataFrame:
        """Rank the variants on each problem, and test whether their mean ranks differ.

        Parameters
        ----------
        measure
            As in `compare`. It is averaged over the seeds. A variant with a failed run ranks last.
        higher_is_better
            By default that holds for hypervolume, precisions, recalls and F1 alone.
        by_seed
            Whether to rank on each problem and seed, as is done anyway for a single problem. The
            test then speaks of these problems, and not of their kind.
        confidence
            The level of the critical difference.

        Returns
        -------
        DataFrame
            Each variant's ``mean_rank``, the best first. The other columns hold for the whole
            table: Nemenyi's ``critical_difference`` between two mean ranks, the ``blocks`` that
            were ranked, and the statistic ``friedman`` with its ``p``.

        References
        ----------
        Demšar (2006). Statistical comparisons of classifiers over multiple data sets. JMLR 7.

        Examples
        --------
        >>> variants = {"random": "random", "default": "memetic"}
        >>> study = eg.run_study(variants, eg.example(), budget=eg.Stop(evaluations=500))
        >>> study.ranks()["mean_rank"].to_dict()
        {'default': 1.0, 'random': 2.0}
        """
        check_number("confidence", confidence, 0.01, 0.9999)
        values = self._measured(measure).pivot(index=_KEY[1:], columns="variant", values="value")
        # A store that has grown may lack some variants' runs. Only what all have made is ranked.
        made = self.runs.groupby(_KEY[1:]).size() == len(values.columns)
        values = values.loc[made, self.runs["variant"].unique()].astype(float)
        if not by_seed and values.index.get_level_values("problem").nunique() > 1:
            values = values.groupby("problem").mean(skipna=False)
        values = values.dropna(how="all")
        if higher_is_better is None:
            higher_is_better = measure.endswith(("hypervolume", "precision", "recall", "f1"))
        tied = _TIED if measure in ("score", "gap") else 0
        return rank_table(-values if higher_is_better else values, tied, confidence)

    def to_markdown(self, table: str | pd.DataFrame = "summary", *, digits: int = 3) -> str:
        """Give a table as Markdown.

        Parameters
        ----------
        table
            ``"summary"``, ``"compare"`` or ``"ranks"``, or any DataFrame, such as some columns of
            one of those.
        digits
            The significant digits. No whole part is rounded.

        Examples
        --------
        >>> study = eg.run_study({"a": "random"}, eg.example(), budget=eg.Stop(evaluations=50))
        >>> print(study.to_markdown(study.summary()[["runs"]]))
        | variant | runs |
        | --- | ---: |
        | a | 10 |
        """
        return markdown_table(self._table(table, digits), digits)

    def to_latex(self, table: str | pd.DataFrame = "summary", *, digits: int = 3) -> str:
        r"""Give a table as a ``tabular`` that needs ``booktabs``. The options are `to_markdown`'s.

        Examples
        --------
        >>> study = eg.run_study({"a_b": "random"}, eg.example(), budget=eg.Stop(evaluations=50))
        >>> print(study.to_latex(study.summary()[["runs"]]).splitlines()[4])
        a\_b & 10 \\
        """
        return latex_table(self._table(table, digits), digits)

    def _table(self, table: str | pd.DataFrame, digits: int) -> pd.DataFrame:
        check_count("digits", digits, 1)
        if isinstance(table, pd.DataFrame):
            return table
        check_choice("table", table, ["summary", "compare", "ranks"])
        return pd.DataFrame(getattr(self, table)())

    def _measured(self, measure: str) -> pd.DataFrame:
        runs = self.runs
        check_choice("measure", measure, ["cost", *runs.columns[len(_KEY) : -2]])
        if measure != "cost":
            return runs[_KEY].assign(value=runs[measure])
        budgets = runs["problem"].map(self.budgets)
        costs = self.cost_to_target()["cost"].fillna(budgets).clip(upper=budgets)
        return runs[_KEY].assign(value=costs.where(runs["error"].isna()))

    def plot(self, kind: str = "anytime", figure: Figure | None = None, **options: Any) -> Figure:
        """Draw the study, which needs the ``plot`` extra.

        Parameters
        ----------
        kind
            ``"anytime"``: the median gap, with its quartiles, as the budget is spent.
            ``"ecdf"``: the share of runs that have reached the target; takes ``within``.
            ``"effects"``: each variant's effect with its interval; takes the options of `compare`.
            ``"ranks"``: the critical-difference diagram; takes the options of `ranks`.
            ``"diversity"``: the median diversity of the populations as the budget is spent.
        figure
            Where to draw, such as ``plt.figure()``. By default pyplot is not involved.
        **options
            Those of the kind.

        Examples
        --------
        >>> study = eg.run_study({"a": "random"}, eg.example(), budget=eg.Stop(evaluations=50))
        >>> study.plot("ecdf", within=10).axes[0].get_xlabel()
        'evaluations'
        """
        return plot_study(self, kind, figure, **options)

    def __repr__(self) -> str:
        runs, summary = self.runs, self.summary().drop(columns=["success_low", "success_high"])
        counts = (f"{name}s: {runs[name].nunique()}" for name in _KEY)
        lines = [
            f"Study of {len(runs)} runs ({', '.join(counts)})",
            summary.round(3)
            .round({"evaluations": 0, "local_scores": 0})
            .to_string(index_names=False),
        ]
        failures = runs.dropna(subset="error").drop_duplicates(["variant", "error"]).head(5)
        lines += [f"{row.variant} failed with {row.error}" for row in failures.itertuples()]
        return "\n".join(lines)
