"""The flags as a newcomer types them, and the advice of each fault followed as it is written."""

import re
import shlex

import numpy as np
import pytest

import evograph as eg
from evograph.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    eg.example().to_csv("farm.csv", index=False)

    def run(command, status=0):
        assert main(shlex.split(command)) == status, capsys.readouterr().err
        return capsys.readouterr()[status]

    return run


@pytest.mark.parametrize(
    "flags",
    [
        "--roots rainfall",
        "--sinks altitude",
        "--tiers 'rainfall, pests < * < harvest'",
        "--tiers '*' --tiers altitude",
    ],
)
def test_knowledge_in_a_word(flags, run):
    printed = run(f"dag farm.csv {flags} --exclude pests,growth")
    assert "rainfall -> altitude" in printed
    assert "pests" not in printed


def test_a_single_tier_is_refused_with_the_way_to_say_it(run):
    advice = run("dag farm.csv --tiers rainfall", 1)
    first, last = re.findall(r'--tiers "[^"]*"', advice)
    assert "rainfall -> altitude" in run(f"dag farm.csv {first}")
    assert "altitude -> rainfall" in run(f"dag farm.csv {last}")


def test_flags_add_to_a_knowledge_file(run, tmp_path):
    (tmp_path / "k.txt").write_text("addtemporal\n1 growth\n2 harvest\n")
    assert "rainfall -> altitude" in run("dag farm.csv --knowledge k.txt --roots rainfall")
    assert "has tiers already" in run("dag farm.csv --knowledge k.txt --tiers 'pests<*'", 1)


def test_the_order_that_a_fault_spells_out_can_be_given(run):
    frame = eg.example()[["altitude", "rainfall"]]
    frame["pay"] = np.resize(["<$5", "$5 to $1,000", "=max"], len(frame))
    frame.to_csv("pay.csv", index=False)
    advice = re.search("--ordinal .*(?=, rearranged)", run("dag pay.csv --ordinal pay", 1))[0]
    run(f"dag pay.csv {advice} --save pay.json")
    assert "'pay': ['$5 to $1,000', '<$5', '=max']" in eg.Result.load("pay.json").call


def test_missing_cells_and_copies(run):
    frame = eg.example().iloc[:, :3]
    frame.loc[[*frame.index, *range(100)]].to_csv("copies.csv", index=False)
    assert "from 500 rows" in (printed := run("dag copies.csv"))
    assert "from 600 rows" in run(f"dag copies.csv {re.search(r'--copies \w+', printed)[0]}")
    frame.assign(altitude=frame["altitude"][100:]).to_csv("holes.csv", index=False)
    assert "from 500 rows" in run("dag holes.csv")
    advice = re.search(r"--missing \w+", run("dag holes.csv --missing few", 1))[0]
    assert "from 400 rows" in run(f"dag holes.csv {advice}")


def test_a_printed_result_gives_its_advice_as_flags(run):
    frame = eg.example()[["altitude", "rainfall", "temperature", "pests"]]
    frame.loc[7, "rainfall"] = 99999.5
    frame.to_csv("chain.csv", index=False)
    printed = run("dag chain.csv")
    assert "say so: --roots, --sinks and --tiers." in printed
    assert "--report" in printed
    assert not re.search(r"\b(eg|result)\.\w", printed)
    assert "--roots" not in run("dag chain.csv --roots altitude")
