"""Calling a named tuple's method through an address.

Numba optimises a function again inside every function that calls it, however indirectly. Behind
an address, the method is compiled once, and its callers once for all classes of named tuple.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import typeof, types
from numba.core import cgutils
from numba.extending import intrinsic

__all__ = ["IMAGE_WORDS", "bridge", "store_image"]

IMAGE_WORDS = 512


def bridge(method: Callable[..., Any], returned: Any, given: tuple[Any, ...]) -> tuple[Any, Any]:
    """Make two intrinsics: one gives the address of a model's method, the other calls it.

    ``returned`` and ``given`` are examples of the method's result and of its other arguments.
    """
    result, arguments = typeof(returned), tuple(map(typeof, given))
    packed = types.Tuple(arguments)
    passed = (types.intp, *arguments)

    def address_of(context: Any, model: Any) -> Any:
        callee = context.resolve_value_type(method)
        signature = context.resolve_function_type(callee, (model, *arguments), {})

        def generate(target: Any, builder: Any, *_: Any) -> Any:
            convention, name = target.call_conv, builder.module.get_unique_name(method.__name__)
            entry = ir.Function(builder.module, convention.get_function_type(result, passed), name)
            entry.linkage = "internal"
            inner = ir.IRBuilder(entry.append_basic_block())
            image, *values = convention.decode_arguments(inner, passed, entry)
            stored = inner.load(inner.inttoptr(image, target.get_value_type(model).as_pointer()))
            answer = target.get_function(callee, signature)(inner, [stored, *values])
            answer = target.cast(inner, answer, signature.return_type, result)
            convention.return_value(inner, target.get_return_value(inner, result, answer))
            return builder.ptrtoint(entry, cgutils.intp_t)

        return types.intp(model), generate

    def call(context: Any, address: Any, image: Any, others: Any) -> Any:
        def generate(target: Any, builder: Any, _: Any, values: Any) -> Any:
            convention = target.call_conv
            kind = convention.get_function_type(result, passed)
            entry = builder.inttoptr(values[0], kind.as_pointer())
            spread = [values[1], *cgutils.unpack_tuple(builder, values[2])]
            status, answer = convention.call_function(builder, entry, result, passed, spread)
            with cgutils.if_unlikely(builder, status.is_error):
                convention.return_status_propagate(builder, status)
            return answer

        return result(types.intp, types.intp, packed), generate

    return intrinsic(address_of), intrinsic(call)


@intrinsic  # type: ignore[untyped-decorator]
def store_image(context: Any, model: Any, image: Any) -> Any:
    """Copy a named tuple, as kernels see it, to the address of `IMAGE_WORDS` words."""

    def generate(target: Any, builder: Any, _: Any, values: Any) -> None:
        if target.get_abi_sizeof(values[0].type) > 8 * IMAGE_WORDS:
            raise TypeError(f"{model} is too large to link.")
        builder.store(values[0], builder.inttoptr(values[1], values[0].type.as_pointer()))

    return types.void(model, types.intp), generate
