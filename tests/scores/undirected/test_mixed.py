"""Iterative mixed fits, against closed forms and against each other."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import evograph as eg
from evograph.families.registry import score_for
from evograph.graphs.chordal import components, rows_of, triangulated
from evograph.graphs.kinds import UNDIRECTED
from evograph.numerics.masks import flipped
from evograph.scores.undirected.fits import support
from evograph.scores.undirected.parts import NoFitError

MIXED = ["homogeneous", "heterogeneous"]


def sparse_table(seed, n_discrete, n):
    """Dependent variables with rare levels, and two classes that lie far apart."""
    rng, size = np.random.default_rng(seed), n_discrete + 4
    latent = rng.normal(size=(n, size)) @ (np.eye(size) + 0.4 * rng.normal(size=(size, size)))
    table = pd.DataFrame(latent)
    for node in range(n_discrete):
        table[node] = latent[:, node] > np.quantile(latent[:, node], rng.uniform(0.1, 0.9))
    table[n_discrete] += 30 * table[0]
    return eg.Dataset(table)


@pytest.mark.parametrize("family", MIXED)
@pytest.mark.parametrize(("n_discrete", "n"), [(3, 400), (9, 150), (14, 1000)])
def test_iterating_on_a_decomposable_graph_gives_its_closed_form(family, n_discrete, n):
    compared, size = 0, n_discrete + 4
    everything = [2**size - 1 - 2**node for node in range(size)]
    for seed in range(8):
        table = sparse_table(seed, n_discrete, n)
        problem = eg.undirected_problem(table, family=family, decomposable=True)
        score, graph = problem.score, nx.gnm_random_graph(size, size + 1, seed=seed)
        rows = triangulated(rows_of(problem.space.encode(graph)), everything, n_discrete)
        try:
            closed = [
                (sign, score.fit_part(rows, own, complete=True))
                for sign, own, _ in score.parts(rows)
            ]
        except NoFitError:
            continue
        iterated = [
            score.fit_part(rows, own, complete=False) for own in components(rows, 2**size - 1)
        ]
        assert sum(part.fit for part in iterated) == pytest.approx(
            sum(sign * part.fit for sign, part in closed), abs=1e-5
        )
        assert sum(p.n_params for p in iterated) == sum(sign * p.n_params for sign, p in closed)
        compared += 1
    assert compared >= 3


@pytest.mark.parametrize("family", MIXED)
@pytest.mark.parametrize("seed", range(4))
def test_rough_hessians_lead_where_exact_ones_do(family, seed, monkeypatch):
    dataset = sparse_table(seed, 10, 300)
    graph = nx.relabel_nodes(
        nx.cycle_graph(14), dict(enumerate(np.random.default_rng(seed).permutation(14).tolist()))
    )
    rough = eg.fit(dataset, graph, family).loglik
    monkeypatch.setattr(support, "_SMALL_TABLE", 1024)
    assert eg.fit(dataset, graph, family).loglik == pytest.approx(rough, abs=1e-5)


def test_a_cell_whose_rows_lie_on_a_line_is_unbounded():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(200, 2)), columns=["x", "y"])
    table = table.assign(a=np.arange(200) < 2, b=np.arange(200) % 2 == 0)
    problem = eg.undirected_problem(table, family="heterogeneous")
    masks = problem.space.encode(eg.Graph(undirected=["ax", "ay", "xy", "yb"]))
    score = score_for(UNDIRECTED, problem.dataset, family="heterogeneous")
    assert score.measure_part(rows_of(masks), 0b1111, complete=False)[0] == np.inf


@pytest.mark.parametrize("family", MIXED)
def test_the_short_cut_to_each_edges_worth_agrees_with_a_fit_without_it(family):
    graph = eg.random_graph(18, 3.5, seed=1)
    levels = dict.fromkeys(graph.nodes[::3], 2)
    table = eg.simulate_undirected(graph, 800, levels=levels, heterogeneous=True)
    problem = eg.undirected_problem(table, family=family)
    score, masks = problem.score, problem.space.encode(graph)
    losses = score.quick_losses(masks)
    assert len(losses) > 15
    for pair, loss in losses.items():
        refitted = score.evaluate(flipped(masks, [pair]))[0] - score.evaluate(masks)[0]
        assert loss == pytest.approx(refitted, abs=0.01)
