import runpy

import numpy as np
import pytest

import evograph as eg
from tests.result_cases import linear
from tests.search_cases import ROOT

FRAME = linear(6, n=80)


def sample(generations, learn=eg.learn_dag, **options):
    stop = eg.Stop(generations=generations)
    return learn(FRAME, score="bic", algorithm=eg.Tempering(), stop=stop, **options)


@pytest.mark.parametrize("learn", [eg.learn_dag, eg.learn_undirected])
def test_a_run_keeps_its_own_draws_and_agrees_with_the_default(learn):
    short, long = sample(3, learn), sample(9, learn)
    assert len(long.posterior.masks) > 2 * len(short.posterior.masks)
    edges = long.graph.pairs
    usual = learn(FRAME, score="bic").posterior.probabilities(edges)
    assert long.posterior.probabilities(edges) == pytest.approx(usual, abs=0.06)


def test_a_checkpoint_changes_no_draw(tmp_path):
    sample(3, checkpoint=tmp_path / "run.json")
    resumed = sample(6, checkpoint=tmp_path / "run.json")
    assert np.array_equal(resumed.posterior.masks, sample(6).posterior.masks)


def test_a_run_too_short_to_draw_still_has_a_posterior():
    assert sample(0).posterior.converged


@pytest.mark.parametrize(
    "options",
    [{"tribes": 1}, {"temperatures": []}, {"temperatures": [2, 3]}, {"temperatures": [1, 3, 2]}],
)
def test_bad_settings_are_refused(options):
    with pytest.raises(eg.EvographError, match=next(iter(options))):
        eg.Tempering(**options)


def test_the_recipe_runs():
    names = runpy.run_path(str(ROOT / "recipes" / "tempering.py"))
    assert names["result"].posterior.error < 0.02
    assert names["share"] > 0.8
