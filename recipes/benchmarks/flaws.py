"""Further kinds of flawed table, beside the nine of `tables.py`, and tables without any edge."""

import numpy as np
import pandas as pd
from scipy import special

from recipes.benchmarks import tables

KINDS = (
    "thresholded", "yes/no causes", "codes", "categories", "zeros", "-999", "half missing",
    "rounded", "Poisson",
)  # fmt: skip


def table(
    kind: str, seed: int, p: int = 20, degree: float = 3, n: int = 500
) -> tuple[pd.DataFrame, np.ndarray]:
    """Draw one table and its true adjacency matrix, as `tables.table` does."""
    frame, truth = tables.table("gaussian", seed, p, degree, n)
    rng, values = np.random.default_rng([seed, 2]), frame.to_numpy().copy()
    if kind in ("yes/no causes", "codes", "categories", "Poisson"):
        return _acting_levels(kind, truth, n, rng), truth
    if kind == "thresholded":
        values = (values > rng.uniform(-0.8, 0.8, p)).astype(float)
    elif kind == "zeros":
        values = np.expm1((values - rng.uniform(-0.8, 0.5, p)).clip(0))
    elif kind == "-999":
        values = np.where(rng.random((n, p)) < rng.choice([0.002, 0.05], p), -999, values)
    elif kind == "half missing":
        values[rng.random((n, p)) < rng.choice([0, 0.5], p)] = np.nan
    elif kind == "rounded":
        values = np.round(50 + values * rng.uniform(2, 10, p))
    return pd.DataFrame(values, columns=frame.columns), truth


def _acting_levels(kind: str, truth: np.ndarray, n: int, rng: np.random.Generator) -> pd.DataFrame:
    """Draw a table in which a level or a count itself is what acts on the children."""
    columns, effects, waiting = {}, {}, list(range(len(truth)))
    while waiting:
        node = next(each for each in waiting if not truth[waiting, each].any())
        waiting.remove(node)
        size = 1 if rng.random() < 0.6 else 2 if kind == "yes/no causes" else rng.integers(3, 6)
        size = 1 if kind == "Poisson" else size
        total = np.zeros((n, size))
        for parent in np.flatnonzero(truth[:, node]):
            push = effects[parent] @ rng.normal(size=(effects[parent].shape[1], size))
            push -= push.mean(axis=1, keepdims=True) * (size > 1)
            total += (push - push.mean(axis=0)) / push.std(axis=0).mean() * rng.uniform(0.4, 0.9)
        if size == 1:
            value = total[:, 0] + rng.normal(size=n)
            if kind == "Poisson":
                value = rng.poisson(np.logaddexp(0, 3 + 1.7 * total[:, 0]))
            columns[node], effects[node] = value, value[:, None]
        else:
            chances = special.softmax(total + rng.normal(0, 0.3, size), axis=1).cumsum(axis=1)
            codes = (rng.random((n, 1)) > chances).sum(axis=1)
            columns[node] = np.array(list("abcdef"))[codes] if kind == "categories" else codes
            effects[node] = np.eye(size)[codes]
    return pd.DataFrame({f"v{node}": columns[node] for node in sorted(columns)})
