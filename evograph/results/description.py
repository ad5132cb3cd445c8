"""A result in words, and the Python call that repeats it."""

import re
from typing import Any

from evograph.genomes.toolbox import genome_name
from evograph.graphs.distances import compare
from evograph.graphs.graph import Graph
from evograph.graphs.kinds import Kind
from evograph.graphs.kinds.forms import EDGE_KINDS
from evograph.results.firmness import is_cautious
from evograph.results.repeating import obstacles, start_option
from evograph.results.search_record import Search
lazy from evograph.results.result import Result

__all__ = [
    "FORMATS",
    "describe",
    "headline",
    "plural",
    "repeating_call",
    "sentences",
    "settings_of",
    "type_lines",
    "what_differs",
]

FORMATS = {
    "p_edge": "{:.2f}",
    "p_direction": "{:.2f}",
    "p_source": "{:.2f}",
    "p_target": "{:.2f}",
    "strength": "{:+.2f}",
    "coefficient": "{:.3g}",
    "standard_error": "{:.2g}",
    "partial_correlation": "{:.2f}",
    "score_lost": "{:.1f}",
    "adjacency": "{:.2f}",
    "direction": "{:.2f}",
}
"""How to round each column of the edge table for reading."""

_REASONS = {
    "stall": "it had stopped improving",
    "time": "its time was up",
    "generations": "it had run its generations",
    "evaluations": "it had used its evaluations",
    "local_scores": "it had used its local scores",
    "target": "it had reached the target",
    "optimal": "the graph is proven best",
    "finished": "the algorithm had run its course",
    "interrupted": "it was interrupted",
    "callback": "a callback asked it to",
}
_MEANINGS = {
    "directed": "{0} is a cause of {1}, perhaps not a direct one",
    "bidirected": "{0} and {1} share a hidden cause, and that neither causes the other",
    "circle-arrow": "{1} does not cause {0}: {0} causes {1}, or they share a hidden cause",
    "circles": "either may cause the other, or they may share a hidden cause",
}
_MOST_IN_FORMULA, _MANY_OPEN = 20, 3
# Where a user finds the classes that an algorithm's repr can name.
_HOMES = {
    "eg.": "Annealing|Elitist|Islands|Memetic|Nsga2|Peer|Semga|Stop|Tempering",
    "eg.algorithms.": "Backward|EdwardsHavranek|Exact|Exhaustive|Forward|Greedy|RandomSearch"
    "|Truncation",
}


def plural(count: int, noun: str) -> str:
    """Put a number before its noun."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def headline(result: Result) -> str:
    """Say what kind of graph was found, how large, and from how much data."""
    graph, data = result.graph, result.data
    source = plural(data.n, "row")
    if data.rows != data.n:
        source = plural(data.n, "observation")
        source = (
            f"{source} in {plural(data.rows, 'row')}" if data.rows else f"covariances of {source}"
        )
    size = f"{plural(len(graph.nodes), 'variable')} with {plural(graph.n_edges, 'edge')}"
    return f"{graph.form.noun[0].upper()}{graph.form.noun[1:]} of {size}, from {source}"


def sentences(result: Result, *, with_posterior: bool = False) -> list[str]:
    """Give a small undirected model's formula, the doubts, the score, and how the search ended."""
    graph, settings, lines = result.graph, result.settings, []
    if not graph.form.has_arrows and len(graph.nodes) <= _MOST_IN_FORMULA:
        lines.append(f"Cliques: {graph.to_formula()}")
    if graph.form.has_hidden:
        lines += _meanings(graph)
    if with_posterior or is_cautious(result) or graph.form.has_hidden:
        lines += _doubts(result)
    n_open = len(graph.undirected)
    if (
        (graph.kind == "pdag" or is_cautious(result))
        and graph.form.has_arrows
        and n_open >= max(_MANY_OPEN, graph.n_edges / 3)
    ):
        lines.append(
            f"The data leave {n_open:,} directions open. If you know what comes first or last, say "
            "so: eg.Knowledge(roots=, sinks=, tiers=), or --roots, --sinks and --tiers."
        )
    generations = plural(result.generations, "generation")
    lines += [
        f"Score: {result.score:.3f} ({'provisional ' * settings.get('provisional', False)}"
        f"{settings['family']} {settings['score']}, "
        f"penalty {settings['penalty']:g}; lower is better)",
        f"The search stopped because {_REASONS.get(result.stop_reason, result.stop_reason)}, after "
        f"{generations} and {plural(result.evaluations, 'evaluation')}.",
    ]
    return lines + [str(line) for line in result.details.get("summary", ())]


def _meanings(graph: Graph) -> list[str]:
    """Explain each kind of edge by the graph's first."""
    firsts = {kind: (a, b) for a, b, kind in reversed(graph.edge_list())}
    return [
        f"An edge such as {{0}} {EDGE_KINDS[kind].symbol} {{1}} says that {text}.".format(
            *firsts[kind]
        )
        for kind, text in _MEANINGS.items()
        if kind in firsts
    ]


