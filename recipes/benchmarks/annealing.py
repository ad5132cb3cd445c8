"""The targets of SEMGA and annealing, on the edge-state genome without ``improve``, under BIC."""

import time
from typing import NamedTuple

import cyclopts
import numpy as np
import pandas as pd

import evograph as eg
from recipes.benchmarks.markdown import head, row


class Outcome(NamedTuple):
    """What a search reached and what it cost."""

    score: float
    models: int
    seconds: float


def search(frame: pd.DataFrame, algorithm: str | eg.Algorithm) -> Outcome:
    """Run and time one search."""
    started = time.process_time()
    result = eg.learn_dag(frame, score="bic", algorithm=algorithm, progress=False)
    return Outcome(result.score, result.evaluations, time.process_time() - started)


def samples(
    count: int, variables: int, indegrees: tuple[float, float], rng: np.random.Generator
) -> list[pd.DataFrame]:
    """Draw tables of 100 rows from DAGs whose mean indegrees span a range."""
    dags = [eg.random_dag(variables, 2 * mean, seed=rng) for mean in np.linspace(*indegrees, count)]
    return [eg.simulate_linear(dag, 100, seed=rng) for dag in dags]


def departures(frames: list[pd.DataFrame]) -> None:
    """Print what each departure from the published annealing does, beside the default search."""
    settings = {
        "as published": eg.Annealing.as_published(),
        "with seeding": eg.Annealing(confinement="frontier"),
        "with the winners' adjacencies only": eg.Annealing(seeding=None),
        "with both (the default)": eg.Annealing(),
    }
    best = np.array([search(frame, "memetic").score for frame in frames])
    head("Annealing", "Median excess BIC", "Mean", "Models scored")
    for name, algorithm in settings.items():
        runs = pd.DataFrame([search(frame, algorithm) for frame in frames])
        excess = runs.score - best
        row(name, f"{excess.median():z.1f}", f"{excess.mean():z.1f}", f"{runs.models.mean():,.0f}")


def main(
    *,
    small: int = 12,
    medium: int = 8,
    large: int = 3,
    departing: int = 0,
    seeding: bool = True,
    seed: int = 2002,
) -> None:
    """Print each figure beside its target.

    Parameters
    ----------
    small, medium, large
        How many data sets of 8, 20 and 30 variables to search.
    departing
        On how many data sets of 20 variables to measure the departures from the paper instead.
    seeding
        Whether annealing seeds its populations by searches, as it does by default.
    seed
        The seed of the data.
    """
    rng = np.random.default_rng(seed)
    annealing = eg.Annealing() if seeding else eg.Annealing(seeding=None)
    algorithms = {"Annealing": annealing, "SEMGA": eg.Semga()}
    search(eg.example().iloc[:, :4], annealing)  # loads the kernels
    if departing:
        departures(samples(departing, 20, (0.25, 2.4), rng))
        return
    head("Measure", "Figure", "Target")
    if frames := samples(small, 8, (0.5, 2.0), rng):
        optima = [search(frame, "exact").score for frame in frames]
        for name, algorithm in algorithms.items():
            scores = [search(frame, algorithm).score for frame in frames]
            hits = np.isclose(scores, optima, rtol=0, atol=1e-4).sum()
            row(f"{name}: exact optimum, 8 variables", f"{hits} of {small}", "95%")
    if frames := samples(medium, 20, (0.25, 2.4), rng):
        ours, theirs = (
            pd.DataFrame([search(frame, algorithm) for frame in frames])
            for algorithm in algorithms.values()
        )
        ratio, excess = ours.models.sum() / theirs.models.sum(), ours.score - theirs.score
        row("Annealing / SEMGA: models, 20 variables", f"{ratio:.2f}", "at most 0.5")
        row("Annealing − SEMGA: median BIC", f"{excess.median():z.2f}", "at most 0")
    if frames := samples(large, 30, (0.63, 1.5), rng):
        runs = pd.DataFrame([search(frame, annealing) for frame in frames])
        rate = runs.models.sum() / runs.seconds.sum()
        row("Offspring a second, 30 variables", f"{rate:,.0f}", "at least 20,000")
        row("Slowest annealing run, 30 variables", f"{runs.seconds.max():.1f} s", "5 s")


if __name__ == "__main__":
    cyclopts.run(main)
