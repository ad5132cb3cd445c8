"""Three published scores for mixed data: which recovers the true pattern best."""

import itertools

import numpy as np
import pandas as pd

import evograph as eg
from recipes.benchmarks.families_rivals import ConditionalGaussianRatio, DegenerateGaussian
from recipes.benchmarks.markdown import head, row

SEEDS = range(300, 308)
SIZE, DEGREE = 10, 3


def errors(mechanism: str, n: int, seed: int) -> list[int]:
    """Give each score's SHD between patterns on one sample, all with the penalty of BIC."""
    truth = eg.random_dag(SIZE, DEGREE, seed=seed)
    frame = eg.simulate_mixed(truth, n, mechanism=mechanism, seed=seed)
    dataset = eg.Dataset(frame)
    scores = ["bic", DegenerateGaussian(frame), ConditionalGaussianRatio(frame)]
    return [eg.shd(eg.learn_dag(dataset, score=s).dag, truth, patterns=True) for s in scores]


def main() -> None:
    """Print the mean SHD, with its standard error over all samples."""
    head("mechanism", "rows", "logistic", "degenerate Gaussian", "conditional Gaussian ratio")
    everything = []
    for mechanism, n in itertools.product(("logistic", "threshold", "cells"), (200, 1000, 4000)):
        found = [errors(mechanism, n, seed) for seed in SEEDS]
        everything += found
        row(mechanism, n, *(f"{mean:.1f}" for mean in np.mean(found, axis=0)))
    table = pd.DataFrame(everything)
    row("all", "", *(f"{table[c].mean():.1f} ± {table[c].sem():.1f}" for c in table))


if __name__ == "__main__":
    main()
