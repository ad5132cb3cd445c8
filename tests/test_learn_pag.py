import numpy as np
import pandas as pd
import pytest
from deap import tools
from hypothesis import given, settings
from hypothesis import strategies as st

import evograph as eg
from evograph.cli import main
from evograph.genomes import edge_marks_operators as operators

DAG = eg.Graph(directed=["ax", "hx", "hy", "by", "yz"])
TRUTH = eg.to_pag(DAG, ["h"])
TABLE = eg.simulate_linear(DAG, 30_000, weights=(0.8, 1), noise=(1, 1)).drop(columns="h")
KNOWLEDGE = eg.Knowledge(
    required=[("z", "a")], forbidden_adjacencies=[("b", "y")], roots=["b"], max_parents=2
)


@pytest.fixture(scope="module")
def result():
    return eg.learn_pag(TABLE)


def test_it_finds_the_hidden_cause_and_says_so(result):
    assert result.graph == result.pattern == TRUTH
    assert result.score < eg.learn_dag(TABLE).score - 3
    assert "x <-> y says that x and y share a hidden cause" in str(result)
    assert result.edges[["p_edge", "p_source", "p_target"]].min(axis=None) > 0.5
    assert np.allclose(result.posterior.edges.iloc[:, 3:].sum(axis=1), 1)
    drawn = [("x", "y", "bidirected") in eg.to_pag(m).edge_list() for m in result.posterior.mags]
    listed = result.posterior.edges.set_index(["source", "target"]).loc["x", "y"]
    assert listed["p_edge"] * listed["<->"] == pytest.approx(np.mean(drawn))
    assert eg.effect(TABLE, result, "y", "z").loc[0, "adjusted_for"] == ()
    assert TRUTH not in result.alternatives["graph"].tolist()
    assert eg.learn_pag(TABLE).posterior.edges.equals(result.posterior.edges)
    with pytest.raises(eg.EvographError, match=r"result\.mag"):
        _ = result.dag


def test_averaging_beats_the_best_dag():
    truths = [eg.simulate_hidden(12, 3, 20_000, seed=seed) for seed in range(4)]
    ours = sum(eg.compare(eg.learn_pag(t.data), t.pag).wrong_marks for t in truths)
    assert ours < 0.9 * sum(eg.compare(eg.learn_dag(t.data).dag, t.pag).wrong_marks for t in truths)


def test_covariances_ratings_and_missing_cells_tell_the_same():
    assert eg.learn_pag(eg.Dataset.from_covariance(TABLE.cov(), len(TABLE))).graph == TRUTH
    flawed = TABLE.assign(x=pd.qcut(TABLE["x"], 5, labels=False), z=np.exp(TABLE["z"]))
    flawed = flawed.mask(np.random.default_rng(0).random(TABLE.shape) < 0.05)
    assert eg.learn_pag(flawed.assign(a=np.where(TABLE["a"] > 0, "yes", "no"))).graph == TRUTH


def test_what_it_cannot_model_is_refused_by_name():
    with pytest.raises(eg.EvographError, match="without an order, as in 'town'"):
        eg.learn_pag(TABLE.assign(town=list("uvw") * 10_000))
    with pytest.raises(eg.EvographError, match="at most 300 variables"):
        eg.learn_pag(np.random.default_rng(0).normal(size=(30, 301)))
    with pytest.raises(eg.EvographError, match="own posterior"):
        eg.learn_pag(TABLE, algorithm=eg.Tempering())


@pytest.mark.parametrize("columns", [["a"], ["a", "x"]])
def test_the_smallest_tables(columns):
    assert eg.learn_pag(TABLE[columns]).edges["kind"].tolist() == ["circles"] * (len(columns) - 1)


@pytest.mark.parametrize(
    "algorithm", ["memetic", eg.Elitist(mutation=0.5), "frontier", "annealing", "greedy"]
)
def test_each_algorithm_reports_a_true_score_and_keeps_the_knowledge(algorithm):
    options = {
        "score": "bic",
        "family": "gaussian",
        "algorithm": algorithm,
        "stop": eg.Stop(evaluations=1500),
        "seed": 3,
    }
    found = eg.learn_pag(TABLE, **options)
    assert found.score == pytest.approx(eg.fit(TABLE, found).bic)
    assert (
        found.score < eg.fit(TABLE, TRUTH).bic + 45
    )  # four spare edges; a missing one costs 1,000
    assert found.frontier["edges"].tolist() == [graph.n_edges for graph in found.models]
    found = eg.learn_pag(TABLE, knowledge=KNOWLEDGE, **options)
    for graph in (found.graph, found.pattern, *found.models):
        assert ("z", "a") in graph.directed
        assert frozenset("by") not in graph.adjacencies()
        assert not graph.parents()["b"]
    assert max(map(len, found.mag.parents().values())) <= 2


