"""The table of features that `recipes.benchmarks.wide` times, each with its yardstick."""

import copy
import inspect
import secrets
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import evograph as eg
from evograph.genomes import edge_states_operators, ordering_operators, triangle_operators
from recipes.benchmarks.command_line import seconds_of
from recipes.benchmarks.wide_timing import Feature, Inputs, Work, Yardstick

__all__ = ["FAMILIES", "SEARCH", "features", "search"]

# Small, usual and ten times that, as (variables, rows).
WIDE = ((10, 1000), (30, 1000), (300, 1000))
NARROW = ((5, 1000), (10, 1000), (100, 1000))
TINY = ((4, 1000), (5, 1000), (6, 1000))  # for searches whose work is exponential
LONG = ((10, 200), (10, 5000), (10, 50_000))
GRAPHS = ((10, 1000), (100, 1000), (1000, 1000))

EVALUATIONS = 300
CELLS = Yardstick("1 ms + 50 ns a cell", lambda x: 1e-3 + 5e-8 * x.p * x.n)
SHEET = Yardstick("5 ms + 1 µs a cell", lambda x: 5e-3 + 1e-6 * x.p * x.n)
NODES = Yardstick("0.5 ms + 10 µs a node", lambda x: 5e-4 + 1e-5 * x.p)
CALLS = 20  # of an operator, since one alone is too quick to time
GENES = Yardstick("(10 µs + 1 ns a pair) a call", lambda x: CALLS * (1e-5 + 1e-9 * x.p**2 / 2))
SCORING = Yardstick("(50 µs + 10 µs a node) a call", lambda x: CALLS * (5e-5 + 1e-5 * x.p))
MODEL = Yardstick("2 ms + 0.1 ms a node + 50 ns a cell", lambda x: 2e-3 + x.p * (1e-4 + 5e-8 * x.n))
SEARCH = Yardstick(
    "5 ms + (5 µs + 20 ns a row) a pair", lambda x: 5e-3 + x.p**2 * (5e-6 + 2e-8 * x.n) / 2
)
BUDGET = Yardstick(
    "(50 µs + 2 µs a node) an evaluation", lambda x: EVALUATIONS * (5e-5 + 2e-6 * x.p)
)
REPEATS = Yardstick("ten searches", lambda x: 10 * SEARCH.seconds(x))
PICTURE = Yardstick("0.1 s + 2 ms a node", lambda x: 0.1 + 2e-3 * x.p)
PROCESS = Yardstick("1 s of imports + a search", lambda x: 1 + SEARCH.seconds(x))

LEARN: dict[str, Callable[..., eg.Result]] = {
    "dag": eg.learn_dag,
    "undirected": eg.learn_undirected,
}
FAMILIES = {
    "dag": ("gaussian", "discrete", "mixed", "conditional-gaussian", "additive"),
    "undirected": ("gaussian", "discrete", "homogeneous", "heterogeneous"),
}
OPERATORS = {
    "ordering": ordering_operators,
    "edge-states": edge_states_operators,
    "triangle": triangle_operators,
}
READ_BACK = ("csv", "adj.csv", "dot", "gml", "txt")


def search(kind: str, family: str, x: Inputs, **options: Any) -> Callable[[], eg.Result]:
    """Prepare a search in one call."""
    return partial(LEARN[kind], x.table(kind, family), family=family, **options)


def fitting(kind: str, family: str, x: Inputs) -> Work:
    """Prepare a fit, with its estimates. A sample's true graph may have none, so one is learned."""
    table, result = x.table(kind, family), search(kind, family, x, stop=eg.Stop(generations=0))()
    return lambda: eg.fit(table, result).summary()


def lazy_table(kind: str, family: str, name: str, x: Inputs) -> Work:
    """Prepare a table of a result that holds the true graph."""
    result = search(kind, family, x, start=x.truth(kind), stop=eg.Stop(evaluations=1))()
    return partial(getattr, result, name)


