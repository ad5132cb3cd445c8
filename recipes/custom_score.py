"""A score of your own: BIC with Laplace noise, which outliers sway less than normal noise."""

import numpy as np
import pandas as pd

import evograph as eg


class LaplaceBic:
    """Any object with `local_score` will do. Lower is better."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.columns = {name: table[name].to_numpy() for name in table}

    def local_score(self, node: str, parents: tuple[str, ...]) -> float:
        """Score one column by its absolute residuals, from reweighted least squares."""
        target = self.columns[node]
        n = len(target)
        design = np.column_stack([np.ones(n), *(self.columns[parent] for parent in parents)])
        residuals = np.ones(n)
        for _ in range(10):
            weighted = design.T / np.maximum(residuals, 1e-4)
            coefficients = np.linalg.solve(weighted @ design, weighted @ target)
            residuals = np.abs(target - design @ coefficients)
        return float(2 * n * np.log(residuals.mean()) + len(parents) * np.log(n))


# The Gaussian score cannot direct a chain. With noise that is not normal, this one can.
rng = np.random.default_rng(0)
table = pd.DataFrame(rng.laplace(size=(1000, 3)), columns=["dose", "level", "response"])
table["level"] += table["dose"]
table["response"] += table["level"]

result = eg.learn_dag(table, score=LaplaceBic(table))

print("Gaussian:", eg.learn_dag(table).graph, "Laplace:", result.graph, sep="\n")
