"""Where a run stands between two generations, as plain data for a file or another process."""

import copy
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from evograph.graphs.graph import Graph
from evograph.graphs.kinds.forms import EDGE_KINDS
from evograph.graphs.space import Space
from evograph.results.encoding import decode, encode
from evograph.results.frontier import Frontier, Model
from evograph.runs.front import Front
from evograph.runs.operators import memory_of, recall
lazy from evograph.runs.run import Run

__all__ = ["graph_from_data", "graph_to_data", "restore", "snapshot_of"]

_ATTRIBUTES = (
    "generation",
    "stalled",
    "idle",
    "stop_reason",
    "best_score",
    "_best",
    "population",
    "state",
    "details",
    "records",
    "improvements",
)


def snapshot_of(run: Run) -> dict[str, Any]:
    """Give all that the rest of the run depends on, but for its algorithm, toolbox and limits."""
    values = {name: getattr(run, name) for name in _ATTRIBUTES}
    values["start"] = [run.admit(given) for given in run.start]
    values["front"], values["memory"] = run.front.members, memory_of(run.toolbox)
    values["local_scores_spent"] = run.local_scores_spent
    return {
        "values": encode(values, run.problem.space),
        "frontier": _pack(run.frontier, run.problem.space),
        "rng": run.rng.bit_generator.state,
        "budget": run.budget.account(),
    }


def restore(run: Run, snapshot: dict[str, Any]) -> None:
    """Put a run of the same algorithm and toolbox where the snapshot was taken."""
    values = decode(snapshot["values"], run.problem.space, run.genome)
    for name in (*_ATTRIBUTES, "start"):
        setattr(run, name, values[name])
    run.front = Front(values.get("front", ()))
    run.local_scores_spent = values.get("local_scores_spent", [0] * len(run.improvements))
    recall(run.toolbox, values.get("memory", []))
    run.frontier = _unpack(snapshot["frontier"], run.problem.space)
    run.rng.bit_generator.state = snapshot["rng"]
    run.budget.take_over(snapshot["budget"])


def graph_to_data(graph: Graph, nodes: Sequence[Hashable]) -> dict[str, Any]:
    """Give a graph's kind, and its edges of each kind as places among the nodes."""
    places, data = {node: place for place, node in enumerate(nodes)}, dict[str, Any]()
    for source, target, kind in graph.edge_list():
        data.setdefault(kind, []).append([places[source], places[target]])
    return data | {"kind": graph.kind}


def graph_from_data(data: dict[str, Any], nodes: Sequence[Hashable]) -> Graph:
    """Undo `graph_to_data`."""
    arrows, lines, both, half_open, open_ = (
        [(nodes[a], nodes[b]) for a, b in data.get(kind, ())] for kind in EDGE_KINDS
    )
    marked: dict[str, Any] = {"bidirected": both, "circle_arrows": half_open, "circles": open_}
    return Graph(nodes, arrows, lines, **marked, kind=data["kind"])


def _pack(frontier: Frontier, space: Space) -> dict[str, Any]:
    """Put the models into a few arrays. As lists, they would take most of a hand-over's time."""
    models, head = list(frontier.models.values()), copy.copy(frontier)
    head.models = {}
    arrays = {
        "terms": np.array([(model.fit, model.complexity) for model in models]),
        "ends": np.cumsum([len(model.arcs) for model in models]),
        "arcs": np.concatenate([np.empty((0, 2), np.int32), *(m.arcs for m in models)], dtype="i4"),
    }
    return {"head": head.to_data(), **encode(arrays, space)}


def _unpack(packed: dict[str, Any], space: Space) -> Frontier:
    frontier, arrays = Frontier.from_data(packed["head"], space), decode(packed, space)
    arcs, start = arrays["arcs"].astype(np.int64), 0
    for (fit, complexity), end in zip(arrays["terms"].tolist(), arrays["ends"], strict=True):
        frontier.models[complexity], start = Model(fit, complexity, arcs[start:end]), end
    return frontier
