import numpy as np

from recipes.benchmarks import reading


def test_the_benchmark_reads_each_of_its_files(capsys):
    reading.time_files(2000, np.random.default_rng(0))
    assert capsys.readouterr().out.count(" s | ") == 8
