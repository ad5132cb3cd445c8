"""How often the default undirected search finds the optimum that exhaustive search gives."""

import evograph as eg
from recipes.benchmarks.markdown import head, row
from recipes.benchmarks.undirected import cases, name_of, table_of

SEEDS = range(1000, 1100)


def main() -> None:
    """Print the table. The seeds share one cache of fits, which changes no result."""
    head("problem", "target", "optimum found")
    for case in cases("exhaustive"):
        data = eg.Dataset(table_of(case), discrete=case["discrete"], counts=case["count_column"])
        toolbox = eg.undirected_toolbox(
            data, score="bic", family=case["family"].removeprefix("cg_")
        )
        scores = [eg.Memetic().run(toolbox, seed=seed, progress=False).score for seed in SEEDS]
        found = sum(score < case["top"][0]["bic"] + 1e-3 for score in scores)
        row(name_of(case), "99 of 100", f"{found} of {len(SEEDS)}")


if __name__ == "__main__":
    main()
