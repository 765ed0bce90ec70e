"""pydensecrf's matrix types. Here they are NumPy arrays of float32 in Fortran order."""

from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .._arguments import real_array

if TYPE_CHECKING:
    from typing_extensions import Self


class _Dense(np.ndarray[Any, np.dtype[np.float32]]):
    axes: ClassVar[int]

    def __new__(cls, values: ArrayLike | None = None) -> "Self":
        array = np.empty((0,) * cls.axes) if values is None else real_array(cls.__name__, values)
        if array.ndim != cls.axes:
            raise ValueError(f"a {cls.__name__} has {cls.axes} axes, and the array has shape {array.shape}")
        return np.array(array, np.float32, order="F").view(cls)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Arithmetic gives plain arrays and numbers."""
        return np.asarray(array)[()]


class MatrixXf(_Dense):
    """A matrix. Marginals are labels x points."""

    axes = 2


class VectorXf(_Dense):
    """A vector."""

    axes = 1


def matrixXf(m: ArrayLike) -> MatrixXf:
    """A copy of the array."""
    return MatrixXf(real_array("m", m))


def vectorXf(v: ArrayLike) -> VectorXf:
    """A copy of the array."""
    return VectorXf(real_array("v", v))
