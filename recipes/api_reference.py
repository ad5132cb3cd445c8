"""Write docs/api.md from the docstrings: ``python -m recipes.api_reference``."""

import importlib
import inspect
import re
from annotationlib import Format
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import evograph as eg
from evograph.graphs.distances import Comparison
from evograph.graphs.error_rates import ErrorRates
from evograph.graphs.stability import Stability
from evograph.models.adaptive.dag import AdaptiveModel
from evograph.models.adaptive.undirected import AdaptiveUndirectedModel
from evograph.models.ancestral import AncestralModel
from evograph.models.dag import DagModel
from evograph.models.network import Model, Network
from evograph.models.undirected import UndirectedModel
from evograph.results.mark_posterior import MarkPosterior

PAGE = Path(__file__).parents[1] / "docs" / "api.md"
TOPICS = {
    "learn": "Learning",
    "scores": "Scores",
    "models": "Fits and simulations",
    "data": "Data",
    "graphs": "Graphs",
    "results": "Results",
    "algorithms": "Algorithms",
    "runs": "The loop",
    "genomes": "Genomes and toolboxes",
    "search": "Limits",
    "studies": "Studies",
    "foundation": "Errors and seeds",
}
OPERATORS = (
    "ordering_operators",
    "edge_states_operators",
    "triangle_operators",
    "edge_marks_operators",
)
RETURNED = (
    Model,
    DagModel,
    UndirectedModel,
    AdaptiveModel,
    AdaptiveUndirectedModel,
    AncestralModel,
    Network,
    MarkPosterior,
    Comparison,
    ErrorRates,
    Stability,
)
LISTS = ("Parameters", "Attributes", "Returns", "Raises", "Yields")


def call_of(name: str, function: Any) -> str:
    """Give the call with its defaults, but without annotations."""
    try:
        parameters = inspect.signature(
            function, annotation_format=Format.STRING
        ).parameters.values()
    except ValueError:  # an exception's class has no signature
        return name
    shown = [p for p in parameters if p.name != "self" and not p.name.startswith("_")]
    bare = inspect.Signature([p.replace(annotation=p.empty) for p in shown])
    return name + re.sub(r"<class '[\w.]*?(\w+)'>", r"\1", str(bare))


def markdown_of(docstring: str) -> Iterator[str]:
    """Turn a numpydoc docstring into paragraphs."""
    summary, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", docstring, flags=re.MULTILINE)
    yield summary.replace("``", "`").strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
            continue
        text = body.replace("``", "`").strip()
        if title in LISTS:
            items = (item.partition("\n") for item in re.split(r"\n(?=\S)", text))
            text = "\n".join(f"- `{term}`: {' '.join(rest.split())}" for term, _, rest in items)
        yield f"**{title}**\n\n{text}"


def entry_of(name: str, thing: Any, *, is_called: bool = True) -> Iterator[str]:
    """Describe a function, or a class with a line for each of its own public members."""
    yield f"### {name}" + f"\n\n`{call_of(name, thing)}`" * is_called
    yield from markdown_of(inspect.getdoc(thing) or "")
    rows = []
    for member, value in vars(thing).items() if inspect.isclass(thing) else ():
        is_value = isinstance(value, property | cached_property)
        if not member.startswith("_") and (is_value or inspect.isroutine(value)):
            label = member if is_value else call_of(member, getattr(thing, member))
            line = (inspect.getdoc(getattr(thing, member)) or "").partition("\n")[0]
            rows.append(f"- `{label}`: {line.replace('``', '`')}")
    if rows:
        yield "**Members**\n\n" + "\n".join(rows)


def page() -> str:
    """Give the whole reference."""
    parts = [
        "# API reference",
        "Written from the docstrings by `python -m recipes.api_reference`. Every name is an "
        "attribute of\n`evograph`, here `eg`, until the last five sections.",
    ]
    for folder, topic in TOPICS.items():
        parts.append(f"## {topic}")
        for name in sorted(set(eg.__all__) - {"algorithms"}, key=str.lower):
            if getattr(eg, name).__module__.split(".")[1] == folder:
                parts += entry_of(name, getattr(eg, name))
    parts.append("## What functions return")
    for kind in RETURNED:
        parts += entry_of(kind.__name__, kind, is_called=False)
    parts += ["## evograph.algorithms", "It holds all the algorithms above, and these."]
    for name in sorted(set(eg.algorithms.__all__) - set(eg.__all__)):
        parts += entry_of(name, getattr(eg.algorithms, name))
    for name in OPERATORS:
        module = importlib.import_module(f"evograph.genomes.{name}")
        parts.append(f"## {module.__name__}")
        for operator in module.__all__:
            if operator != "equip" and callable(getattr(module, operator)):
                parts += entry_of(operator, getattr(module, operator))
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
