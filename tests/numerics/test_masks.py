import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from evograph.numerics import masks


@given(st.sampled_from([1, 5, 63, 64, 65, 130]), st.integers(0, 10**6))
def test_masks_agree_with_the_boolean_matrix(size, seed):
    matrix = np.random.default_rng(seed).random((size, size)) < 0.3
    packed = masks.pack(matrix)
    assert (masks.unpack(packed) == matrix).all()
    assert (masks.arcs_of(packed) == np.argwhere(matrix)[:, ::-1]).all()
    assert (masks.masks_from_arcs(size, masks.arcs_of(packed)) == packed).all()
    assert (masks.unpack(masks.symmetrised(packed)) == matrix | matrix.T).all()
    assert (masks.row_sizes(packed) == matrix.sum(axis=1)).all()
