"""Does each part of the default search pay? All against plain iterated mutation, at equal CPU time.

Every variant solves an easy problem, so those tables give the time to the best score, and those of
hard problems the gap that remains. With ``--population``, the default meets searches that keep one
individual, on DAGs that stay unsolved for longer. Run as ``python -m recipes.benchmarks.ablation``.
"""

import argparse
from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

import evograph as eg
from evograph.genomes.ordering_operators import mutate_shake
from evograph.models.simulation import dags as simulate
from evograph.models.simulation.undirected import random_graph, simulate_undirected
from recipes.benchmarks.markdown import head, row

PLAIN = "iterated mutation"
SECONDS = {"easy": 0.03, "hard": 0.2}
# The family, variables, mean degree and rows of the problems on which the population is judged.
RUGGED = {
    "dense-gaussian": ("gaussian", 36, 12, 80),
    "large-gaussian": ("gaussian", 80, 4, 110),
    "discrete": ("discrete", 120, 7, 800),
    "conditional-gaussian": ("conditional-gaussian", 50, 8, 300),
}
RUGGED_SECONDS = 1.5


class Family(NamedTuple):
    """A simulator, and the variables, mean degree and rows of each difficulty's problems."""

    simulator: Callable[..., pd.DataFrame]
    easy: tuple[int, float, int]
    hard: tuple[int, float, int]


def simulate_half_discrete(graph: eg.Graph, n: int, **options: object) -> pd.DataFrame:
    """Draw an undirected sample in which every other variable has two levels."""
    return simulate_undirected(graph, n, levels=dict.fromkeys(graph.nodes[::2], 2), **options)


FAMILIES = {
    "DAGs": {
        "gaussian": Family(eg.simulate_linear, (20, 4, 200), (40, 10, 200)),
        "discrete": Family(simulate.simulate_discrete, (15, 3, 1000), (60, 6, 1000)),
        "mixed": Family(simulate.simulate_mixed, (8, 3, 200), (14, 6, 200)),
        "conditional-gaussian": Family(
            simulate.simulate_conditional_gaussian, (12, 3, 300), (40, 8, 300)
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


def pose(
    kind: str, family: str, size: int, degree: float, n: int, rng: np.random.Generator
) -> eg.Problem:
    """Draw a problem. Plain BIC keeps weak edges in doubt, which is what makes a search hard."""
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


def population(instances: int = 8, effort: float = 1.0, seed: int | None = None) -> None:
    """Print the default's gaps beside those of the searches that keep one individual."""
    rng, alone = np.random.default_rng(seed), {"population": 1, "crossover": 0, "immigration": 0}
    problems = {
        f"{name} {number}": pose("DAGs", *shape, rng)
        for number in range(instances)
        for name, shape in RUGGED.items()
    }
    variants = {
        "default": eg.Variant(),
        "population of one": eg.Variant(settings={"population": 1}),
        PLAIN: eg.Variant(settings=alone),
        f"{PLAIN}, by shakes alone": eg.Variant(settings=alone, mutate=mutate_shake),
    }
    budget = eg.Stop(cpu_seconds=effort * RUGGED_SECONDS)
    study = eg.run_study(variants, problems, budget=budget, seeds=1)
    print_table(
        study, f"Rugged DAGs, {budget.cpu_seconds:g} s a run: mean gap to the best", "score"
    )
    gaps = study.runs.groupby("variant")["gap"].mean()
    head("rival", "mean gap", "the default's", "ratio", "rival better / tied / worse", "Holm's p")
    for name, test in study.compare("default").iterrows():
        means = f"{gaps[name]:.1f}", f"{gaps['default']:.1f}", f"{gaps['default'] / gaps[name]:.2f}"
        counts = "{lower:.0f} / {tied:.0f} / {higher:.0f}".format(**test)
        row(name, *means, counts, f"{test['p_holm']:.2g}")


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
                f"{family} {number}": pose(
                    kind, family, *getattr(FAMILIES[kind][family], difficulty), rng
                )
                for family in chosen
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
    parser.add_argument("--population", action="store_true", help="judge the population instead")
    options = vars(parser.parse_args())
    if options.pop("population"):
        population(options["instances"], options["effort"], options["seed"])
    else:
        main(**options)
