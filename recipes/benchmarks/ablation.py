"""Does each part of the default search pay? All against plain iterated mutation, at equal CPU time.

Every variant solves an easy problem, so those tables give the time to the best score. The tables
of hard problems give the gap that remains, and so does that of large DAGs, whose many regions can
each go wrong. Run as ``python -m recipes.benchmarks.ablation``.
"""

import argparse
from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import evograph as eg
from evograph.models.simulation import dags as simulate
from evograph.models.simulation.undirected import random_graph, simulate_undirected
from recipes.benchmarks.markdown import head, row

PLAIN = "iterated mutation"
SECONDS = {"easy": 0.03, "hard": 0.2, "large": 0.6}


class Family(NamedTuple):
    """A simulator, and the variables, mean degree and rows of each difficulty's problems."""

    simulator: Callable[..., pd.DataFrame]
    easy: tuple[int, float, int]
    hard: tuple[int, float, int]
    large: tuple[int, float, int] | None = None


def simulate_half_discrete(graph: eg.Graph, n: int, **options: object) -> pd.DataFrame:
    """Draw an undirected sample in which every other variable has two levels."""
    return simulate_undirected(graph, n, levels=dict.fromkeys(graph.nodes[::2], 2), **options)


FAMILIES = {
    "DAGs": {
        "gaussian": Family(eg.simulate_linear, (20, 4, 200), (40, 10, 200), (150, 4, 150)),
        "discrete": Family(
            simulate.simulate_discrete, (15, 3, 1000), (60, 6, 1000), (150, 5, 1000)
        ),
        "mixed": Family(simulate.simulate_mixed, (8, 3, 200), (14, 6, 200)),
        "conditional-gaussian": Family(
            simulate.simulate_conditional_gaussian, (12, 3, 300), (40, 8, 300), (120, 6, 300)
        ),
        "additive": Family(simulate.simulate_additive, (10, 3, 200), (35, 8, 200)),
    },
    "undirected graphs": {
        "gaussian": Family(simulate_undirected, (10, 3, 100), (25, 5, 100)),
        "discrete": Family(partial(simulate_undirected, levels=2), (8, 3, 200), (16, 4, 200)),
        "homogeneous": Family(simulate_half_discrete, (7, 3, 200), (14, 4, 200)),
        "heterogeneous": Family(
            partial(simulate_half_discrete, heterogeneous=True), (7, 3, 300), (12, 4, 300)
        ),
    },
}


def pose(kind: str, family: str, difficulty: str, rng: np.random.Generator) -> eg.Problem:
    """Draw a problem. Plain BIC keeps weak edges in doubt, which is what makes a search hard."""
    size, degree, n = getattr(FAMILIES[kind][family], difficulty)
    graph = (eg.random_dag if kind == "DAGs" else random_graph)(size, degree, seed=rng)
    table = FAMILIES[kind][family].simulator(graph, n, seed=rng)
    make = eg.dag_problem if kind == "DAGs" else eg.undirected_problem
    return make(table, family=family, score="bic")


def variants_for(problem: eg.Problem) -> dict[str, eg.Variant]:
    """Give the default, the default without each part, and the plain searches."""
    variants = eg.leave_one_out(problem)
    switches = [name for name in ("crossover", "immigration") if getattr(eg.Memetic(), name, 0)]
    return {
        "default": variants.pop("full"),
        **variants,
        **{f"no {name}": eg.Variant(settings={name: 0}) for name in switches},
        "population of one": eg.Variant(settings={"population": 1}),
        PLAIN: eg.Variant(settings={"population": 1} | dict.fromkeys(switches, 0)),
        "greedy search": eg.Variant("greedy"),
    }


def print_table(study: eg.Study, title: str, measure: str) -> None:
    """Print a row for each variant: its mean by family, and its tests over all families."""
    runs = study.runs.assign(family=study.runs["problem"].str.split().str[0])
    if runs["error"].notna().any():
        raise SystemExit(runs.dropna(subset="error")[["variant", "problem", "error"]].to_string())
    budgets = runs["problem"].map(study.budgets)
    costs = study.cost_to_target()["cost"].fillna(budgets).clip(upper=budgets)
    runs["shown"] = 1000 * costs if measure == "cost" else runs["gap"]
    means = runs.pivot_table("shown", "variant", "family", sort=False)
    tests = {name: study.compare(name, measure=measure) for name in ("default", PLAIN)}
    success = study.summary()["success"]
    print(f"\n{title}")
    head("variant", *map(str, means), "at the best", *(f"against {name}" for name in tests))
    for variant, values in means.iterrows():
        verdicts = [
            "{effect:+.2f} ({effect_low:+.2f} to {effect_high:+.2f}), p = {p_holm:.2g}".format(
                **table.loc[variant]
            )
            if variant in table.index
            else ""
            for table in tests.values()
        ]
        row(variant, *map("{:.1f}".format, values), f"{success[variant]:.0%}", *verdicts)
    generations = runs[runs["variant"] == "default"].groupby("family", sort=False)["generations"]
    row("(the default's generations)", *map("{:.0f}".format, generations.median()), "", "", "")


def main(
    families: Collection[str] = (),
    kinds: Collection[str] = tuple(FAMILIES),
    instances: int = 8,
    effort: float = 1.0,
    seed: int | None = None,
) -> None:
    """Print a table for each kind of graph and each difficulty."""
    rng = np.random.default_rng(seed)
    print("Effects are rank-biserial, with 95% intervals and Holm's p. Below zero is better.")
    for kind in kinds:
        chosen = [family for family in FAMILIES[kind] if not families or family in families]
        for difficulty, seconds in SECONDS.items():
            problems = {
                f"{family} {number}": pose(kind, family, difficulty, rng)
                for family in chosen
                if getattr(FAMILIES[kind][family], difficulty)
                for number in range(instances)
            }
            if not problems:
                continue
            variants = variants_for(next(iter(problems.values())))
            budget = eg.Stop(cpu_seconds=effort * seconds)
            study = eg.run_study(variants, problems, budget=budget, seeds=1)
            shown = "milliseconds to the best score" if difficulty == "easy" else "gap to the best"
            title = f"{difficulty.title()} {kind}, {budget.cpu_seconds:g} s a run: mean {shown}"
            print_table(study, title, "cost" if difficulty == "easy" else "score")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", default=(), help="by default all")
    parser.add_argument("--kinds", nargs="+", default=tuple(FAMILIES), choices=FAMILIES)
    parser.add_argument("--instances", type=int, default=8, help="of each family and difficulty")
    parser.add_argument("--effort", type=float, default=1.0, help="a factor on the budgets")
    parser.add_argument("--seed", type=int, help="of the problems, which by default are fresh")
    main(**vars(parser.parse_args()))
