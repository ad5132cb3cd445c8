import gc
import math
import pickle
from collections import Counter

import numpy as np
import pytest

import evograph as eg

FRAME = eg.example()


class Bic:
    equivalent = True

    def __init__(self):
        self.asked = Counter()

    def local_score(self, node, parents):
        self.asked[node, parents] += 1
        design = np.column_stack([np.ones(len(FRAME)), *(FRAME[parent] for parent in parents)])
        variance = np.linalg.lstsq(design, FRAME[node])[1][0] / len(FRAME)
        n_params = len(parents) + 2
        return len(FRAME) * (math.log(2 * math.pi * variance) + 1) + n_params * math.log(len(FRAME))


class Local:
    def __init__(self, function):
        self.local_score = function


def test_a_python_bic_finds_what_the_built_in_one_does_and_is_asked_once_a_set():
    score, expected = Bic(), eg.learn_dag(FRAME, score="bic")
    result = eg.learn_dag(FRAME, score=score)
    assert result.graph == expected.graph
    assert result.score == pytest.approx(expected.score)
    assert set(score.asked.values()) == {1}
    assert all(list(ps) == [name for name in FRAME if name in ps] for _, ps in score.asked)


def test_without_a_promise_of_equivalence_the_graph_is_the_dag():
    result = eg.learn_dag(FRAME, score=Local(Bic().local_score))
    assert result.graph == result.dag


@pytest.mark.parametrize("algorithm", ["memetic", "elitist", "greedy", "exact"])
@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_nan_and_infinity_never_win(algorithm, bad):
    score = Local(lambda node, parents: bad if "pests" in parents else -len(parents))
    stop = eg.Stop(generations=30)
    result = eg.learn_dag(FRAME.iloc[:, -5:], score=score, algorithm=algorithm, stop=stop)
    assert result.score == -result.dag.n_edges < 0
    assert "pests" not in set(result.dag.edges.source)


def test_exceptions_surface():
    def fails(node, parents):
        return {0: 5, 1: 1}[len(parents)]

    with pytest.raises(KeyError, match="2"):
        eg.learn_dag(FRAME, score=Local(fails))


@pytest.mark.parametrize(
    ("score", "message"),
    [
        (Local(lambda node, parents: None), "gave None for"),
        (Local(lambda node, parents: -math.inf), "gave -inf for"),
        (Bic, "an object, not a class"),
        (lambda node, parents: 0, "takes one argument"),
        (lambda graph: 0, "adds up over the nodes"),
    ],
)
def test_mistakes_are_explained(score, message):
    with pytest.raises(eg.EvographError, match=message):
        eg.learn_dag(FRAME, score=score)


def test_a_score_survives_pickling_and_its_original():
    problem = eg.dag_problem(FRAME, score=Bic())
    masks = problem.space.encode(eg.Graph(directed=[("pests", "harvest")]))
    twin, dearer = pickle.loads(pickle.dumps(problem)), problem.with_penalty(2)
    expected = problem.score.evaluate(np.zeros_like(masks))[0]
    del problem
    gc.collect()
    assert twin.score.evaluate(masks) == dearer.score.evaluate(masks) < (expected,)


@pytest.mark.parametrize("genome", ["ordering", "edge-states"])
def test_a_function_of_the_whole_graph(genome):
    wanted = {("pests", "harvest"), ("growth", "harvest")}

    def distance(graph):
        return math.nan if graph.n_edges == 3 else len(wanted ^ set(graph.directed))

    frame, stop = FRAME.iloc[:, -4:], eg.Stop(target=0, generations=500)
    result = eg.learn_dag(frame, score=distance, algorithm="elitist", genome=genome, stop=stop)
    assert set(result.graph.directed) == wanted
