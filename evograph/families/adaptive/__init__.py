"""The default family, which finds out how each column is best read before any graph is scored.

`adaptation` leads through the steps: `wild` cells, the `levels` of coarse columns, `tables` for
discrete ones, `shapes`, `imputation` and its `inflation`. None sees the seed or the knowledge, so
all searches of one table share one score, which is `blocks` at its most general.
"""

from evograph.families.family import Family
lazy from evograph.families.adaptive.scores import dag_score, pag_score, undirected_score

__all__ = ["ADAPTIVE"]

ADAPTIVE: Family = Family(
    "adaptive",
    takes={"discrete", "continuous", "missing"},
    scores={
        "dag": lambda _: dag_score,
        "undirected": lambda _: undirected_score,
        "pag": lambda _: pag_score,
    },
    default_under=["ebic"],
    cautious=True,
)
