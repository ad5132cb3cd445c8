"""The standard discrete networks of the reference folder: their graphs, and samples from them."""

import gzip
import json
import re
from graphlib import TopologicalSorter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import evograph as eg
from evograph.foundation.arrays import Floats

__all__ = ["REFERENCE", "Network", "peer_results", "read_network", "stored_sample"]

REFERENCE = Path(__file__).resolve().parents[3] / "shared" / "reference" / "dag"


class Network(NamedTuple):
    """A Bayesian network. A table has an axis for each parent, and last the node's."""

    levels: dict[str, list[str]]
    parents: dict[str, list[str]]
    tables: dict[str, Floats]

    @classmethod
    def from_bif(cls, text: str) -> Network:
        """Read the Bayesian Interchange Format, as the Bayesian Network Repository writes it."""
        declared = re.findall(r"variable (\S+) \{\s*type discrete \[ \d+ \] \{ (.*?) \}", text)
        network = cls({name: levels.split(", ") for name, levels in declared}, {}, {})
        for head, body in re.findall(r"probability \( (.*?) \) \{(.*?)\}", text, re.DOTALL):
            node, *parents = re.split(r" \| |, ", head)
            table = np.zeros([len(network.levels[name]) for name in (*parents, node)])
            for given, numbers in re.findall(r"(?:table|\((.*)\)) (.*);", body):
                pairs = zip(parents, given.split(", "), strict=False)
                cell = tuple(network.levels[parent].index(level) for parent, level in pairs)
                table[cell] = [float(number) for number in numbers.split(",")]
            network.parents[node], network.tables[node] = parents, table
        return network

    @property
    def dag(self) -> eg.Graph:
        """The true graph."""
        return eg.Graph(self.levels, [(p, node) for node, ps in self.parents.items() for p in ps])

    def sample(self, n: int, seed: int) -> pd.DataFrame:
        """Draw rows, with the columns in a random order."""
        rng, codes = np.random.default_rng(seed), dict[str, Any]()
        for node in TopologicalSorter(self.parents).static_order():
            bounds = self.tables[node].cumsum(axis=-1)[tuple(codes[p] for p in self.parents[node])]
            codes[node] = (rng.random((n, 1)) > bounds[..., :-1]).sum(axis=1, dtype=np.int8)
        names = rng.permutation(list(codes)).tolist()
        return pd.DataFrame(
            {
                name: pd.Categorical.from_codes(codes[name], pd.Index(self.levels[name]))
                for name in names
            }
        )


def read_network(name: str) -> Network:
    """Read a network of the reference folder."""
    (path,) = (REFERENCE / "networks").glob(f"{name}.bif*")
    content = path.read_bytes()
    return Network.from_bif(
        (gzip.decompress(content) if path.suffix == ".gz" else content).decode()
    )


def peer_results() -> dict[str, dict[str, Any]]:
    """Give the stored problems, and what other programs made of them, by name."""
    text = (REFERENCE / "peers_discrete.json").read_text(encoding="utf-8")
    return {problem["name"]: problem for problem in json.loads(text)["results"]}


def stored_sample(problem: dict[str, Any]) -> pd.DataFrame:
    """Read the table of one of `peer_results`."""
    path, discrete = REFERENCE / problem["file"], problem["discrete_columns"]
    types: Any = "category" if discrete == "all" else dict.fromkeys(discrete, "category")
    separator = "\t" if path.suffix == ".txt" else ","
    return pd.read_csv(path, sep=separator, dtype=types, keep_default_na=False)
