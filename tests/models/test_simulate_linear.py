import numpy as np
import pytest

import evograph as eg


@pytest.mark.parametrize("shape", ["uniform", "scale-free"])
def test_the_mean_degree_is_as_asked(shape):
    assert eg.random_dag(100, 6, shape=shape).n_edges == 300


def test_scale_free_graphs_have_hubs():
    def top_degree(shape):
        graph = eg.random_dag(300, 4, shape=shape).to_networkx()
        return max(degree for _, degree in graph.degree)

    assert top_degree("scale-free") > 2 * top_degree("uniform")


def test_regressions_recover_weights_and_noise_in_their_ranges():
    dag = eg.random_dag(12, 3)
    frame = eg.simulate_linear(dag, 100_000, standardise=False)
    for node, parents in dag.parents().items():
        weights = np.linalg.lstsq(frame[parents], frame[node])[0]
        assert ((abs(weights) > 0.23) & (abs(weights) < 1.02)).all()
        assert 0.48 < (frame[node] - frame[parents] @ weights).var() < 2.05
