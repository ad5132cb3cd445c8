"""What the intrinsics that spell out vector instructions have in common."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import models, register_model

__all__ = ["VectorType", "address_as", "pick", "repeated"]


class VectorType(types.Type):  # type: ignore[misc]
    """Numba's name for one of LLVM's vector types."""

    def __init__(self, element: Any, count: int) -> None:
        self.vector = ir.VectorType(element, count)
        super().__init__(f"{count} x {element}")


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


def address_as(vector: Any, target: Any, builder: Any, kind: Any, array: Any, cell: Any) -> Any:
    """Point to the vector that begins at a cell of an array of this kind."""
    opened = target.make_array(kind)(target, builder, array)
    first = cgutils.get_item_pointer(target, builder, kind, opened, cell)
    return builder.bitcast(first, vector.as_pointer())


def pick(builder: Any, first: Any, second: Any, places: Any) -> Any:
    """Make a vector of the elements at some places in two others, laid end to end."""
    numbers = ir.VectorType(ir.IntType(32), len(places))(list(places))
    return builder.shuffle_vector(first, second, numbers)


def repeated(builder: Any, number: Any, vector: Any) -> Any:
    """Make a vector whose elements all hold one number."""
    first = builder.insert_element(vector(ir.Undefined), number, ir.IntType(32)(0))
    return pick(builder, first, first, [0] * vector.count)
