"""What each of the edge-state genome's default operators is worth, by leaving it out."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cyclopts
import numpy as np

import evograph as eg
from evograph.genomes import edge_states_operators as operators
from recipes.benchmarks.annealing import samples
from recipes.benchmarks.markdown import head, row


def mutations(walk: int, **weights: float) -> eg.OneOf:
    """Mix mutations, named without their prefix."""
    named = {getattr(operators, f"mutate_{name}"): weight for name, weight in weights.items()}
    return eg.OneOf({partial(mutate, walk=walk): weight for mutate, weight in named.items()})


COMPOUND = {"slide": 2, "reverse_and_share": 3, "reverse_paths": 1}
VARIANTS: dict[str, dict[str, Callable[..., Any]]] = {
    "the defaults": {},
    "no walk": {"mutate": mutations(0, add=3, delete=2, **COMPOUND)},
    "add, delete and reverse only": {"mutate": mutations(4, add=4, delete=2, reverse=1)},
    "the same with no walk": {"mutate": mutations(0, add=4, delete=2, reverse=1)},
    "one-point crossover only": {"mate": operators.mate_one_point},
}


def main(*, count: int = 24, evaluations: int = 6000, seed: int = 2002) -> None:
    """Print how far one search ends above the default search's BIC, on 20 variables.

    Parameters
    ----------
    count
        The number of data sets.
    evaluations
        The models that each search may score.
    seed
        The seed of the data.
    """
    frames = samples(count, 20, (0.25, 2.4), np.random.default_rng(seed))
    best = np.array([eg.learn_dag(frame, score="bic", progress=False).score for frame in frames])
    problems = [eg.dag_problem(frame, score="bic") for frame in frames]
    stop = eg.Stop(evaluations=evaluations)
    head("Operators", "Median excess BIC", "Mean")
    for name, slots in VARIANTS.items():
        scores = []
        for problem in problems:
            toolbox = eg.toolbox_for(problem, "edge-states", improve=False)
            for slot, operator in slots.items():
                toolbox.register(slot, operator)
            scores.append(eg.algorithms.Truncation().run(toolbox, stop=stop, progress=False).score)
        excess = np.array(scores) - best
        row(name, f"{np.median(excess):.1f}", f"{excess.mean():.1f}")


if __name__ == "__main__":
    cyclopts.run(main)
