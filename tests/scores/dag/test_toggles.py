import numpy as np
import pytest

import evograph as eg
from evograph.numerics.masks import toggled
from evograph.scores.dag.toggles import ToggleCosts
from tests.result_cases import linear, survey


@pytest.mark.parametrize("frame", [linear(66, 100), survey()])
def test_costs_are_the_differences_of_whole_scores(frame):
    result = eg.learn_dag(frame, stop=eg.Stop(generations=0))
    score, size = result.problem.score, len(result.space)
    costs = ToggleCosts(score, result.space)(result.masks)
    for child, parent in zip(*np.nonzero(~np.eye(size, dtype=bool)), strict=True):
        changed = toggled(result.masks, [(int(parent), int(child))])
        assert costs[child, parent] == pytest.approx(score.evaluate(changed)[0] - result.score)


def test_a_parent_past_the_limit_costs_infinity():
    problem = eg.dag_problem(linear(3), knowledge=eg.Knowledge(max_parents=1))
    costs = ToggleCosts(problem.score, problem.space)(np.array([[0], [1], [0]]))
    assert np.isinf(costs).tolist() == [[False] * 3, [False, False, True], [False] * 3]
