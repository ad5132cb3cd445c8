"""Ways to look inside a DAG score, shared by the tests of each family."""

import itertools

import numpy as np

import evograph as eg
from evograph.families.registry import score_for
from evograph.graphs.kinds import DAG
from evograph.numerics.jit.compiled import lean_kernel
from evograph.numerics.masks import masks_from_arcs
from evograph.scores.dag.local import Changes, scan_changes
from evograph.scores.dag.score import terms_of


def make_score(data, score="bic", family=None):
    dataset = data if isinstance(data, eg.Dataset) else eg.Dataset(data, copies="keep")
    return score_for(DAG, dataset, score=score, family=family)


def graph_score(data, graph, **options):
    problem = eg.dag_problem(data, **options)
    return problem.score.evaluate(problem.space.encode(graph))[0]


def terms(score, node, parents):
    """A node's fit and parameters, by name."""
    number = score.dataset.names.index
    return terms_of(score.model, number(node), np.array(sorted(map(number, parents)), np.int64))


def local(score, node, parents):
    fit, n_params = terms(score, node, parents)
    return fit + score.penalties.parameter * n_params + score.penalties.edge * len(parents)


def small_families(names, most=2):
    for node in names:
        for size in range(most + 1):
            for parents in itertools.combinations([name for name in names if name != node], size):
                yield node, parents


@lean_kernel
def _scan(model, penalties, node, size, candidates, changes):
    return scan_changes(model, penalties, node, size, candidates, changes)


def scanned(score, node, parents):
    """The local score, each addition's gain and each removal's loss, from one scan."""
    names = score.dataset.names
    numbers = sorted(map(names.index, parents))
    others = [(i, 0) for i, name in enumerate(names) if name != node and name not in parents]
    changes = Changes.allocate(len(names))
    changes.parents[: len(numbers)] = numbers
    candidates = masks_from_arcs(len(names), others)[0]
    value, found = _scan(
        score.model, score.penalties, names.index(node), len(numbers), candidates, changes
    )
    gains = {names[changes.additions[i]]: changes.gains[i] for i in range(found)}
    return value, gains, {names[parent]: changes.losses[i] for i, parent in enumerate(numbers)}


def one_by_one(score, node, parents):
    """What `scanned` should give, from a local score for each change."""
    value = local(score, node, parents)
    others = [name for name in score.dataset.names if name != node and name not in parents]
    gains = {other: value - local(score, node, [*parents, other]) for other in others}
    losses = {p: local(score, node, set(parents) - {p}) - value for p in parents}
    return value, {other: gain for other, gain in gains.items() if gain > 0}, losses


def with_counts(frame, seed=0, most=5):
    """A frequency table of the rows, and the same observations written out."""
    counts = np.random.default_rng(seed).integers(1, most + 1, len(frame))
    return eg.Dataset(frame.assign(n=counts), counts="n"), frame.loc[frame.index.repeat(counts)]
