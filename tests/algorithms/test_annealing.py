from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np
import pytest

import evograph as eg
from evograph.numerics.masks import arcs_of

FRAME = eg.simulate_linear(eg.random_dag(12, 3, seed=1), 100, seed=1)


@dataclass(frozen=True)
class Watched(eg.algorithms.Truncation):
    """Keeps each search that it is used for, with the graphs that it was given."""

    log: list = field(default_factory=list, repr=False)

    def initialise(self, run):
        self.log.append((run, [member.to_graph() for member in run.start]))
        return super().initialise(run)


def adjacencies(space):
    return {frozenset(space.names[node] for node in arc) for arc in arcs_of(space.allowed)}


@pytest.fixture(scope="module")
def watched():
    """The result, the searches, and the general frontier's table and graphs after each stage."""
    search, frontiers = Watched(), []
    result = eg.learn_dag(
        FRAME,
        score="bic",
        algorithm=eg.Annealing(search=search, seeding=None),
        stop=eg.Stop(evaluations=15_000),
        callbacks=[lambda run: frontiers.append((run.frontier.table(), list(run.frontier)))],
    )
    return result, search.log, frontiers


def winning_rows(table, lowest):
    scores = table["fit"].to_numpy() + np.outer(np.linspace(lowest, 1, 5000), table["complexity"])
    return sorted(set(scores.argmin(axis=1)))


def test_three_searches_at_each_rising_penalty_and_then_one(watched):
    result, log, _ = watched
    penalties = [run.problem.score.penalty for run, _ in log]
    assert penalties[:12] == pytest.approx(np.repeat([1 / 3, 1 / 2, 2 / 3, 5 / 6], 3))
    assert set(penalties[12:]) == {1}
    assert len({run.seed for run, _ in log}) == len(log)
    phases = [stage["phase"] for stage in result.details["stages"]]
    assert phases == ["initial", *["iteration"] * 3, *["final"] * (len(log) - 12)]


def test_a_stage_has_just_the_adjacencies_of_the_models_that_can_still_win(watched):
    result, log, frontiers = watched
    allowed = [adjacencies(run.problem.space) for run, _ in log[:12:3] + log[12:]]
    assert [len(pairs) for pairs in allowed] == [s["adjacencies"] for s in result.details["stages"]]
    assert len(allowed[0]) == 66 > len(allowed[1])
    assert all(later <= earlier for earlier, later in pairwise(allowed))
    for stage, lowest in enumerate([1 / 3, 1 / 2, 2 / 3, 5 / 6]):
        table, graphs = frontiers[stage]
        winners = [graphs[row].adjacencies() for row in winning_rows(table, lowest)]
        assert allowed[stage + 1] == set().union(*winners)


def test_the_final_phase_drops_complex_models_until_the_best_is_left():
    search = Watched()
    algorithm = eg.Annealing(penalties=[1 / 3], search=search, seeding=None)
    frame, stop = FRAME.iloc[:, :9], eg.Stop(evaluations=15_000)
    result = eg.learn_dag(frame, score="bic", algorithm=algorithm, stop=stop)
    allowed = [adjacencies(run.problem.space) for run, _ in search.log[3:]]
    assert len(allowed) > 2
    assert all(later <= earlier for earlier, later in pairwise(allowed))
    assert allowed[0] > allowed[-1] >= result.dag.adjacencies()
    rivals = result.models.winners(1 / 3, 1)[1:]
    graphs = [result.problem.space.decode(result.models.masks(model)) for model in rivals]
    assert not any(graph.adjacencies() <= allowed[-1] for graph in graphs)


def test_the_populations_are_carried_on(watched):
    _, log, _ = watched
    for (earlier, _), (later, start) in zip(log[:9], log[3:12], strict=True):
        allowed = adjacencies(later.problem.space)
        expected = [member.to_graph().adjacencies() & allowed for member in earlier.population]
        assert [graph.adjacencies() for graph in start] == expected


def test_seeding_is_charged_to_the_first_stage():
    search = Watched()
    algorithm = eg.Annealing(search=search, seeding=2)
    result = eg.learn_dag(FRAME, algorithm=algorithm, stop=eg.Stop(evaluations=2000))
    runs = [run for run, _ in search.log[:6]]
    assert [run.problem.score.penalty for run in runs] == [2] * 3 + [1 / 3] * 3
    first = result.details["stages"][0]
    assert first["evaluations"] == sum(run.budget.evaluations for run in runs)
    assert first["penalty"] == 1 / 3


def test_as_published_it_keeps_every_frontier_models_adjacencies():
    run = eg.Run(eg.Annealing.as_published(), eg.dag_toolbox(eg.example(), improve=False))
    run.step()
    union = set().union(*(graph.adjacencies() for graph in run.frontier))
    result = run.finish()
    assert result.details["stages"][0]["penalty"] == pytest.approx(1 / 3)
    assert result.details["stages"][1]["adjacencies"] == len(union)
    assert result.score == pytest.approx(eg.learn_dag(eg.example(), algorithm="exact").score)