def test_an_order_in_time_leaves_room_for_a_hidden_cause():
    found = eg.learn_pag(TABLE, knowledge=eg.Knowledge(tiers=[["a", "x"], ["b", "y", "z"]]))
    assert found.graph == TRUTH


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 10**6), st.booleans())
def test_offspring_are_ancestral_graphs_of_their_space(seed, is_free):
    problem = eg.pag_problem(TABLE, score="bic", knowledge=None if is_free else KNOWLEDGE)
    rng = np.random.default_rng(seed)
    pair = [operators.random_edge_marks(problem=problem, degree=3, rng=rng) for _ in range(2)]
    steps = [
        lambda: operators.mate_neighbourhoods(*pair, rng=rng),
        lambda: operators.mate_differences(*pair, problem=problem),
        lambda: eg.repaired(tools.cxTwoPoint)(*pair),
        lambda: operators.mutate_hidden_causes(pair[1], problem=problem, sweeps=4, rng=rng),
        *[
            lambda name=name: getattr(operators, f"mutate_{name}")(pair[0], rng=rng)
            for name in ("add", "marks", "marks_and_share", "confound", "delete") * 2
        ],
    ]
    with eg.seeded(seed):
        for step in steps:
            assert [child.fault() for child in step()] in ([None], [None, None])
    (before,) = eg.evaluate(pair[0], problem=problem)
    operators.improve_by_pairs(pair[0], problem=problem, rng=rng)
    assert pair[0].fault() is None
    assert eg.evaluate(pair[0], problem=problem)[0] <= before


def test_stability_saving_and_other_programs_carry_every_mark(tmp_path):
    found = eg.learn_pag(TABLE)
    stability = eg.edge_stability(found, 6)
    assert stability.consensus() == TRUTH
    assert stability.edges.set_index(["source", "target"]).loc[("x", "y"), "<->"] > 0.5
    assert found.edges["direction"].min() > 0.5
    found.save(path := tmp_path / "result.json")
    loaded = eg.Result.load(path)
    assert (loaded.graph, loaded.mag, loaded.summary()) == (TRUTH, found.mag, found.summary())
    assert loaded.stability == stability
    for format in ("tetrad", "dagitty"):
        found.graph.write(tmp_path / "graph.txt", format)
        assert eg.read_graph(tmp_path / "graph.txt", format) == TRUTH
    (tmp_path / "printed.txt").write_text(str(found))
    assert eg.read_graph(tmp_path / "printed.txt") == TRUTH


def test_the_drawing_and_the_report_show_circles(result, tmp_path):
    pytest.importorskip("pygraphviz")
    result.draw(tmp_path / "graph.svg")
    assert (tmp_path / "graph.svg").read_text("utf-8").count("<ellipse") == 2
    result.report(tmp_path / "page.html")
    assert "share a hidden cause" in (tmp_path / "page.html").read_text("utf-8")


def test_a_study_takes_the_whole_dag_as_its_truth():
    variants = {"memetic": eg.Memetic(), "greedy": "greedy"}
    study = eg.run_study(
        variants, eg.pag_problem(TABLE), truth=DAG, seeds=2, budget=eg.Stop(evaluations=5000)
    )
    assert study.runs.query("variant == 'memetic'")["shd"].tolist() == [0, 0]


def test_a_checkpoint_resumes_and_a_result_starts_a_search(result, tmp_path):
    options = {"checkpoint": tmp_path / "run.json", "seed": 3}
    eg.learn_pag(TABLE, stop=eg.Stop(generations=2), **options)
    assert eg.learn_pag(TABLE, stop=eg.Stop(generations=4), **options).generations == 4
    assert eg.learn_pag(TABLE, algorithm="greedy", start=result).pattern == TRUTH


def test_the_command(tmp_path, capsys):
    TABLE.to_csv(path := tmp_path / "table.csv", index=False)
    assert main(["pag", str(path), "--table", "-o", str(tmp_path / "graph.txt")]) == 0
    assert capsys.readouterr().out.startswith("PAG of 5 variables with 4 edges")
    assert eg.read_graph(tmp_path / "graph.txt") == TRUTH
