"""Limits on time while a family reads its table."""

import numpy as np
import pytest

import evograph as eg
from evograph.search.preparation import Preparation


@pytest.fixture(autouse=True)
def no_grace(monkeypatch):
    monkeypatch.setattr("evograph.search.preparation._GRACE_SECONDS", -1.0)


def test_a_share_of_the_time_ends_before_the_whole():
    budget = eg.Budget(eg.Stop(seconds=1000, evaluations=0))
    part, whole = Preparation(budget, 0.6), Preparation(budget)
    assert not part.exhausted()
    budget.spend_time(700, 0)
    assert (part.exhausted(), whole.exhausted()) == ("time", None)
    budget.interrupted = True
    assert whole.exhausted() == whole.was_cut == "interrupted"


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
@pytest.mark.parametrize("flaw", ["skewed", "ratings", "words"])
def test_a_reading_without_time_still_gives_a_graph_and_says_so(learn, flaw):
    frame = eg.example()
    frame = {
        "skewed": np.exp(frame / frame.std()),
        "ratings": frame.rank() // 101,
        "words": (frame.rank() // 170).map("level {:g}".format),
    }[flaw].mask(np.random.default_rng(0).random(frame.shape) < 0.1)
    result = learn(frame, time_limit=0)
    assert np.isfinite(result.score)
    assert "(provisional adaptive ebic" in str(result)