def families() -> Iterator[Feature]:
    """List what each family offers."""
    for kind, names in FAMILIES.items():
        for family in names:
            sizes = WIDE if family == "gaussian" else NARROW
            name, pair = f"{kind} {family}", (kind, family)
            yield Feature(f"learn {name}", sizes, SEARCH, partial(search, *pair))
            yield Feature(f"learn {name}, long", LONG, SEARCH, partial(search, *pair))
            yield Feature(f"fit {name}", sizes, MODEL, partial(fitting, *pair))
            yield Feature(f"result.edges {name}", sizes, MODEL, partial(lazy_table, *pair, "edges"))
            near = partial(lazy_table, *pair, "alternatives")
            yield Feature(f"result.alternatives {name}", sizes, SEARCH, near)
            draw = partial(partial, Inputs.simulate, kind=kind, family=family)
            yield Feature(f"simulate {name}", sizes, MODEL, draw)


def algorithms() -> Iterator[Feature]:
    """List the other algorithms, scores and options of a search."""
    stop = eg.Stop(evaluations=EVALUATIONS)
    for kind in LEARN:
        learn = partial(search, kind, "gaussian")
        for name in ("elitist", "frontier", "annealing", "random"):
            budgeted = partial(learn, algorithm=name, stop=stop)
            yield Feature(f"algorithm {kind} {name}", NARROW, BUDGET, budgeted)
        greedy = partial(learn, algorithm="greedy")
        yield Feature(f"algorithm {kind} greedy", NARROW, SEARCH, greedy)
        yield Feature(f"option {kind} islands", NARROW, REPEATS, partial(learn, islands=4))
    dag, undirected = partial(search, "dag", "gaussian"), partial(search, "undirected", "gaussian")
    for name in ("forward", "backward", "edwards-havranek", "exhaustive"):
        sizes = NARROW if name.endswith("ward") else TINY
        baseline = partial(undirected, algorithm=name)
        yield Feature(f"algorithm undirected {name}", sizes, SEARCH, baseline)
    yield Feature("algorithm dag exact", TINY, SEARCH, partial(dag, algorithm="exact"))
    yield Feature("option decomposable", NARROW, SEARCH, partial(undirected, decomposable=True))
    yield Feature("option edge-states", NARROW, SEARCH, partial(dag, genome="edge-states"))
    yield Feature("option bge", NARROW, SEARCH, partial(dag, score="bge"))
    yield Feature("option bdeu", NARROW, SEARCH, partial(search, "dag", "discrete", score="bdeu"))
    yield Feature("option knowledge", WIDE, SEARCH, lambda x: dag(x, knowledge=knowledge_of(x)))
    yield Feature(
        "option checkpoint", WIDE, SEARCH, lambda x: dag(x, checkpoint=x.file(secrets.token_hex()))
    )


def knowledge_of(x: Inputs) -> eg.Knowledge:
    """Require a few true edges, and forbid the reverse of all."""
    edges = sorted(x.dag.directed, key=str)
    return eg.Knowledge(required=edges[::5], forbidden=[edge[::-1] for edge in edges])


@cache
def stocked_toolbox(genome: str, x: Inputs) -> tuple[Any, list[Any]]:
    """Give a toolbox and two of its individuals."""
    kind = "undirected" if genome == "triangle" else "dag"
    toolbox = getattr(eg, f"{kind}_toolbox")(x.table(kind), genome=genome)
    return toolbox, toolbox.population(2)


def operation(genome: str, name: str, x: Inputs) -> Work:
    """Prepare calls of a toolbox's slot, or of a built-in operator."""
    toolbox, pair = stocked_toolbox(genome, x)
    operator = getattr(toolbox, name, None) or getattr(OPERATORS[genome], name)
    if "problem" in inspect.signature(operator).parameters:
        operator = partial(operator, problem=toolbox.problem)
    count = 0 if name == "individual" else 2 if name.startswith("mate") else 1
    calls = 1 if name == "improve" else CALLS
    arguments = [list(map(toolbox.clone, pair[:count])) for _ in range(calls)]
    return lambda: all(operator(*own) is not None for own in arguments)


