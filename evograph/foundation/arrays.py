"""Names for the array types that the package passes around."""

import numpy as np
from numpy.typing import NDArray

__all__ = ["Bools", "Codes", "Floats", "Ints", "Masks"]

type Bools = NDArray[np.bool_]
type Codes = NDArray[np.int32]
type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]

type Masks = NDArray[np.int64]
"""A graph as one bit set a node: row ``v`` holds the parents, or the neighbours, of ``v``."""
