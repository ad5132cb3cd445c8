"""What SEMGA and annealing must both do."""

import pandas as pd
import pytest

import evograph as eg

FRAME = eg.simulate_linear(eg.random_dag(6, 3, seed=3), 100, seed=3)
SCHEDULES = [
    eg.Semga(penalties=[0.2, 0.3, 0.5, 0.7, 1, 1.2, 1.5, 2, 3]),
    eg.Annealing(penalties=[0.3, 0.6]),
]
each_schedule = pytest.mark.parametrize("schedule", SCHEDULES, ids=["semga", "annealing"])


def learn(schedule, evaluations=3000, **options):
    stop = eg.Stop(evaluations=evaluations)
    return eg.learn_dag(FRAME, score="bic", algorithm=schedule, stop=stop, **options)


@pytest.mark.parametrize("name", ["frontier", "annealing"])
def test_by_name_it_reaches_the_exact_optimum_on_edge_states(name):
    result = eg.learn_dag(FRAME, score="bic", algorithm=name)
    assert result.score == pytest.approx(eg.learn_dag(FRAME, score="bic", algorithm="exact").score)
    assert (result.settings["genome"], result.stop_reason) == ("edge-states", "finished")
    assert result.dag == result.models.best()
    stages = pd.DataFrame(result.details["stages"])
    assert 0 < result.evaluations - stages["evaluations"].sum() <= len(stages) + 2


@each_schedule
@pytest.mark.parametrize("limit", [1, 2, 7, 40, 3000])
def test_a_limit_on_evaluations_holds(schedule, limit):
    result = learn(schedule, limit)
    assert result.evaluations <= limit
    assert result.score == pytest.approx(result.frontier["score"].min())


@each_schedule
@pytest.mark.parametrize("stop", [eg.Stop(evaluations=2000), eg.Stop(cpu_seconds=0.4)], ids=repr)
def test_limits_are_shared_so_that_the_last_stage_runs(schedule, stop):
    learn(schedule, 200)
    last = eg.learn_dag(FRAME, algorithm=schedule, stop=stop).details["stages"][-1]
    assert last["phase"] == "final" or last["penalty"] == 3
    assert last["evaluations"] > 20


@each_schedule
def test_a_checkpoint_resumes_to_the_same_result(schedule, tmp_path):
    whole, file = learn(schedule), tmp_path / "run.json"
    part = learn(schedule, checkpoint=file, callbacks=[lambda run: True])
    assert part.evaluations < whole.evaluations
    resumed = learn(schedule, checkpoint=file)
    assert resumed.details["stages"] == whole.details["stages"]
    assert resumed.frontier.equals(whole.frontier)


@each_schedule
def test_workers_do_not_change_the_result(schedule):
    from joblib import parallel_config

    with parallel_config(backend="threading"):
        parallel = learn(schedule, n_jobs=2)
    assert parallel.details["stages"] == learn(schedule).details["stages"]


@each_schedule
def test_a_starting_graph_is_never_lost(schedule):
    best = eg.learn_dag(FRAME, score="bic", algorithm="exact")
    assert learn(schedule, 60, start=[best.dag]).score == pytest.approx(best.score)


@each_schedule
def test_scores_without_a_penalty_are_refused(schedule):
    with pytest.raises(eg.EvographError, match="fit \\+ penalty × complexity"):
        eg.learn_dag(FRAME, score="bge", algorithm=schedule)
    toolbox = eg.dag_toolbox(FRAME, improve=False)
    toolbox.register("evaluate", lambda individual: (sum(individual),))
    with pytest.raises(eg.EvographError, match="fit \\+ penalty × complexity"):
        schedule.run(toolbox)


@pytest.mark.parametrize("name", ["frontier", "annealing"])
@pytest.mark.parametrize("columns", [1, 2])
def test_the_smallest_tables_work(name, columns):
    result = eg.learn_dag(eg.example().iloc[:, :columns], algorithm=name)
    assert result.graph.n_edges == columns - 1


def test_semga_fills_the_frontier_where_its_penalties_point():
    result = learn(eg.Semga(penalties=[0.2, 8]), 12_000, penalty=0.5)
    assert [stage["penalty"] for stage in result.details["stages"]] == [0.1, 4]
    for penalty in (0.1, 4):
        exact = eg.learn_dag(FRAME, score="bic", penalty=penalty, algorithm="exact")
        assert result.models.table(penalty)["score"].min() == pytest.approx(exact.score)


def test_truncation_keeps_the_best_and_each_score_once():
    toolbox = eg.dag_toolbox(FRAME, improve=False)
    for run in eg.Run(
        eg.algorithms.Truncation(population=12), toolbox, stop=eg.Stop(generations=20)
    ):
        scores = pd.Series([member.fitness.values[0] for member in run.population])
        assert scores[0] == pytest.approx(run.best_score)
        assert (scores.diff().dropna() > 1e-6).all()
    assert len(scores) == 12


@pytest.mark.parametrize(
    "configure",
    [
        lambda: eg.Semga(penalties=[]),
        lambda: eg.Semga(penalties=2),
        lambda: eg.Semga(penalties=[-1]),
        lambda: eg.Semga(search="elitist"),
        lambda: eg.Annealing(penalties=[0.5, 0.3]),
        lambda: eg.Annealing(penalties=[0.5, 2]),
        lambda: eg.Annealing(searches=0),
        lambda: eg.algorithms.Truncation(offspring=0),
    ],
)
def test_bad_settings_are_refused(configure):
    with pytest.raises(eg.EvographError):
        configure()
