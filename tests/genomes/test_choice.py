from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest

import evograph as eg


def test_operators_are_drawn_in_proportion_to_their_weights():
    choice = eg.OneOf({min: 1, sum: 0, max: 3})
    assert Counter(choice.pick(draw / 100) for draw in range(100)) == {min: 25, max: 75}
    with eg.seeded(0):
        assert np.mean([choice([0, 1]) for _ in range(2000)]) == pytest.approx(0.75, abs=0.04)


@pytest.mark.parametrize("operators", [(), ({min: 0},), ({min: -1, max: 2},), ([min],), ("min",)])
def test_a_bad_choice_is_refused(operators):
    with pytest.raises(eg.EvographError):
        eg.OneOf(*operators)


def test_a_tournament_picks_each_rank_as_often_as_theory_says():
    population = [SimpleNamespace(fitness=SimpleNamespace(wvalues=(rank,))) for rank in range(4)]
    chosen = eg.select_tournament(population, 8000, size=2, rng=np.random.default_rng(0))
    shares = np.bincount([member.fitness.wvalues[0] for member in chosen]) / 8000
    assert shares == pytest.approx(np.array([1, 3, 5, 7]) / 16, abs=0.02)
