"""A result as versioned JSON. Variables are numbers there, and their names are listed once."""

import base64
import os
import zlib
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from evograph.foundation.arrays import Masks
from evograph.foundation.documents import DocumentFormat, name_data, name_from
from evograph.graphs.graph import Edge
from evograph.graphs.kinds import DAG, UNDIRECTED, kind_named
from evograph.graphs.patterns import leave_open
from evograph.graphs.space import Space
from evograph.graphs.stability import Stability
from evograph.numerics.masks import arcs_of, masks_from_arcs, pack
from evograph.results.encoding import decode, encode
from evograph.results.firmness import claimed_graph
from evograph.results.frontier import Frontier
from evograph.results.posterior import Posterior
from evograph.results.result import Result
from evograph.results.search_record import DataSummary, Tally
from evograph.scores.reading import Reading
lazy from evograph.results.mark_posterior import MarkPosterior

__all__ = ["load_result", "save_result"]

_FORMAT = DocumentFormat("result", version=2)
_MOST_DRAWS = 1 << 16
_AS_THEY_ARE = (
    "score", "stop_reason", "generations", "evaluations", "seconds", "equivalent", "records",
    "details",
)  # fmt: skip


def save_result(result: Result, path: str | os.PathLike[str]) -> None:
    """Write a result, with all that it could otherwise compute only from the data."""
    space, data, edges = result.space, result.data, result._measured_edges
    place = {name: number for number, name in enumerate(space.columns)}
    graphs = [result.masks, *(masks for _, masks in result._near_best)]
    if result.models.models:
        graphs.append(result.models.masks(*result.models.models.values()))
    # Of the knowledge, the patterns need only which of the stored arrows could not be reversed.
    forbidden = _masks(arcs_of(np.bitwise_or.reduce(graphs))[:, ::-1], space) & ~space.allowed
    content = {name: getattr(result, name) for name in _AS_THEY_ARE} | {
        "settings": result.settings,
        "local_scores": result.local_scores,
        "reading": result.reading and result.reading.to_data(place),
        "data": data._asdict() | {"types": list(data.types.values()), "notes": list(data.notes)},
        "arcs": arcs_of(result.masks).tolist(),
        "edges": {measure: edges[measure].tolist() for measure in edges.columns[3:]},
        "alternatives": [
            {"score": score, "arcs": arcs_of(masks).tolist()} for score, masks in result._near_best
        ],
        "frontier": result.models.to_data(),
        "tallies": [vars(tally) for tally in result.tallies],
        "firm": _firm_data(result),
        "posterior": _posterior_data(result) if result.has_posterior else None,
        "stability": result.stability and _stability_data(result.stability, place),
    }
    document = {
        "columns": encode([name_data(name) for name in space.columns], space),
        "variables": [place[name] for name in space.names],
        "kind": space.kind.name,
        "forbidden": arcs_of(forbidden).tolist(),
        "result": encode(content, space),
    }
    if space.kind.has_hidden:  # a PAG's marks depend on all of the knowledge
        document["forbidden"] = arcs_of(
            pack(~np.eye(len(space), dtype=np.bool_)) & ~space.allowed
        ).tolist()
        document["required"] = arcs_of(space.required).tolist()
    _FORMAT.write(path, document)


def load_result(path: str | os.PathLike[str]) -> Result:
    """Undo `save_result`."""
    with _FORMAT.read(path) as document:
        return _rebuild(document)


