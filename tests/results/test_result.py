import pickle
import subprocess
import sys

import pytest

import evograph as eg
from tests.result_cases import linear, mixed, survey


def test_prints_the_edges_the_types_and_what_was_set_aside():
    frame = mixed().assign(site="north")
    frame.loc[:4, "dose"] = None
    result = eg.learn_undirected(frame, family="homogeneous")
    lines = str(result).splitlines()
    assert lines[0] == "Undirected graph of 4 variables with 2 edges, from 395 rows"
    assert lines[1:4] == ["  arm -- dose", "  dose -- effect", "  unconnected: site"]
    assert "Cliques: arm:dose + dose:effect + site" in lines
    assert {"Continuous: dose, effect", "Discrete: arm", "Set aside: site"} <= set(lines)
    assert result.data.notes
    assert set(result.data.notes) <= set(lines)


def test_states_observations_and_rows_apart():
    table = survey().value_counts().reset_index()
    assert "from 600 observations in 16 rows" in str(eg.learn_undirected(table))
    matrix = eg.Dataset.from_covariance(linear(4).cov(), 300)
    assert "from covariances of 300 observations" in str(eg.learn_dag(matrix))


def test_prints_an_algorithms_own_lines():
    result = eg.learn_undirected(survey(), algorithm="edwards-havranek")
    assert result.details["summary"]
    assert all(line in str(result) for line in result.details["summary"])


def test_the_echo_of_a_large_result_is_cut_but_its_print_is_whole():
    result = eg.learn_dag(linear(70, degree=3), stop=eg.Stop(generations=0))
    assert len(repr(result).splitlines()) < 70 < result.graph.n_edges
    assert " more" in repr(result)
    assert all(line in str(result) for line in str(result.graph).splitlines())


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_one_column_has_empty_tables(learn):
    result = learn(linear(1))
    assert "1 variable with 0 edges" in result.summary()
    assert result.edges.empty
    assert result.alternatives.empty


def test_operators_count_every_call():
    result = eg.learn_dag(linear(12), algorithm=eg.Memetic(), stop=eg.Stop(generations=20))
    table = result.operators
    assert table["calls"].sum() == sum(tally.calls for tally in result.tallies) > 20
    assert table["success_rate"].dropna().between(0, 1).all()


def test_a_result_taken_midway_stays_as_it_was():
    run = eg.Run(eg.Elitist(), eg.dag_toolbox(linear(8), improve=False))
    run.step()
    early = run.result()
    before = early.frontier, early.operators, len(early.records)
    run.finish()
    assert early.frontier.equals(before[0])
    assert early.operators.equals(before[1])
    assert len(early.records) == before[2] == 1


@pytest.mark.parametrize(
    ("learn", "options"),
    [
        (eg.learn_dag, {"algorithm": "elitist", "penalty": 2, "stop": eg.Stop(generations=2)}),
        (eg.learn_dag, {"knowledge": eg.Knowledge(required=[("x1", "x2")], max_parents=1)}),
        (eg.learn_dag, {"islands": 2, "score": "aic", "stop": eg.Stop(generations=4)}),
        (eg.learn_undirected, {"decomposable": True, "stop": eg.Stop(generations=2)}),
    ],
)
def test_the_call_repeats_the_run(learn, options):
    data = linear(9, degree=3).assign(unused=range(300))
    result = learn(eg.Dataset(data, columns=list(data.columns[:9])), seed=7, **options)
    again = eval(result.call, {"eg": eg, "data": data})
    assert (again.graph, again.evaluations) == (result.graph, result.evaluations)


def test_results_are_graphs_to_compare_and_fit():
    frame = linear(6)
    sparse, full = eg.learn_dag(frame, penalty=1000), eg.learn_dag(frame, score="bic")
    assert eg.compare(sparse, full).shd == full.graph.n_edges > 0
    assert eg.fit(frame, full).bic == pytest.approx(full.score)


def test_a_result_pickles():
    result = eg.learn_dag(linear(5))
    assert pickle.loads(pickle.dumps(result)).edges.equals(result.edges)


def test_a_search_imports_nothing_that_only_reports_need():
    code = "import sys, evograph as eg; str(eg.learn_dag(eg.example())); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout
    assert not {b"matplotlib", b"networkx", b"pygraphviz", b"joblib"} & set(loaded.split())


@pytest.mark.parametrize("name", eg.algorithms.__all__[1:])
def test_the_call_spells_each_algorithm_as_users_reach_it(name):
    result = eg.learn_dag(eg.example()[["pests"]])
    result.settings["algorithm"] = f"{name}()"
    home = "eg" if name in eg.__all__ else "eg.algorithms"
    assert f"algorithm={home}.{name}()," in result.call
