import math
import threading
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba.core.compiler_lock import global_compiler_lock

import evograph as eg
from evograph.search.budget import Budget, Stop


def burn(seconds):
    until = time.thread_time() + seconds
    while time.thread_time() < until:
        pass


def test_combined_limits_keep_whichever_is_met_first():
    combined = Stop(generations=5, target=1.0) | Stop(generations=9, target=2.0, seconds=3)
    assert combined == Stop(generations=5, target=2.0, seconds=3)


@pytest.mark.parametrize(
    "limit", [{"generations": 1.5}, {"stall": -1}, {"seconds": math.nan}, {"target": "low"}]
)
def test_a_bad_limit_is_refused(limit):
    with pytest.raises(eg.EvographError):
        Stop(**limit)


@given(st.integers(0, 5000), st.integers(0, 5000))
def test_allowances_add_up_to_the_tighter_of_nested_limits(outer, inner):
    parent = Budget(Stop(evaluations=outer))
    child = Budget(Stop(evaluations=inner), parent)
    assert child.exhausted() is None
    child.note_answer()
    while allowance := child.allowance():
        child.spend(allowance)
    assert child.evaluations == parent.evaluations == min(outer, inner)
    assert child.exhausted() == "evaluations"


def test_an_interruption_reaches_a_subrun_without_an_answer():
    parent = Budget()
    child = Budget(parent=parent)
    parent.interrupted = True
    assert (child.exhausted(), child.allowance()) == ("interrupted", 0)


def test_a_paused_budget_keeps_its_readings():
    budget = Budget()
    budget.pause()
    before = budget.account()
    burn(0.01)
    assert budget.account() == before
    budget.resume()
    burn(0.005)
    assert 0.005 <= budget.cpu_seconds < 0.01


def test_other_threads_and_loading_kernels_cost_no_processor_time():
    budget, other = Budget(), threading.Thread(target=burn, args=[0.03])
    other.start()
    other.join()
    with global_compiler_lock:
        burn(0.03)
    assert budget.cpu_seconds < 0.02
