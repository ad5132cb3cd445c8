import csv
import os
import shlex
import signal
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

import evograph as eg
from evograph.cli import main
from evograph.cli.wording import without_python
from evograph.graphs.formats import FORMATS, read_graph
from tests.result_cases import AWKWARD, linear, mixed, survey

needs_plot = pytest.mark.skipif(not find_spec("pygraphviz"), reason="the plot extra is absent")
PROGRAM = [sys.executable, "-m", "evograph"]


@pytest.fixture(autouse=True)
def _in_a_folder_with_tables(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(eg.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    linear(6).to_csv("linear.csv", index=False)
    survey().value_counts().reset_index(name="people").to_csv("survey.csv", index=False)


@pytest.fixture
def run(capsys):
    def run(command):
        assert main(shlex.split(command)) == 0, capsys.readouterr().err
        return capsys.readouterr().out

    return run


@pytest.fixture
def refusal(capsys):
    def refusal(command):
        assert main(shlex.split(command)) in (1, 2)
        printed, error = capsys.readouterr()
        assert (printed, error.count("\n"), error[:10]) == ("", 1, "evograph: ")
        return error

    return refusal


def test_the_example(run):
    assert run("dag --example") == without_python(f"{eg.learn_dag(eg.example())}\n")
    assert "Cliques: " in run("undirected --example")


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("--score bic --penalty 30 --seed 4", {"score": "bic", "penalty": 30, "seed": 4}),
        ("--family additive --stall 2", {"family": "additive", "stop": eg.Stop(stall=2)}),
        (
            "--algorithm elitist --genome ordering --generations 2",
            {"algorithm": "elitist", "genome": "ordering", "stop": eg.Stop(generations=2)},
        ),
        ("--islands 2 --evaluations 900", {"islands": 2, "stop": eg.Stop(evaluations=900)}),
        ("--max-parents 1", {"knowledge": eg.Knowledge(max_parents=1)}),
    ],
)
def test_options_mirror_the_library(run, flags, options):
    assert run(f"dag linear.csv {flags}") == without_python(
        f"{eg.learn_dag('linear.csv', **options)}\n"
    )


def test_a_time_limit_and_decomposable_models(run):
    printed = run("undirected linear.csv --decomposable --time-limit 0.05 --save r.json")
    assert "its time was up" in printed
    assert eg.Result.load("r.json").settings["decomposable"]


def test_choosing_and_typing_columns(run):
    mixed().assign(**{"a, b": [1, 2, 3, 4] * 100, "c": [0, 1, -99, 5] * 100}).to_csv("m.csv")
    printed = run("""undirected m.csv --columns 'dose, "a, b"' --columns c --discrete ''""")
    assert "Continuous: dose, a, b, c\n" in printed
    printed = run("undirected m.csv --columns dose,c --missing-values -99 --missing drop")
    assert "from 300 rows" in printed
    assert "600 observations in 16 rows" in run("undirected survey.csv --counts people")


def test_a_knowledge_file(run):
    Path("known.txt").write_text("/knowledge\naddtemporal\n1 x6\n2 x1 x2\n\nrequiredirect\nx6 x2\n")
    assert "x6 -> x2" in run("dag linear.csv --knowledge known.txt --max-parents 2")


def test_a_checkpoint_resumes_and_a_start_is_used(run):
    run("dag linear.csv --generations 3 --checkpoint state.json --save first.json")
    resumed = run("dag linear.csv --generations 6 --checkpoint state.json")
    assert resumed == run("dag linear.csv --generations 6")
    run("dag linear.csv --algorithm elitist --generations 0 --start first.json --save next.json")
    assert eg.Result.load("next.json").pattern == eg.Result.load("first.json").pattern


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_is_written_and_printed(run, format):
    name = f"graph{FORMATS[format].endings[0]}"
    run(f"dag linear.csv --graph dag -o {name}")
    assert (
        run(f"dag linear.csv --graph dag --format {format}").strip()
        == Path(name).read_text().strip()
    )
    assert read_graph(name) == eg.learn_dag("linear.csv").dag


def test_the_edge_table_keeps_names_as_text_and_reads_back(run):
    linear(6, names=AWKWARD).to_csv("awkward.csv", index=False)
    run("dag awkward.csv --edges edges.csv")
    result = eg.learn_dag("awkward.csv")
    rows = list(csv.DictReader(Path("edges.csv").read_text("utf-8").splitlines()))
    assert "'=1+1" in {row[end] for row in rows for end in ("source", "target")}
    losses = [float(row["score_lost"]) for row in rows if row["target"]]
    assert losses == result.edges["score_lost"].tolist()
    assert read_graph("edges.csv") == result.graph


def test_stability_is_printed_saved_and_shown_again(run):
    printed = run("dag linear.csv --stability 5 --alternatives --save r.json")
    assert "adjacency" in printed
    assert run("show r.json --alternatives") == printed
    run("show r.json --graph consensus -o consensus.dot")
    assert read_graph("consensus.dot") == eg.Result.load("r.json").stability.consensus()


@needs_plot
def test_a_picture_and_a_report_with_the_command(run):
    command = "dag linear.csv -o graph.png --report page.html"
    run(command)
    assert Path("graph.png").read_bytes().startswith(b"\x89PNG")
    assert f"<pre>evograph {command}</pre>" in Path("page.html").read_text("utf-8")


def test_fit_takes_a_formula_a_graph_file_or_a_result(run):
    dataset, formula = eg.Dataset("survey.csv", counts="people"), "smoke:cough + tired"
    printed = run(f"fit survey.csv '{formula}' --counts people")
    assert printed == f"{eg.fit(dataset, formula)}\n"
    run("dag linear.csv --score bic -o graph.gml --save r.json")
    bic = f"BIC {eg.Result.load('r.json').score:.3f}"
    assert bic in run("fit linear.csv graph.gml")
    assert bic in run("fit linear.csv r.json")


