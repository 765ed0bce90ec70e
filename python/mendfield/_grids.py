"""Arrays over a list of points, an image or a volume, as the compiled module sees them."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import array_anywhere, real_array, values_of, view_of
from ._gpu import GpuArray, gpu_array, is_on_gpu


class Points:
    """The shape (count,), (height, width) or (slices, height, width)."""

    def __init__(self, name: str, shape: tuple[int, ...]) -> None:
        if not 1 <= len(shape) <= 3:
            raise ValueError(f"{name} spans the shape {shape}, and must span 1, 2 or 3 axes")
        self.name = name
        self.shape = shape
        slices, height, width = (1, 1, *shape)[-3:]
        _core.require_size(name, min(slices * height, 2**62), min(width, 2**62))
        self.grid = _core.PointGrid(height, width, slices)

    def view(self, name: str, value: ArrayLike | None) -> _core.ImageView:
        """Of an array of this shape, with or without a last axis of channels."""
        if value is None:
            return _core.ImageView()
        shape = np.shape(value)
        if self.shape not in (shape, shape[:-1]):
            raise ValueError(f"{name} has shape {shape}, but {self.name} spans the shape {self.shape}")
        if is_on_gpu(value):
            return gpu_array(name, value).image_view(name, len(self.shape))
        channels = math.prod(shape[len(self.shape) :])
        return view_of(
            name, real_array(name, value).reshape(math.prod(self.shape[:-1]), self.shape[-1], channels)
        )

    def features(
        self, values: ArrayLike | None, position_width: ArrayLike | None, feature_width: ArrayLike
    ) -> _core.Features:
        return _core.Features(
            values_of("position_width", position_width) or [],
            self.view("features", values),
            values_of("feature_width", feature_width) or [],
        )


def labels_last(name: str, value: ArrayLike, label_axis: int) -> tuple[NDArray[Any], Points]:
    """The array with its axis of labels moved to the end, and the points that the other axes span.

    One in GPU memory comes back as a GpuArray, which `Points.view` takes too.
    """
    shape = np.shape(value)
    if not -len(shape) <= label_axis < len(shape):
        raise ValueError(f"label_axis is {label_axis}, but {name} has shape {shape}")
    axis = label_axis % len(shape)
    points = Points(
        f"{name}, of shape {shape} with labels on axis {label_axis},", shape[:axis] + shape[axis + 1 :]
    )
    array: Any = array_anywhere(name, value)
    return array.transpose([*range(axis), *range(axis + 1, len(shape)), axis]), points


def labels_back(array: GpuArray, label_axis: int) -> GpuArray:
    """The reverse of `labels_last`, for a result."""
    axes = list(range(array.ndim - 1))
    axes.insert(label_axis % array.ndim, array.ndim - 1)
    return array.transpose(axes)