def _doubts(result: Result) -> list[str]:
    if not result.has_posterior:
        return []
    graph, lines = result.graph, []
    if graph.n_edges:
        lines.append(f"Expect {result.expected_wrong_edges:.1f} of these edges to be wrong.")
    if graph.n_edges and graph.form.has_hidden:
        marks = result.posterior.measures(graph)
        wrong = marks["p_edge"] @ (2 - marks["p_source"] - marks["p_target"])
        lines.append(
            f"On the rest, expect {wrong:.1f} wrong marks, as each end just has its likeliest."
        )
    if is_cautious(result) and graph.directed and not graph.form.has_hidden:
        lines.append("An arrow is drawn only where it is firm, and assumes no hidden common cause.")
    if not result.posterior.converged:
        lines.append(
            f"The probabilities are rough (standard error up to {result.posterior.error:.2f}), as "
            "the sampler's chains disagree."
            + " eg.Tempering can sample for longer."
            * (not graph.form.has_hidden)
        )
    return [" ".join(lines)] if lines else []


def type_lines(result: Result, most: int | None = None) -> list[str]:
    """List the columns of each type, or the first ``most`` of them."""
    types, lines = result.data.types, []
    for kind in ("continuous", "discrete", "set aside"):
        names = [str(name) for name in types if types[name] == kind]
        if len(names) == len(types) > 12:
            lines.append(f"All columns are {kind}.")
        elif names:
            lines.append(f"{kind.capitalize()}: {', '.join(_cut(names, most))}")
    return lines + (result.reading.sentences() if result.reading else [])


def _cut(items: list[str], most: int | None) -> list[str]:
    if most is None or len(items) <= most + 1:
        return items
    return [*items[:most], f"... and {len(items) - most:,} more"]


def describe(result: Result, *, most: int | None = None, table: bool = False) -> str:
    """Write a result out, with at most ``most`` edges, and if ``table`` the evidence for each."""
    listing = str(result.graph).splitlines()
    if table and result.graph.n_edges:
        listing[: result.graph.n_edges] = _edge_lines(result)
    edges = [f"  {line}" for line in _cut(listing, most)]
    data = [*type_lines(result, most), *result.data.notes]
    return "\n".join([headline(result), *edges, *sentences(result, with_posterior=table), *data])


def _edge_lines(result: Result) -> list[str]:
    names = [f"{a} {EDGE_KINDS[kind].symbol} {b}" for a, b, kind in result.graph.edge_list()]
    measures = result.edges.iloc[:, 3:].dropna(axis=1, how="all").set_axis(names)
    formatters = {name: FORMATS[name].format for name in measures.columns}
    return measures.to_string(formatters=formatters, na_rep="").splitlines()


def what_differs(graph: Graph, other: Graph) -> str:
    """Say which edges to add, drop or redirect to turn one graph into the other."""
    rows = compare(other, graph).differences.itertuples(index=False)
    changes = [
        (1, f"drop {a} {old} {b}")
        if new == "none"
        else (0, f"add {a} {new} {b}")
        if old == "none"
        else (2, f"make {a} {new} {b}")
        for a, b, new, old in rows
    ]
    return "; ".join(_cut([text for _, text in sorted(changes, key=lambda c: c[0])], 5))


def settings_of(search: Search, stop_reason: str) -> dict[str, Any]:
    """List a search's options as plain data. Objects stand as the Python that makes them."""
    problem, score, dataset = search.problem, search.problem.score, search.problem.dataset
    option = search.score_option
    data = "data" if dataset.source is None else repr(dataset.source)
    if dataset.options:
        data = f"eg.Dataset({data}, {_keywords(dataset.options)})"
    optional = {
        "score_object": not isinstance(option, str)
        and (f"eg.{option!r}" if option else "own_score"),
        "knowledge": problem.knowledge is not None and repr(problem.knowledge),
        "decomposable": problem.space.decomposable,
        "start": start_option(search),
        "provisional": score.provisional,
        "obstacles": obstacles(search, stop_reason),
    }
    return {
        "data": data,
        "score": score.name,
        "penalty": score.penalty,
        "family": score.family,
        "algorithm": repr(search.algorithm),
        "genome": genome_name(search.genome) or search.genome.__name__,
        "seed": search.seed,
        "stop": search.stop.limits(),
    } | {name: value for name, value in optional.items() if value}


def _qualified(call: str) -> str:
    for home, classes in _HOMES.items():
        call = re.sub(rf"\b({classes})\(", rf"{home}\1(", call)
    return call


def _keywords(options: dict[str, Any]) -> str:
    return ", ".join(f"{name}={value!r}" for name, value in options.items())


def repeating_call(settings: dict[str, Any], kind: Kind) -> str:
    """Spell out the call of `learn_dag` or `learn_undirected` that the settings stand for."""
    options = {
        "score": settings.get("score_object", repr(settings["score"])),
        "penalty": repr(settings["penalty"]),
        "family": repr(settings["family"]),
        "algorithm": _qualified(settings["algorithm"]),
        "genome": repr(settings["genome"]),
    }
    if "knowledge" in settings:
        options["knowledge"] = f"eg.{settings['knowledge']}"
    if settings["stop"]:
        options["stop"] = f"eg.Stop({_keywords(settings['stop'])})"
    if "start" in settings:
        options["start"] = settings["start"]
    options |= {k: repr(settings[k]) for k in ("decomposable", "seed") if k in settings}
    lines = [settings["data"], *(f"{name}={text}" for name, text in options.items())]
    call = "".join([f"eg.learn_{kind.name}(\n", *(f"    {line},\n" for line in lines), ")"])
    if reasons := settings.get("obstacles"):
        return f"# This call cannot repeat the run: {'; '.join(reasons)}.\n{call}"
    return call
