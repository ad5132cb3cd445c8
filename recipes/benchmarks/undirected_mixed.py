"""The default undirected search on mixed tables that are wide, dense or collinear."""

from functools import partial

import pandas as pd

import evograph as eg
from evograph.scores.undirected.pseudo import PseudoLikelihood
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


def likelihood_of(result: eg.Result) -> str:
    """Say which kind of score a search had."""
    return "pseudo" if isinstance(result.problem.score, PseudoLikelihood) else "exact"


def report(work: str, truth: eg.Graph, result: eg.Result, seconds: float) -> None:
    """Print a search's row."""
    score, wrong = result.problem.score, f"{eg.shd(truth, result.graph)} of {truth.n_edges}"
    row(work, score.family, f"{seconds:.2f}", wrong, likelihood_of(result))


def main() -> None:
    """Print the table."""
    head("work", "family", "seconds", "wrong edges", "score")
    for family in FAMILIES:
        learn = partial(eg.learn_undirected, family=family, progress=False)
        for size in (30, 100):  # compiles
            learn(simulate(family, size, 3)[1], stop=eg.Stop(generations=0))
        for size, degree in SHAPES:
            graph, table = simulate(family, size, degree)
            result, seconds = timed(partial(learn, table))
            report(f"{size} variables, mean degree {degree}", graph, result, seconds)
            if size == 30:
                seconds = timed(partial(eg.edge_stability, result, 100, progress=False))[1]
                row("100 resamples of it", family, f"{seconds:.1f}", "", "")
    learn = partial(eg.learn_undirected, progress=False)
    graph = eg.random_graph(40, 5, seed=300)
    table = eg.simulate_undirected(graph, 3000, levels=dict.fromkeys(graph.nodes[::3], 3), seed=300)
    learn(table.head(300))  # compiles
    for family in ("homogeneous", "adaptive"):
        work = "40 variables (14 of three levels), mean degree 5, 3,000 rows"
        report(work, graph, *timed(partial(learn, table, family=family)))
    for path, options in (
        (REFERENCE / "undirected/data/wdbc.csv", {"family": "homogeneous"}),
        (REFERENCE.parent / "yardstick/real/nmes1988.csv", {"score": "bic"}),
        (REFERENCE.parent / "yardstick/real/nmes1988.csv", {}),
    ):
        if path.is_file():
            result, seconds = timed(partial(learn, path, **options))
            score = result.problem.score
            work = f"{path.stem}, {len(result.space)} variables, {score.name}"
            row(work, score.family, f"{seconds:.1f}", "", likelihood_of(result))


if __name__ == "__main__":
    main()
