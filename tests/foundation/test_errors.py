import pytest

from evograph.foundation.errors import plain_interrupts


@plain_interrupts()
def fail_as_a_kernel_does(cause):
    inner = SystemError()
    inner.__cause__ = cause
    raise SystemError from inner


def test_a_wrapped_interruption_is_unwrapped():
    with pytest.raises(KeyboardInterrupt):
        fail_as_a_kernel_does(KeyboardInterrupt())


def test_any_other_system_error_passes():
    with pytest.raises(SystemError):
        fail_as_a_kernel_does(OverflowError())
