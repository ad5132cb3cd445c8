import numpy as np
import pytest

from evograph.numerics.jit.compiled import lean_kernel
from evograph.numerics.jit.lanes import (
    LANES,
    filled,
    load,
    load_quarters,
    padded,
    product,
    quarter_sums,
    store,
)


@lean_kernel
def _work(matrix):
    a, b = load(matrix, 0, 1), load(matrix, 1, 0)
    total = filled(0.5)
    total += (2.0 - a) * b / 3.0
    store(matrix, 4, 0, total)
    store(matrix, 5, 0, max(a, b) - min(a, 0.0))
    return product(b), quarter_sums(load_quarters(matrix, (3, 0, 2, 2), 5))


def test_lanes_compute_as_numpy_does():
    matrix = padded(6, LANES + 1)
    matrix[:4] = np.random.default_rng(0).normal(size=(4, 2 * LANES))
    a, b = matrix[0, 1 : LANES + 1], matrix[1, :LANES]
    whole, sums = _work(matrix)
    assert matrix[4, :LANES] == pytest.approx(0.5 + (2 - a) * b / 3)
    assert matrix[5, :LANES] == pytest.approx(np.maximum(a, b) - a.clip(max=0))
    assert not matrix[4:, LANES:].any()
    assert whole == pytest.approx(b.prod())
    assert sums == pytest.approx(matrix[[3, 0, 2, 2], 5:9].sum(axis=1))
