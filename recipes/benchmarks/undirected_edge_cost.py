"""Wrong edges of the undirected search under three penalties of an edge, for each family."""

import math

import numpy as np
import pandas as pd

import evograph as eg
from recipes.benchmarks.markdown import head, row

SEEDS = range(100, 106)
SHAPES = [(10, 3, 200), (24, 1, 200), (24, 2.5, 200), (24, 2.5, 1000)]
KINDS = ["gaussian", "binary", "three levels", "homogeneous", "heterogeneous"]


def simulate(
    kind: str, size: int, degree: float, n: int, seed: int
) -> tuple[eg.Graph, pd.DataFrame]:
    """Draw a graph and a table. A third of a mixed table's variables are discrete."""
    graph = eg.random_graph(size, degree, seed=seed)
    mixed = {node: 2 + number % 2 for number, node in enumerate(graph.nodes[: size // 3])}
    levels = {"gaussian": None, "binary": 2, "three levels": 3}.get(kind, mixed)
    varied = kind == "heterogeneous"
    return graph, eg.simulate_undirected(graph, n, levels=levels, heterogeneous=varied, seed=seed)


def family_of(kind: str) -> str | None:
    """Name the family where the columns' types do not."""
    return kind if kind == "heterogeneous" else None


def wrong_edges(kind: str, size: int, degree: float, n: int, seed: int) -> list[int]:
    """Count the wrong edges with no edge cost, with 2 log p, and with the default."""
    graph, table = simulate(kind, size, degree, n, seed)
    problem, counts = eg.undirected_problem(table, family=family_of(kind)), []
    for cost in 0, 2 * math.log(size), problem.score.edge_cost:
        toolbox = eg.toolbox_for(eg.Problem(problem.score.repriced(edge_cost=cost), problem.space))
        result = eg.Memetic().run(toolbox, stop=eg.Stop(generations=2), progress=False)
        counts.append(eg.shd(graph, result.graph))
    return counts


def main() -> None:
    """Print the table."""
    head("data", "variables, mean degree, rows", "BIC", "BIC + 2 log p", "default")
    for kind in KINDS:
        for shape in SHAPES + [(100, 3, 200)] * (kind == "gaussian"):
            means = np.mean([wrong_edges(kind, *shape, seed) for seed in SEEDS], axis=0)
            row(kind, ", ".join(map(str, shape)), *(f"{mean:.1f}" for mean in means))


if __name__ == "__main__":
    main()
