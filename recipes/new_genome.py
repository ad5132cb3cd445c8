"""A genome defined wholly outside the package: spanning trees as Prüfer sequences.

Any p - 2 numbers below p stand for one tree, so DEAP's stock operators need no repair.
"""

from typing import Self

import networkx as nx
import numpy as np
from deap import tools

import evograph as eg


class Tree(eg.Genome):
    """A tree over the variables. Two methods tie the genes to a graph."""

    def masks(self) -> np.ndarray:
        """Decode."""
        tree = nx.from_prufer_sequence(list(self))
        return self.space.encode(nx.relabel_nodes(tree, dict(enumerate(self.space.names))))

    @classmethod
    def from_masks(cls, masks: np.ndarray, space: eg.Space) -> Self:
        """Encode, which serves starting graphs."""
        tree = nx.relabel_nodes(space.decode(masks).to_networkx(), space.index)
        return cls(nx.to_prufer_sequence(tree), space)


def random_tree(*, problem: eg.Problem, rng: np.random.Generator) -> Tree:
    """Draw any tree, all being equally likely."""
    size = len(problem.space)
    return Tree(rng.integers(size, size=size - 2).tolist(), problem.space)


table = eg.example().iloc[:, :6]
toolbox = eg.undirected_toolbox(table, genome=Tree)
toolbox.register("individual", random_tree)
toolbox.register("mate", tools.cxUniform, indpb=0.5)
toolbox.register("mutate", tools.mutUniformInt, low=0, up=table.shape[1] - 1, indpb=0.5)
result = eg.Elitist(mutation=0.5).run(toolbox, stop=eg.Stop(generations=60))

print(result)
