import numba
import pytest
from numba.core.codegen import JITCodeLibrary
from numba.extending import register_jitable

from evograph.numerics.jit.deferred import DEFERRED

deferred = register_jitable(**DEFERRED)


def test_only_the_kernel_is_optimised_and_python_is_still_reached(monkeypatch):
    optimised, optimise = [], JITCodeLibrary._optimize_final_module
    monkeypatch.setattr(
        JITCodeLibrary,
        "_optimize_final_module",
        lambda library: (optimised.append(library.name), optimise(library)),
    )

    @deferred
    def inner(number):
        if number < 0:
            raise ValueError("negative")
        with numba.objmode(digits="int64"):
            digits = len(str(number))
        return digits

    @deferred
    def middle(number):
        return 10 * inner(number)

    @numba.njit
    def outer(number):
        return middle(number) + 1

    assert outer(1234) == 41
    with pytest.raises(ValueError, match="negative"):
        outer(-1)
    assert any(name.endswith("outer") for name in optimised)
    assert not any(name.endswith("middle") for name in optimised)
