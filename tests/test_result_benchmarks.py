from recipes.benchmarks import command_line, stability


def test_the_stability_benchmark_prints_its_tables(monkeypatch, capsys):
    small = [("Gaussian DAG", 6, 2, 2000, "bic")]
    monkeypatch.setattr(stability, "CALIBRATION", small)
    monkeypatch.setattr(stability, "SPEED", small)
    stability.main(instances=1, resamples=3, timed_resamples=2)
    printed = capsys.readouterr().out
    assert all(text in printed for text in ("| subsample |", "| bootstrap |", "| 10 s |"))


def test_the_command_line_benchmark_prints_its_table(monkeypatch, capsys):
    monkeypatch.setattr(command_line, "TARGETS", {"--help": 0.3})
    command_line.main(repeats=1)
    assert "| `evograph --help` | " in capsys.readouterr().out