def test_compare(run):
    Path("a.csv").write_text("source,target\nx,z\ny,z\n")
    Path("b.dot").write_text("digraph { x -> z; z -> y }")
    assert run("compare a.csv b.dot") == f"{eg.compare(read_graph('a.csv'), read_graph('b.dot'))}\n"
    assert "distance: 2" in run("compare a.csv b.dot --patterns")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("dag", "--example"),
        ("dag linear.csv --example", "either"),
        ("dag gone.csv", "gone.csv"),
        ("dags linear.csv", "dag"),
        ("dag linear.csv --sede 1", "--seed"),
        ("dag linear.csv --penalty much", "much"),
        ("dag linear.csv --penalty -1", "penalty"),
        ("dag linear.csv --score bci", "'bic'"),
        ("dag linear.csv --columns x1,x22", "x22"),
        ("dag linear.csv --knowledge gone.txt", "gone.txt"),
        ("dag linear.csv --family discrete", "--discrete"),
        ("dag linear.csv --counts x1 --no-counts", "not both"),
        ("fit linear.csv gone.dot", "no file gone.dot"),
        ("fit linear.csv x1:x77", "x77"),
        ("compare gone.dot gone.gml", "gone.dot"),
        ("show linear.csv", "not a saved result"),
    ],
)
def test_a_fault_is_one_line(refusal, command, cause):
    assert cause in refusal(command)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("-o linear.csv", "input"),
        ("--edges ./link.csv", "input"),
        ("--save hard.csv", "input"),
        ("--checkpoint linear.csv", "input"),
        ("--knowledge survey.csv --report survey.csv", "input"),
        ("--save same.json --checkpoint same.json", "twice"),
        ("--save nowhere/r.json", "folder"),
        ("--save linear.csv/r.json", "Cannot write"),
        (f"--save {'n' * 300}.json", "Cannot write"),
        ("--report .", "folder"),
        ("-o graph.xyz", "gml"),
        ("-o result.json", "--save"),
        ("--format xml", "'gml'"),
        ("-o model.lav", "--graph dag"),
        ("--graph consensus", "--stability"),
        ("--stability 0", "resamples"),
        ("--stability 9 --resampling jackknife", "'bootstrap'"),
    ],
)
def test_a_bad_output_is_refused_before_the_search(refusal, monkeypatch, flags, cause):
    monkeypatch.setattr(eg, "learn_dag", lambda *_, **__: pytest.fail("The search began."))
    Path("link.csv").symlink_to("linear.csv")
    Path("hard.csv").hardlink_to("linear.csv")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert cause in refusal(f"dag linear.csv {flags}")
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_names_and_extras_are_checked_before_the_search(refusal, monkeypatch):
    monkeypatch.setattr(eg, "learn_dag", lambda *_, **__: pytest.fail("The search began."))
    assert "'soil moisture'" in refusal("dag --example --graph dag -o model.lav")
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    assert "[plot]" in refusal("dag --example --report page.html")
    assert "[plot]" in refusal("dag --example -o graph.svg")


def test_ctrl_c_while_resampling_keeps_the_search(monkeypatch, capsys):
    monkeypatch.setattr(eg.Dataset, "resampled", lambda *_: signal.raise_signal(signal.SIGINT))
    command = "dag linear.csv --stability 5 --save r.json --graph consensus -o consensus.dot"
    assert main(command.split()) == 130
    assert capsys.readouterr().out == without_python(f"{eg.Result.load('r.json')}\n")
    assert not Path("consensus.dot").exists()


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_ctrl_c_prints_the_best_graph_so_far():
    command = [
        *PROGRAM,
        *["dag", "linear.csv", "--time-limit", "200", "--checkpoint", "c.json", "-o", "g.dot"],
    ]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not Path("c.json").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        printed, error = process.communicate(timeout=100)
    assert (process.returncode, "Traceback" in error) == (130, False)
    assert "it was interrupted" in printed
    assert all(line in printed for line in str(read_graph("g.dot")).splitlines())


@pytest.mark.skipif(os.name != "posix", reason="Windows reports a closed pipe otherwise")
def test_a_closed_pipe_is_quiet_and_the_files_are_still_written():
    command = [*PROGRAM, "dag", "linear.csv", "-o", "g.dot"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert read_graph("g.dot").n_edges


@pytest.mark.parametrize("command", ["--help", "dag --help"])
def test_help_imports_nothing_heavy(command):
    code = "import sys, evograph.cli as cli; cli.main(); print(*sys.modules)"
    printed = subprocess.check_output([sys.executable, "-c", code, *command.split()], text=True)
    assert "Usage: evograph" in printed
    assert not {"numpy", "pandas", "numba"} & set(printed.split())


def test_the_manuals_commands_run(run):
    page = Path(eg.__file__).parents[1] / "docs" / "command-line.md"
    commands = [line for line in page.read_text("utf-8").splitlines() if line[:9] == "evograph "]
    eg.example().to_csv("farm.csv", index=False)
    assert len(commands) > 5
    for command in commands:
        if find_spec("pygraphviz") or not (".html" in command or ".png" in command):
            assert run(command.removeprefix("evograph ").replace("stability 100", "stability 3"))


def test_fit_takes_a_saved_results_family(run):
    run("dag linear.csv --family additive --save curved.json")
    assert run("fit linear.csv curved.json") == run("fit linear.csv curved.json --family additive")
    assert run("fit linear.csv curved.json") != run("fit linear.csv curved.json --family gaussian")
