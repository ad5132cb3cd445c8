import numpy as np
import pytest

import evograph as eg
from evograph.genomes.ordering_operators import improve_by_reinsertion
from evograph.numerics.masks import empty_masks, unpack
from evograph.search.budget import Budget
from evograph.search.dag.descent import OrderSearch


def descend(problem, *, kicks, capacity=None, budget=None):
    size = len(problem.space)
    masks, stream = empty_masks(size), np.ones(1, np.uint64)
    search = OrderSearch(problem.score, problem.space, capacity=capacity)
    order = search.improve(np.arange(size), masks, kicks=kicks, stream=stream, budget=budget)
    return order.tolist(), masks.tolist()


def problem_of(size, degree):
    return eg.dag_problem(eg.simulate_linear(eg.random_dag(size, degree), 200), score="bic")


@pytest.mark.parametrize("size", [12, 70])
def test_no_single_edge_along_the_order_improves_the_result(size):
    problem = problem_of(size, 3)
    order, masks = map(np.array, descend(problem, kicks=20))
    best = problem.score.evaluate(masks)[0]
    assert not np.triu(unpack(masks)[np.ix_(order, order)]).any()
    for late, early in order[np.column_stack(np.tril_indices(size, -1))]:
        changed = masks.copy()
        changed[late, early >> 6] ^= np.int64(1) << (early & 63)
        assert problem.score.evaluate(changed)[0] > best - 1e-5


class Crumbs(Budget):
    def allowance(self):
        return min(super().allowance(), 3)


def test_the_result_depends_on_neither_the_memo_nor_the_slicing():
    problem = problem_of(30, 5)
    budgets = Budget(), Crumbs()
    roomy = descend(problem, kicks=200, budget=budgets[0])
    assert descend(problem, kicks=200, capacity=1 << 13, budget=budgets[1]) == roomy
    assert budgets[0].evaluations == budgets[1].evaluations > 1 << 13


def test_a_search_cut_short_is_no_worse_than_its_first_descent():
    problem = problem_of(30, 5)
    budgets = [Budget(eg.Stop(evaluations=limit)) for limit in range(1, 12_000, 600)]
    found = [descend(problem, kicks=50, budget=budget)[1] for budget in budgets]
    scores = [problem.score.evaluate(np.array(masks))[0] for masks in found]
    assert budgets[0].evaluations > 100  # no limit ends the first descent
    assert (np.diff(scores) <= 1e-5).all()


def test_parents_that_pay_only_together_are_found():
    rng = np.random.default_rng(0)
    first = rng.normal(size=400)
    gap = rng.normal(size=400)
    table = np.column_stack([first, first + 0.1 * gap, gap + 0.3 * rng.normal(size=400)])
    knowledge = eg.Knowledge(tiers=[[0, 1], [2]])
    assert eg.learn_dag(table, knowledge=knowledge).dag.parents()[2] == [0, 1]


def test_steps_that_are_broken_off_and_repeated_give_the_same_result(monkeypatch):
    problem = problem_of(20, 4)
    budgets = Budget(), Budget()
    calm = descend(problem, kicks=100, budget=budgets[0])
    monkeypatch.setattr("evograph.search.dag.memo._TURN_NANOSECONDS", -1)
    assert descend(problem, kicks=100, capacity=1 << 12, budget=budgets[1]) == calm
    assert budgets[0].evaluations == budgets[1].evaluations


@pytest.mark.parametrize("seed", range(10))
def test_kicks_keep_the_knowledge_and_never_lose_ground(seed):
    frame = eg.simulate_linear(eg.random_dag(14, 5, seed=seed), 100, seed=seed)
    a, b, c, d, e = frame.columns[:5]
    knowledge = eg.Knowledge(required=[(a, b)], forbidden=[(c, d), (d, e), (e, c)], max_parents=3)
    problem = eg.dag_problem(frame, score="bic", knowledge=knowledge)
    scores = []
    for kicks in (0, 1, 2, 4, 8):
        individual = eg.Ordering.sparsest(problem.space)
        improve_by_reinsertion(
            individual, problem=problem, kicks=kicks, rng=np.random.default_rng(seed)
        )
        assert individual.fault() is None
        scores.append(problem.score.evaluate(individual.masks())[0])
    assert max(np.diff(scores)) < 1e-5


class SlowScore:
    """Wants a chain, and keeps a clock of its own on which each local score takes 10 ms."""

    seconds = 0.0

    def local_score(self, node, parents):
        self.seconds += 0.01
        return sum(-1.0 if abs(parent - node) == 1 else 0.5 for parent in parents)


def test_a_time_limit_cuts_the_first_descent_short(monkeypatch):
    frame, score = np.random.default_rng(0).normal(size=(50, 12)), SlowScore()
    for clock in ("_clock", "_cpu_clock"):
        monkeypatch.setattr(f"evograph.search.budget.{clock}", lambda: score.seconds)
    monkeypatch.setattr("evograph.search.dag.memo._TURN_NANOSECONDS", -1)
    problem = eg.dag_problem(frame, score=score)
    descend(problem, kicks=0)
    whole, score.seconds = score.seconds, 0.0
    result = eg.learn_dag(frame, score=score, time_limit=whole / 2)
    assert result.stop_reason == "time"
    assert whole / 2 <= score.seconds < whole / 2 + 0.3 < whole
    assert result.score < 0


def test_a_sketch_on_few_rows_leads_to_the_optimum_on_all(monkeypatch):
    frame = eg.simulate_discrete(eg.random_dag(9, 3, seed=2), 20_000, seed=2)
    best = eg.learn_dag(frame, score="bic", algorithm="exact")
    monkeypatch.setattr("evograph.families.discrete.score._MOST_TO_SCAN", 0)
    monkeypatch.setattr("evograph.families.discrete.score._SKETCH_ROWS", 1000)
    result = eg.learn_dag(frame, score="bic")
    assert result.problem.score.sketch.dataset.n < 1200
    assert abs(result.score - best.score) < 1e-4
    monkeypatch.setattr("evograph.families.discrete.score._SKETCH_ROWS", 20)
    kept = eg.learn_dag(frame, score="bic", start=best, stop=eg.Stop(generations=0))
    assert kept.score < best.score + 1e-4
