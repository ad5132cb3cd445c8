import pytest
from deap import base

import evograph as eg
from evograph.algorithms import Exhaustive
from tests.search_cases import outcome, table

STOP = eg.Stop(generations=30)


def test_the_front_is_that_of_all_graphs():
    data = eg.example().iloc[:, :5]
    every = eg.learn_undirected(data, score="bic", algorithm=Exhaustive(prune=False))
    result = eg.learn_undirected(data, score="bic", algorithm=eg.Nsga2())
    assert sorted(result.front["fit"]) == pytest.approx(sorted(every.frontier["fit"]))
    assert result.score == pytest.approx(every.score)


class ScoreDownEdgesUp(base.Fitness):
    weights = (-1.0, 1.0)


class Individual(eg.EdgeStates):
    fitness_type = ScoreDownEdgesUp


def objectives(individual, *, problem):
    return eg.evaluate(individual, problem=problem)[0], individual.to_graph().n_edges


def test_objectives_of_your_own_follow_their_weights(tmp_path):
    toolbox = eg.dag_toolbox(eg.example(), genome=Individual, improve=False)
    toolbox.register("evaluate", objectives)
    result = eg.Nsga2().run(toolbox, stop=STOP)
    front = result.front
    assert len(front) > 2
    assert front["objective 1"].is_monotonic_increasing
    assert front["objective 2"].is_monotonic_increasing
    assert [graph.n_edges for graph in front["graph"]] == front["objective 2"].tolist()
    assert result.score == pytest.approx(front["objective 1"].min())
    result.save(tmp_path / "result.json")
    assert eg.Result.load(tmp_path / "result.json").front.equals(front)
    with pytest.raises(eg.EvographError, match="Nsga2"):
        eg.Elitist().run(toolbox)


@pytest.mark.parametrize("islands", [1, 2])
def test_it_resumes(islands, tmp_path):
    def search(generations, **options):
        stop = eg.Stop(generations=generations)
        return eg.learn_dag(table(), algorithm=eg.Nsga2(10), islands=islands, stop=stop, **options)

    search(10, checkpoint=tmp_path / "file")
    resumed, whole = search(20, checkpoint=tmp_path / "file"), search(20)
    assert repr(outcome(resumed)) == repr(outcome(whole))
    assert resumed.front.equals(whole.front)
