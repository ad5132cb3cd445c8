"""The standard networks of the reference folder, and samples from them."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

import evograph as eg
from evograph.models.network import Network

__all__ = ["REFERENCE", "peer_results", "read_network", "shuffled_sample", "stored_sample"]

REFERENCE = Path(__file__).resolve().parents[3] / "shared" / "reference" / "dag"


def read_network(name: str) -> Network:
    """Read a network of the reference folder."""
    (path,) = (REFERENCE / "networks").glob(f"{name}.*")
    return eg.read_model(path)


def shuffled_sample(network: Network, n: int, seed: int) -> pd.DataFrame:
    """Draw rows, with the columns in a random order."""
    return network.sample(n, seed).sample(frac=1, axis=1, random_state=seed)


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
