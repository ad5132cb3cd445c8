from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evograph as eg
from evograph.graphs.identification import NotIdentifiedError
from evograph.graphs.orientation import ARROW, NO_EDGE, TAIL
from evograph.graphs.pags import graph_of_marks, likeliest_marks
from tests.reference import reference_cases

CASES = reference_cases("latent/pag_cases.json", "cases")
CASES += reference_cases("latent/suite.json", "instances")
MARKS = {"o": "circle", "<": "arrow", ">": "arrow", "-": "tail"}
seeds = given(st.integers(0, 10**6))
quick = settings(max_examples=15, derandomize=True, deadline=None)


def marks_of(edges):
    return {
        end: MARKS[mark]
        for a, text, b in edges
        for end, mark in (((a, b), text[2]), ((b, a), text[0]))
    }


def with_hidden_nodes(mag):
    network = nx.DiGraph(mag.directed)
    network.add_nodes_from(mag.nodes)
    for a, b, kind in mag.edge_list():
        if kind == "bidirected":
            network.add_edges_from([((a, b), a), ((a, b), b)])
    return network


def questions(nodes):
    for a, b in combinations(nodes, 2):
        rest = [node for node in nodes if node not in (a, b)]
        for size in range(len(rest) + 1):
            yield from ((a, b, set(held)) for held in combinations(rest, size))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case and case["name"])
def test_the_reference_mags_and_pags(case):
    dag = eg.Graph(case["observed"] + case["hidden"], [arc[:2] for arc in case["dag"]])
    assert eg.to_mag(dag, case["hidden"]).marks() == marks_of(case["mag"])
    pag = eg.to_pag(dag, hidden=case["hidden"])
    assert pag.marks() == marks_of(case["pag"])
    assert eg.to_pag(eg.to_mag(pag)) == pag


@quick
@seeds
def test_a_mag_and_its_pag_keep_every_independence(seed):
    truth = eg.simulate_hidden(5, 2, 2, degree=2.6, seed=seed)
    network, mag = truth.dag.to_networkx(), eg.to_mag(truth.dag, truth.hidden)
    separable = set()
    for a, b, held in questions(mag.nodes):
        apart = nx.is_d_separator(network, a, b, held)
        assert eg.d_separated(mag, a, b, held) == eg.d_separated(truth.pag, a, b, held) == apart
        separable |= {frozenset((a, b))} if apart else set()
    assert len(separable) + mag.n_edges == 10
    for (a, b), mark in mag.marks().items():
        assert (mark == "tail") == nx.has_path(network, b, a)


@settings(quick, max_examples=8)
@seeds
def test_a_pag_has_the_marks_that_all_equivalent_graphs_share(seed):
    truth = eg.simulate_hidden(4, 1, 2, degree=2, seed=seed)
    nodes, pairs, network = truth.pag.nodes, truth.pag.pairs, truth.dag.to_networkx()
    answers = [(q, nx.is_d_separator(network, *q)) for q in questions(nodes)]
    seen = {end: set() for end in truth.pag.marks()}
    for states in product(range(3), repeat=len(pairs)):
        arcs = [pair[:: 1 - 2 * s] for pair, s in zip(pairs, states, strict=True) if s < 2]
        both = [pair for pair, s in zip(pairs, states, strict=True) if s == 2]
        if not nx.is_directed_acyclic_graph(nx.DiGraph(arcs)):
            continue
        other = with_hidden_nodes(mag := eg.Graph(nodes, arcs, bidirected=both))
        if any(nx.has_path(other, a, b) or nx.has_path(other, b, a) for a, b in both):
            continue
        if all(nx.is_d_separator(other, *q) == apart for q, apart in answers):
            for end, mark in mag.marks().items():
                seen[end].add(mark)
    assert truth.pag.marks() == {e: m.pop() if len(m) == 1 else "circle" for e, m in seen.items()}


def test_an_adjustment_set_of_a_pag_is_valid_in_the_hidden_dag():
    identified = 0
    for seed in range(40):
        truth = eg.simulate_hidden(8, 2, 2, seed=seed)
        network = truth.dag.to_networkx()
        for x, y in permutations(truth.pag.nodes, 2):
            try:
                nodes = eg.adjustment_set(truth.pag, x, y)
            except NotIdentifiedError:
                continue
            if nodes is None:
                assert not nx.has_path(network, x, y)
            else:
                assert eg.is_adjustment_set(truth.dag, x, y, nodes)
                identified += 1
    assert identified > 15


def test_likely_arrows_never_close_a_cycle():
    shares = np.zeros((3, 3, 4, 4))
    for (a, b), share in {(0, 1): 0.9, (1, 2): 0.8, (2, 0): 0.7}.items():
        shares[a, b, TAIL, ARROW] = shares[b, a, ARROW, TAIL] = share
        shares[a, b, NO_EDGE, NO_EDGE] = shares[b, a, NO_EDGE, NO_EDGE] = 1 - share
    graph = graph_of_marks("abc", "abc", likeliest_marks(shares))
    assert str(graph).splitlines() == ["a -> b", "b -> c", "c o-> a"]
    assert eg.to_mag(graph).adjacencies() == graph.adjacencies()


def test_a_dag_is_compared_with_a_pag_by_its_own_pag():
    dag = eg.Graph(directed=["ax", "hx", "hy", "by"])
    assert eg.compare(eg.to_pag(dag, ["h"]), dag).shd == 0
    other = eg.Graph("axyb", circle_arrows=["ax", "yx"], kind="pag")
    assert eg.compare(other, dag).wrong_marks == 3


def test_bad_requests_are_refused():
    with pytest.raises(eg.EvographError, match=r"no node 'hiden'.*'hidden'"):
        eg.to_pag(eg.Graph(directed=[("hidden", "a")]), ["hiden"])
    with pytest.raises(eg.EvographError, match="seldom has 5 common causes"):
        eg.simulate_hidden(2, 5, 10, degree=1)