def operators() -> Iterator[Feature]:
    """List each genome's slots and operators."""
    for genome, module in OPERATORS.items():
        varying = [name for name in module.__all__ if name.startswith(("mate", "mutate"))]
        for name in ("individual", "clone", "evaluate", "improve", *varying):
            scores = name in ("individual", "evaluate") or name.endswith(
                ("parents", "parts", "misses")
            )
            yardstick = SEARCH if name == "improve" else SCORING if scores else GENES
            call = partial(operation, genome, name)
            yield Feature(f"toolbox {genome} {name}", WIDE, yardstick, call)


def table_file(family: str, ending: str, x: Inputs) -> Path:
    """Give a table as a file."""
    write = getattr(x.table("dag", family), f"to_{'excel' if ending == 'xlsx' else ending}")
    return x.file(f"{family}.{ending}", partial(write, index=False))


def on(make: Callable[[Inputs], Any], use: Callable[[Any], object]) -> Callable[[Inputs], Work]:
    """Prepare the use of something whose making is not timed."""
    return lambda x: partial(use, make(x))


def graph_file(ending: str, x: Inputs) -> Path:
    """Give the true DAG as a file."""
    return x.file(f"truth.{ending}", x.dag.write)


def saving(make: Callable[[Inputs], Any], method: str, ending: str, x: Inputs) -> Work:
    """Prepare a method that writes a file."""
    return partial(getattr(make(x), method), x.file(f"written.{ending}"))


def files_and_graphs() -> Iterator[Feature]:
    """List the readers, the exporters and the functions of graphs."""
    for family in ("gaussian", "discrete", "mixed"):
        frame = partial(Inputs.table, kind="dag", family=family)
        for shape, sizes in (("long", LONG), ("wide", WIDE)):
            yield Feature(f"read frame {family}, {shape}", sizes, CELLS, on(frame, eg.Dataset))
            for ending in ("csv", "parquet"):
                read = on(partial(table_file, family, ending), eg.Dataset)
                yield Feature(f"read {ending} {family}, {shape}", sizes, CELLS, read)
    yield Feature("read xlsx", NARROW, SHEET, on(partial(table_file, "mixed", "xlsx"), eg.Dataset))
    for ending in (*READ_BACK, "dagitty", "bnlearn", "lav"):
        yardstick = CELLS if ending == "adj.csv" else NODES
        write = partial(saving, lambda x: x.dag, "write", ending)
        yield Feature(f"write_graph {ending}", GRAPHS, yardstick, write)
        if ending in READ_BACK:
            read = on(partial(graph_file, ending), eg.read_graph)
            yield Feature(f"read_graph {ending}", GRAPHS, yardstick, read)
    functions: dict[str, Callable[[Inputs], Work]] = {
        "random_dag": lambda x: partial(eg.random_dag, x.p),
        "random_graph": lambda x: partial(eg.random_graph, x.p),
        "to_pattern": on(lambda x: x.dag, eg.to_pattern),
        "to_dag": on(lambda x: eg.to_pattern(x.dag), eg.to_dag),
        "to_formula": on(lambda x: x.truth("undirected"), eg.Graph.to_formula),
        "to_networkx": on(lambda x: x.dag, eg.Graph.to_networkx),
        "compare": lambda x: partial(eg.compare, eg.random_dag(x.p), eg.to_pattern(x.dag)),
        "error_rates": lambda x: partial(eg.error_rates, eg.random_graph(x.p), x.dag),
    }
    for name, prepare in functions.items():
        yield Feature(f"graph {name}", GRAPHS, NODES, prepare)


