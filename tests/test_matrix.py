"""Every genome with every evolutionary algorithm, with and without ``improve``."""

import networkx as nx
import pytest

import evograph as eg

FRAME = eg.example().iloc[:, :6]
A, B, C, D, E, F = FRAME.columns
ALGORITHMS = [eg.Memetic(), eg.Elitist(mutation=0.5), eg.Semga(), eg.Annealing()]

pytestmark = [
    pytest.mark.parametrize("improve", [False, True], ids=["plain", "improved"]),
    pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda a: type(a).__name__),
    pytest.mark.parametrize("genome", ["ordering", "edge-states", "triangle"]),
]


def search(genome, algorithm, improve, evaluations, **options):
    pose = eg.undirected_problem if genome == "triangle" else eg.dag_problem
    toolbox = eg.toolbox_for(pose(FRAME, score="bic", **options), genome, improve=improve)
    return algorithm.run(toolbox, seed=1, stop=eg.Stop(evaluations=evaluations))


def scored_graph(result):
    return result.dag if result.problem.space.directed else result.graph


def test_it_finds_a_good_graph_and_reports_its_true_score(genome, algorithm, improve):
    result = search(genome, algorithm, improve, 2500)
    assert result.score == pytest.approx(eg.fit(FRAME, scored_graph(result)).bic)
    assert result.frontier["score"].min() == pytest.approx(result.score)
    assert result.frontier["edges"].tolist() == [graph.n_edges for graph in result.models]
    if genome == "triangle":
        optimum = eg.learn_undirected(FRAME, score="bic").score
    else:
        optimum = eg.learn_dag(FRAME, score="bic", algorithm="exact").score
    assert optimum - 1e-4 < result.score < optimum + 15  # two spare edges; no edges costs 1,000


def test_every_model_keeps_to_the_knowledge_and_a_seed_repeats(genome, algorithm, improve):
    options = {"decomposable": True} if genome == "triangle" else {}
    limit = None if genome == "triangle" else 2
    options["knowledge"] = eg.Knowledge(required=[(F, A)], forbidden=[(A, B)], max_parents=limit)
    result = search(genome, algorithm, improve, 400, **options)
    for graph in result.models:
        assert frozenset((F, A)) in graph.adjacencies()
        if genome == "triangle":
            assert frozenset((A, B)) not in graph.adjacencies()
            assert nx.is_chordal(graph.to_networkx())
        else:
            assert (F, A) in graph.directed
            assert (A, B) not in graph.directed
            assert max(map(len, graph.parents().values())) <= 2
    assert search(genome, algorithm, improve, 400, **options).frontier.equals(result.frontier)
