"""A result's call repeats its run, or says that it cannot."""

import pytest

import evograph as eg
from evograph.genomes.ordering_operators import mutate_swap

DATA = eg.example()
ONCE = eg.Stop(generations=0)


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
@pytest.mark.parametrize("penalty", [0.1, 1e6])
def test_the_starting_graphs_are_in_the_call(learn, penalty):
    start = learn(DATA, score="bic", penalty=penalty, stop=ONCE)
    result = learn(DATA, score="bic", algorithm="greedy", start=start, stop=ONCE)
    again = eval(result.call, {"eg": eg, "data": DATA})
    assert result.call.startswith("eg.learn_")
    assert (again.masks == start.masks).all()
    assert again.score == result.score


@pytest.mark.parametrize("algorithm", ["memetic", "elitist", "annealing", "frontier"])
def test_a_plain_run_has_no_obstacle(algorithm):
    result = eg.learn_dag(DATA, score="bic", algorithm=algorithm, stop=ONCE)
    assert result.call.startswith("eg.learn_dag(")


def test_a_call_says_what_it_lacks():
    toolbox = eg.dag_toolbox(DATA, score="bic")
    assert eg.Memetic().run(toolbox, stop=ONCE).call.startswith("eg.learn_dag(")
    assert "a callback ended it" in eg.Memetic().run(toolbox, callbacks=lambda _: True).call
    toolbox.register("mutate", mutate_swap)
    assert "operators" in eg.Memetic().run(toolbox, stop=ONCE).call
