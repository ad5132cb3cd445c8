import itertools

import networkx as nx
import pytest

import evograph as eg
from evograph.algorithms import Greedy, RandomSearch
from evograph.algorithms.islands import Islands
from evograph.graphs.knowledge import Knowledge
from tests.search_cases import GENOMES, table, toolbox_of


def neighbours(graph, directed):
    for a, b in (itertools.permutations if directed else itertools.combinations)(graph, 2):
        other = graph.copy()
        if graph.has_edge(a, b):
            other.remove_edge(a, b)
        else:
            other.remove_edges_from([(b, a)])
            other.add_edge(a, b)
        if not directed or nx.is_directed_acyclic_graph(other):
            yield other


def best_neighbour(problem, individual, legal=lambda graph: True):
    space = problem.space
    graphs = filter(legal, neighbours(individual.to_graph().to_networkx(), space.directed))
    return min(problem.score.evaluate(space.encode(graph))[0] for graph in graphs)


@pytest.mark.parametrize("seed", range(3))
def test_each_greedy_step_on_dags_is_the_best_of_all(seed):
    toolbox = toolbox_of("edge-states", data=table(6, 3, 200, seed))
    start = eg.random_dag(6, 3, seed=seed + 10)
    run = eg.Run(Greedy(), toolbox, start=start)
    run.step()
    assert run.best.to_graph() == start
    while not run.stop_reason:
        expected = min(run.best_score, best_neighbour(run.problem, run.best))
        run.step()
        assert run.best_score == pytest.approx(expected, abs=1e-5)
    assert run.stop_reason == "finished"
    assert run.generation > 3


@pytest.mark.parametrize("decomposable", [False, True])
def test_greedy_ends_at_a_local_optimum_of_undirected_graphs(decomposable):
    toolbox = toolbox_of("triangle", data=table(7, 3, 300), decomposable=decomposable)
    run = eg.Run(Greedy(), toolbox)
    result = run.finish()
    legal = nx.is_chordal if decomposable else lambda graph: True
    assert legal(result.graph.to_networkx())
    assert result.graph.n_edges > 5
    assert best_neighbour(run.problem, run.best, legal) > result.score - 1e-4


@pytest.mark.parametrize("genome", ["ordering", "edge-states"])
@pytest.mark.parametrize("algorithm", [Greedy(), RandomSearch(5), Islands(Greedy(), 2)])
def test_baselines_keep_the_knowledge(genome, algorithm):
    knowledge = Knowledge(
        required=[("x1", "x2")],
        required_adjacencies=[("x3", "x4")],
        tiers=[["x5", "x6"], ["x7", "x8", "x1"]],
        max_parents=2,
    )
    faults = []
    result = algorithm.run(
        toolbox_of(genome, knowledge=knowledge),
        callbacks=lambda run: faults.extend(member.fault() for member in run.population),
    )
    assert set(faults) == {None}
    assert ("x1", "x2") in result.dag.directed
    assert max(map(len, result.dag.parents().values())) == 2


def test_greedy_climbs_the_users_own_evaluate():
    wanted = eg.random_dag(14, 2)
    toolbox = toolbox_of("edge-states")
    toolbox.register("evaluate", lambda individual: (eg.shd(individual.to_graph(), wanted),))
    assert Greedy().run(toolbox).dag == wanted


@pytest.mark.parametrize("genome", GENOMES)
@pytest.mark.parametrize("algorithm", [Greedy(), RandomSearch()])
def test_baselines_keep_to_a_budget(genome, algorithm):
    result = algorithm.run(toolbox_of(genome), stop=eg.Stop(evaluations=10))
    assert result.stop_reason == "evaluations"
    assert result.evaluations in (10, 11)


def test_random_search_keeps_the_best_draw():
    scores = []
    result = RandomSearch(batch=7).run(
        toolbox_of("ordering"),
        stop=eg.Stop(generations=4),
        callbacks=lambda run: scores.extend(member.fitness.values[0] for member in run.population),
    )
    assert len(set(scores)) == result.evaluations == 35
    assert result.score == min(scores)
