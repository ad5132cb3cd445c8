"""The pseudo-likelihood, and the search that goes by the nodes' proposals."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings

import evograph as eg
from evograph.families.family import Family
from evograph.families.gaussian.score import GaussianScore
from evograph.families.registry import FAMILIES
from evograph.numerics.masks import flipped
from evograph.scores.undirected.pseudo import PseudoLikelihood
from tests.undirected_cases import all_graphs, assert_in_space, constrained_problems, tangled_table


class NodewiseGaussian(PseudoLikelihood):
    def __init__(self, dataset, family, name, penalty):
        super().__init__(GaussianScore(dataset, family, name, penalty))


@pytest.fixture
def learn(monkeypatch):
    family = Family("nodewise", {"continuous"}, {"undirected": lambda _: NodewiseGaussian})
    monkeypatch.setitem(FAMILIES, "nodewise", family)
    return lambda table, **options: eg.learn_undirected(table, family="nodewise", **options)


def pseudo(dataset, family):
    return PseudoLikelihood(eg.dag_problem(dataset, score="bic", family=family).score)


def test_the_score_is_half_that_of_the_regressions_on_the_neighbours():
    table, graph = tangled_table("gaussian"), eg.Graph("abcde", undirected=["ab", "bc", "ca", "cd"])
    expected, n = 0.0, len(table)
    for node in table:
        design = table[list(graph.to_networkx()[node])].assign(one=1.0)
        squares = np.linalg.lstsq(design, table[node])[1].item()
        expected += n * np.log(2 * np.pi * np.e * squares / n) + np.log(n) * (design.shape[1] + 1)
    masks = eg.undirected_problem(table, score="bic").space.encode(graph)
    score = pseudo(table, "gaussian").repriced(edge_cost=3.0)
    assert score.evaluate(masks)[0] == pytest.approx(expected / 2 + 3.0 * graph.n_edges)
    assert pickle.loads(pickle.dumps(score)).evaluate(masks) == score.evaluate(masks)


@settings(max_examples=15)
@given(constrained_problems(5))
def test_the_optimum_of_a_constrained_space_is_found(problem):
    problem = eg.Problem(pseudo(problem.dataset, "mixed"), problem.space)
    best = min(problem.score.evaluate(masks)[0] for masks in all_graphs(problem.space))
    for algorithm in eg.Memetic(), eg.algorithms.Exhaustive():
        result = algorithm.run(eg.toolbox_for(problem))
        assert_in_space(result.graph, problem.space)
        assert result.score == pytest.approx(best, abs=1e-4)


@pytest.mark.parametrize("algorithm", ["memetic", "greedy"])
def test_no_flip_improves_the_result(learn, algorithm):
    graph = eg.random_graph(70, 3)
    table = eg.simulate_undirected(graph, 2000)
    result = learn(table, algorithm=algorithm)
    score, pairs = result.problem.score, result.problem.space.open_pairs.tolist()
    assert min(score.evaluate(flipped(result.masks, [pair]))[0] for pair in pairs) > result.score
    assert eg.shd(result.graph, graph) <= 3
    exact = eg.undirected_problem(table, family="gaussian").score
    assert score.edge_cost == pytest.approx(exact.edge_cost, abs=0.3)


@pytest.mark.parametrize(
    "algorithm",
    ["elitist", "frontier", "annealing", "forward", "backward", "edwards-havranek", "exhaustive"],
)
def test_every_algorithm_takes_it(learn, algorithm):
    graph = eg.random_graph(6, 2)
    assert learn(eg.simulate_undirected(graph, 3000), algorithm=algorithm).graph == graph


def test_the_evidence_is_close_to_that_of_the_likelihood(learn):
    table = eg.simulate_undirected(eg.random_graph(10, 2.5), 3000)
    result, exact = learn(table), eg.learn_undirected(table, family="gaussian")
    own, other = result.edges, exact.edges
    assert (own.partial_correlation - other.partial_correlation).abs().max() < 3000**-0.5
    assert own.score_lost.tolist() == pytest.approx(other.score_lost.tolist(), rel=0.4)
    assert len(result.alternatives) >= 5
    assert eg.edge_stability(result, 5).consensus() == result.graph


@pytest.mark.parametrize(("score", "most"), [("ebic", 3), ("bic", 90)])
def test_noise_on_more_variables_than_rows_gives_a_sparse_graph(learn, score, most):
    table = np.random.default_rng(0).normal(size=(20, 60))
    assert learn(table, score=score, stop=eg.Stop(generations=10)).graph.n_edges <= most


@pytest.mark.parametrize("size", [1, 2])
def test_one_or_two_columns(learn, size):
    assert learn(eg.example()[["altitude", "rainfall"][:size]]).graph.n_edges == size - 1
