import signal

import pytest

from recipes.benchmarks import wide, wide_timing

pytestmark = pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs Unix's timers")


def test_rows_are_picked_by_name_and_sorted_by_distance(capsys):
    wide.main("graph to_(dag|networkx)")
    rows = [line.split("|") for line in capsys.readouterr().out.splitlines() if "| graph" in line]
    assert sorted(row[1].strip() for row in rows) == ["graph to_dag", "graph to_networkx"]
    assert float(rows[0][-2]) >= float(rows[1][-2])


def test_an_endless_call_is_abandoned_and_memory_is_seen(monkeypatch, tmp_path):
    def endless():
        held = bytearray(10**7)
        while held:
            pass

    monkeypatch.setattr(wide_timing, "LONGEST", 0.1)
    feature = wide_timing.Feature("endless", (), wide.SEARCH, lambda _: endless)
    timing = wide_timing.measure(feature, wide_timing.Inputs(3, 10, 0, tmp_path), trace=True)
    assert not timing.finished
    assert timing.memory >= 10**7
