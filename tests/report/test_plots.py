import pytest

import evograph as eg
from tests.result_cases import linear

Figure = pytest.importorskip("matplotlib.figure").Figure


@pytest.fixture(scope="module")
def result():
    return eg.learn_dag(linear(7), algorithm="annealing")


def line(ax, label):
    return next(line for line in ax.lines if line.get_label() == label)


def test_convergence_falls_to_the_result(result):
    spent, gaps = line(result.plot("convergence", Figure().subplots()), "best so far").get_data()
    assert list(gaps) == sorted(gaps, reverse=True)
    assert (spent[-1], gaps[-1]) == (result.evaluations, 0)


def test_the_frontier_shows_every_model(result):
    edges, gaps = line(result.plot("frontier", Figure().subplots()), "frontier").get_data()
    assert list(edges) == [graph.n_edges for graph in result.models]
    assert min(gaps) == pytest.approx(0, abs=1e-4)


def test_each_stage_has_a_bar_and_a_penalty(result):
    ax, stages = result.plot("stages", Figure().subplots()), result.details["stages"]
    bars = sorted(ax.patches, key=lambda bar: bar.get_x())
    assert [bar.get_height() for bar in bars] == [stage["adjacencies"] for stage in stages]
    assert list(ax.figure.axes[1].lines[0].get_ydata()) == [stage["penalty"] for stage in stages]


def test_refusals(result):
    with pytest.raises(eg.EvographError, match="'convergence', 'frontier', 'stages'"):
        result.plot("graph")
    with pytest.raises(eg.EvographError, match="annealing"):
        eg.learn_dag(linear(3)).plot("stages")
