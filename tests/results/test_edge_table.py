import numpy as np
import pytest

import evograph as eg
from tests.result_cases import linear, mixed, survey


def residual(frame, name, given):
    design = np.column_stack([np.ones(len(frame)), *(frame[other] for other in given)])
    return frame[name] - design @ np.linalg.lstsq(design, frame[name])[0]


def test_a_dags_edges_match_least_squares():
    frame = linear(8, degree=3) * np.geomspace(1e-2, 1e2, 8) + 5
    result = eg.learn_dag(frame)
    parents = result.dag.parents()
    assert set(result.edges["kind"]) == {"directed", "undirected"}
    for edge in result.edges.itertuples():
        source, target = edge.source, edge.target
        if source not in parents[target]:
            source, target = target, source
        others = [parent for parent in parents[target] if parent != source]
        x, y = residual(frame, source, others), residual(frame, target, others)
        assert edge.partial_correlation == pytest.approx(np.corrcoef(x, y)[0, 1])
        if edge.kind == "undirected":
            assert np.isnan([edge.coefficient, edge.standard_error]).all()
            continue
        slope = x @ y / (x @ x)
        variance = ((y - slope * x) ** 2).sum() / (len(frame) - len(others) - 2)
        assert edge.coefficient == pytest.approx(slope)
        assert edge.standard_error == pytest.approx(np.sqrt(variance / (x @ x)))


@pytest.mark.parametrize("frame", [linear(7, degree=3), survey(), mixed()], ids=len)
@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_the_score_lost_is_that_of_a_refit(learn, frame):
    result = learn(frame, score="bic")
    scored = result.dag if learn is eg.learn_dag else result.graph
    assert len(result.edges) > 1
    for edge in result.edges.itertuples():
        arrows, links = (
            [pair for pair in pairs if set(pair) != {edge.source, edge.target}]
            for pairs in (scored.directed, scored.undirected)
        )
        without = eg.fit(frame, eg.Graph(scored.nodes, arrows, links, kind=scored.kind))
        assert edge.score_lost == pytest.approx(without.bic - result.score, abs=1e-3)


def test_partial_correlations_of_a_complete_graph_are_the_samples():
    frame = linear(4, degree=3)
    edges = eg.learn_undirected(frame, family="gaussian", penalty=0).edges
    assert len(edges) == 6
    for edge in edges.itertuples():
        others = frame.columns.difference([edge.source, edge.target])
        x, y = residual(frame, edge.source, others), residual(frame, edge.target, others)
        assert edge.partial_correlation == pytest.approx(np.corrcoef(x, y)[0, 1])


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_only_continuous_pairs_have_a_partial_correlation(learn):
    edges = learn(mixed(), score="bic").edges
    measured = (edges[["source", "target"]] != "arm").all(axis=1)
    assert edges.loc[~measured, "partial_correlation"].isna().all()
    assert edges.loc[measured, "partial_correlation"].item() < -0.9


def test_a_toolboxs_own_evaluate_sets_the_score_lost():
    toolbox = eg.dag_toolbox(linear(4), improve=False)
    toolbox.register("evaluate", lambda individual: (-7.0 * individual.to_graph().n_edges,))
    result = eg.Elitist().run(toolbox, stop=eg.Stop(generations=3))
    assert set(result.edges["score_lost"]) == {7.0}
    assert set(result.alternatives["difference"] % 7) == {0.0}


def test_changing_the_table_leaves_the_result_alone():
    result = eg.learn_dag(linear(5))
    table = result.edges
    table["score_lost"] = 0.0
    assert (result.edges["score_lost"] > 0).all()