def _rebuild(document: dict[str, Any]) -> Result:
    no_space = Space.unconstrained((), directed=True)
    columns = [name_from(name) for name in decode(document["columns"], no_space)]
    places = document["variables"]
    if len(set(places) & {*range(len(columns))}) < len(places) or len(set(columns)) < len(columns):
        raise ValueError("the variables are not distinct columns")
    names = [columns[place] for place in places]
    n_discrete = document["result"]["data"]["types"].count("discrete")
    if document["version"] == 1:
        document["kind"] = (DAG if document["directed"] else UNDIRECTED).name
        document["result"] |= {"firm": None, "posterior": None}
    kind = kind_named(document["kind"])
    space = Space.unconstrained(names, kind=kind, columns=columns, n_discrete=n_discrete)
    space = replace(space, allowed=space.allowed & ~_masks(document["forbidden"], space))
    space = replace(space, required=_masks(document.get("required", []), space))
    content = decode(document["result"], space)
    result = Result(
        **{name: content[name] for name in _AS_THEY_ARE},
        space=space,
        masks=_masks(content["arcs"], space),
        models=Frontier.from_data(content["frontier"], space),
        tallies=[Tally(**tally) for tally in content["tallies"]],
        stability=content["stability"] and _stability_from(content["stability"], columns),
    )
    data = content["data"]
    types = dict(zip(columns, data["types"], strict=True))
    result.data = DataSummary(data["n"], data["rows"], types, tuple(data["notes"]))
    result.settings, result.local_scores = content["settings"], content.get("local_scores")
    result.reading = content.get("reading") and Reading.from_data(content["reading"], columns)
    result.graph = result.best_guess
    if content["firm"] is not None:
        firm = space.decode(_masks(content["firm"], space) & result.masks)
        result.graph = leave_open(result.dag, firm.directed)
    if content["posterior"] is not None:
        result.posterior = _posterior_from(content["posterior"], result)
        if kind.has_hidden:
            result.graph = claimed_graph(result)
    measures = {name: np.array(values, np.float64) for name, values in content["edges"].items()}
    result._measured_edges = result.graph.edges.assign(**measures)
    result._near_best = [(m["score"], _masks(m["arcs"], space)) for m in content["alternatives"]]
    return result


def _masks(arcs: Any, space: Space) -> Masks:
    ends = np.asarray(arcs).reshape(len(arcs), 2)
    if not np.isin(ends, range(len(space))).all() or (ends[:, 0] == ends[:, 1]).any():
        raise ValueError("an arc does not join two variables")
    return masks_from_arcs(len(space), arcs)


def _firm_data(result: Result) -> list[list[int]] | None:
    graph, index = result.graph, result.space.index
    return [[index[a], index[b]] for a, b in graph.directed] if graph.kind == "pdag" else None


def _posterior_data(result: Result) -> dict[str, Any]:
    posterior = result.posterior
    # As differences from the best graph, the draws are nearly all zeros.
    packed = zlib.compress((posterior.masks ^ result.masks).astype("<i8").tobytes())
    return {
        "n_draws": len(posterior.masks),
        "draws": base64.b64encode(packed).decode(),
        "pairs": posterior.pairs.tolist(),
        **{name: getattr(posterior, name) for name in ("shares", "error", "converged")},
    }


def _posterior_from(data: dict[str, Any], result: Result) -> Posterior:
    n_draws, best = data["n_draws"], result.masks
    if not 0 < n_draws <= _MOST_DRAWS:
        raise ValueError("the number of draws is impossible")
    try:
        words = zlib.decompressobj().decompress(
            base64.b64decode(data["draws"]), n_draws * best.nbytes
        )
    except zlib.error as error:
        raise ValueError("the draws cannot be unpacked") from error
    masks = np.frombuffer(words, "<i8").reshape(n_draws, *best.shape) ^ best
    _masks(data["pairs"], result.space)
    pairs = np.array(data["pairs"], np.int64).reshape(-1, 2)
    kind, width = (MarkPosterior, 16) if result.space.kind.has_hidden else (Posterior, 3)
    shares = data["shares"].reshape(len(pairs), width)
    return kind(result.space, masks, pairs, shares, data["error"], data["converged"])


def _stability_data(stability: Stability, place: dict[Hashable, int]) -> dict[str, Any]:
    def listed(counts: Counter[Edge]) -> list[list[int]]:
        return sorted([place[a], place[b], count] for (a, b), count in counts.items())

    plain = {name: getattr(stability, name) for name in ("kind", "method", "resamples")}
    plain["marked"] = {kind: listed(counts) for kind, counts in stability.marked.items()}
    return plain | {"arrows": listed(stability.arrows), "links": listed(stability.links)}


def _stability_from(data: dict[str, Any], columns: list[Hashable]) -> Stability:
    def counted(rows: list[list[int]]) -> Counter[Edge]:
        return Counter({(columns[a], columns[b]): count for a, b, count in rows})

    plain = data["kind"], data["method"], data["resamples"]
    marked = {kind: counted(rows) for kind, rows in data.get("marked", {}).items()}
    return Stability(
        tuple(columns), *plain, counted(data["arrows"]), counted(data["links"]), marked
    )