def learned(x: Inputs) -> eg.Result:
    """Give a new result, with none of its tables made."""
    return eg.learn_dag(x.table())


def resampling(kind: str, family: str, x: Inputs) -> Work:
    """Prepare ten resamples of a search."""
    return partial(eg.edge_stability, search(kind, family, x)(), resamples=10)


def studying(x: Inputs) -> Callable[[], eg.Study]:
    """Prepare a study of ten runs."""
    variants, budget = {"memetic": "memetic", "elitist": "elitist"}, eg.Stop(evaluations=100)
    return partial(eg.run_study, variants, x.table(), budget=budget, seeds=5, truth=x.dag)


@cache
def studied(x: Inputs) -> eg.Study:
    """Give a study's outcome."""
    return studying(x)()


def plotting(make: Callable[[Inputs], Any], kind: str, x: Inputs) -> Work:
    """Prepare a plot, down to its file."""
    plot = make(x).plot
    return lambda: plot(kind).figure.savefig(x.file("plot.png"))


def results_and_studies() -> Iterator[Feature]:
    """List what is done with a result, and the studies."""
    for name in ("frontier", "logbook", "operators", "graph"):
        table = partial(lazy_table, "dag", "gaussian", name)
        yield Feature(f"result.{name}", WIDE, NODES, table)
    yield Feature("result printed", WIDE, NODES, on(learned, str))
    yield Feature("result.save", WIDE, SEARCH, partial(saving, learned, "save", "json"))
    load = on(lambda x: x.file("result.json", learned(x).save), eg.Result.load)
    yield Feature("result.load", WIDE, MODEL, load)
    for method, ending in (("draw", "svg"), ("draw", "png"), ("report", "html")):
        picture = partial(saving, learned, method, ending)
        yield Feature(f"result.{method} {ending}", NARROW, PICTURE, picture)
    for kind in ("convergence", "frontier"):
        yield Feature(f"result.plot {kind}", NARROW, PICTURE, partial(plotting, learned, kind))
    bootstrap = partial(eg.edge_stability, resamples=10, method="bootstrap")
    yield Feature("stability bootstrap", NARROW, REPEATS, on(learned, bootstrap))
    for kind, names in FAMILIES.items():
        for family in names[:3]:
            resampled = partial(resampling, kind, family)
            yield Feature(f"stability {kind} {family}", (*NARROW[:2], WIDE[1]), REPEATS, resampled)
    ablate = partial(eg.ablate, budget=eg.Stop(evaluations=100), seeds=1)
    yield Feature("study ablate", NARROW, REPEATS, on(Inputs.table, ablate))
    yield Feature("study run", NARROW, REPEATS, studying)
    for name in ("summary", "compare"):
        summarise = on(lambda x: copy.copy(studied(x)), getattr(eg.Study, name))
        yield Feature(f"study.{name}", TINY, MODEL, summarise)
    for kind in ("anytime", "ecdf", "effects"):
        yield Feature(f"study.plot {kind}", TINY, PICTURE, partial(plotting, studied, kind))


def command(line: str, x: Inputs) -> Work:
    """Prepare a command in a process of its own."""
    paths = {
        "TABLE": table_file("gaussian", "csv", x),
        "GRAPH": graph_file("gml", x),
        "RESULT": x.file("result.json", lambda path: learned(x).save(path)),
    }
    words = (paths[word].name if word in paths else word for word in line.split())
    return partial(seconds_of, " ".join(words), str(x.folder))


def features() -> Iterator[Feature]:
    """List every row."""
    for group in (families, algorithms, operators, files_and_graphs, results_and_studies):
        yield from group()
    searches = ("dag TABLE", "undirected TABLE", "fit TABLE GRAPH")
    for line in (*searches, "compare RESULT GRAPH", "show RESULT"):
        yield Feature(f"command {line}", NARROW, PROCESS, partial(command, line))
