"""The default undirected search on mixed tables that are wide, dense or collinear."""

from functools import partial

import pandas as pd

import evograph as eg
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.undirected_scale import timed
from tests.reference import REFERENCE

FAMILIES = ("homogeneous", "heterogeneous")
SHAPES = [(10, 7), (30, 3), (100, 2), (100, 3)]


def simulate(family: str, size: int, degree: float) -> tuple[eg.Graph, pd.DataFrame]:
    """Draw a graph and 1,000 rows, with a third of the variables binary."""
    graph = eg.random_graph(size, degree, seed=300)
    levels, varied = dict.fromkeys(graph.nodes[::3], 2), family == "heterogeneous"
    return graph, eg.simulate_undirected(graph, 1000, levels=levels, heterogeneous=varied, seed=300)


def main() -> None:
    """Print the table."""
    head("work", "family", "seconds", "wrong edges")
    for family in FAMILIES:
        learn = partial(eg.learn_undirected, family=family, progress=False)
        learn(simulate(family, 70, 2)[1])  # compiles
        for size, degree in SHAPES:
            graph, table = simulate(family, size, degree)
            result, seconds = timed(partial(learn, table))
            wrong = f"{eg.shd(graph, result.graph)} of {graph.n_edges}"
            row(f"{size} variables, mean degree {degree}", family, f"{seconds:.2f}", wrong)
            if size == 30:
                seconds = timed(partial(eg.edge_stability, result, 100, progress=False))[1]
                row("100 resamples of it", family, f"{seconds:.1f}", "")
    if REFERENCE.is_dir():
        wdbc = REFERENCE / "undirected/data/wdbc.csv"
        seconds = timed(partial(eg.learn_undirected, wdbc, progress=False))[1]
        row("wdbc, 31 variables", "homogeneous", f"{seconds:.1f}", "")


if __name__ == "__main__":
    main()
