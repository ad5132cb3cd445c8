"""Held-out predictions of every column of the real tables: the default model against BIC's.

A measurement is judged by its squared error, and a discrete column by its Brier score. The BIC
model, which takes no missing cells, is fitted to the complete training rows. Both are judged on
the same held-out rows, missing cells and all. Name tables to run those alone, such as the wide
``nhefs_full``, which is otherwise left out.
"""

import sys
from collections.abc import Hashable, Iterator

import numpy as np
import pandas as pd

import evograph as eg
from evograph.models.network import Model
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.networks import REFERENCE

REAL = REFERENCE.parents[1] / "yardstick" / "real"
FOLDS, MOST_HELD_OUT, TIE = 5, 200, 1e-3


def losses(model: Model, rows: pd.DataFrame, names: list[Hashable]) -> Iterator[float]:
    """Yield each column's summed loss over the rows that have it."""
    for name in names:
        known = rows[rows[name].notna()]
        predicted = model.predict(known, name)
        truth = known[name].to_numpy()
        if isinstance(predicted, pd.DataFrame):
            truth = truth[:, None] == predicted.columns.to_numpy()
        yield float(((predicted.to_numpy() - truth) ** 2).sum())


def compare(frame: pd.DataFrame, seed: int, n_folds: int = FOLDS) -> pd.Series:
    """Give by column the default model's loss as a share of the other's."""
    types = eg.Dataset(frame).describe()
    frame = frame[[name for name, kind in types.items() if kind != "set aside"]]
    folds, totals = np.random.default_rng(seed).permutation(len(frame)) % FOLDS, []
    for fold in range(n_folds):
        train, test = frame[folds != fold], frame[folds == fold].sample(frac=1, random_state=0)
        default = eg.fit(train, eg.learn_dag(train))
        kinds = default.dataset.describe()
        typed = {
            k: [name for name in kinds if kinds[name] == k] for k in ("discrete", "continuous")
        }
        complete = eg.Dataset(train, missing="drop", **typed)
        models = default, eg.fit(complete, eg.learn_dag(complete, score="bic"))
        for variable in (each.variable for model in models for each in model.mechanisms):
            if variable.levels:  # a level that either model has not seen counts as missing
                cells = test[variable.name]
                test[variable.name] = cells.where(cells.isin(variable.levels))
        names = [name for name in frame if all(name in model.dataset.names for model in models)]
        found = [list(losses(model, test[:MOST_HELD_OUT], names)) for model in models]
        totals.append(pd.DataFrame(found, columns=names).T)
    total = pd.concat(totals).groupby(level=0).sum()
    return (total[0] + 1e-9) / (total[1] + 1e-9)


def main(seed: int = 2027, n_folds: int = FOLDS, only: tuple[str, ...] = ()) -> None:
    """Print how many columns each model predicts better, by more than a thousandth of the loss."""
    head("table", "default better", "tied", "BIC better", "median ratio of losses")
    everything = []

    def report(name: str, ratios: pd.Series) -> None:
        wins, defeats = (ratios < 1 - TIE).sum(), (ratios > 1 + TIE).sum()
        row(name, wins, len(ratios) - wins - defeats, defeats, f"{ratios.median():.3f}")

    for path in sorted(REAL.glob("*.csv")):
        if path.stem not in only if only else path.stem == "nhefs_full":
            continue
        try:
            everything.append(compare(pd.read_csv(path), seed, n_folds))
        except eg.EvographError as error:
            row(path.stem, f"refused: {error}"[:80], "", "", "")
        else:
            report(path.stem, everything[-1])
    report("all", pd.concat(everything))


if __name__ == "__main__":
    main(only=tuple(sys.argv[1:]))
