"""Turns users' arguments into what the compiled module takes, with errors that name the argument."""

import enum
import os
import sys
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._gpu import GpuArray, gpu_array, is_on_gpu

PathLike: TypeAlias = str | os.PathLike[str]

_Enum = TypeVar("_Enum", bound=enum.Enum)
_Options = TypeVar("_Options")


def host_array(value: ArrayLike) -> NDArray[Any]:
    """As `numpy.asanyarray`, but floats that NumPy lacks, such as bfloat16, become float32."""
    given: Any = value
    if (torch := sys.modules.get("torch")) and isinstance(given, torch.Tensor):
        given = given.detach()
        given = given.float() if given.is_floating_point() and given.element_size() < 4 else given
    array: NDArray[Any] = np.asanyarray(given)
    # ml_dtypes, which JAX uses, adds its types to NumPy with this kind.
    return array.astype(np.float32) if array.dtype.kind == "V" and np.can_cast(array.dtype, "f4") else array


def real_array(name: str, value: ArrayLike) -> NDArray[Any]:
    """The same memory, unless C++ lacks its type or cannot step through it. Masked values become NaN."""
    array = np.asarray(host_array(value))
    if array.dtype.kind not in "buif":
        found = type(value).__name__ if array.ndim == 0 else array.dtype
        raise TypeError(f"{name} must be an array of real numbers, not {found}")
    if array.dtype.kind == "f" and array.itemsize not in (4, 8):
        array = array.astype(np.float32 if array.itemsize < 4 else np.float64)
    if not array.dtype.isnative or not array.flags.aligned:
        array = array.astype(array.dtype.newbyteorder("="))
    if isinstance(value, np.ma.MaskedArray) and np.ma.getmask(value).any():
        array = np.where(np.ma.getmaskarray(value), np.float32(np.nan), array)
    return array


def array_anywhere(name: str, value: ArrayLike) -> NDArray[Any] | GpuArray:
    """As `real_array`, but an array in GPU memory stays there."""
    return gpu_array(name, value) if is_on_gpu(value) else real_array(name, value)


def view_of(name: str, value: ArrayLike | None) -> _core.ImageView:
    """A view that keeps the array alive. None gives the view that means "not given"."""
    if value is None:
        return _core.ImageView()
    shape = np.shape(value)
    if len(shape) in (2, 3):
        _core.require_size(name, *shape[:2])  # Before `real_array` might copy it.
    array = array_anywhere(name, value)
    if array.ndim not in (2, 3) or array.shape[-1] >= 2**31:
        raise ValueError(f"{name} has shape {shape}, and must be height x width (x channels)")
    return array.image_view(name, 2) if isinstance(array, GpuArray) else _core.ImageView(array)


def values_of(name: str, values: ArrayLike | None) -> list[float] | None:
    """One number or several."""
    if values is None:
        return None
    listed = list(values) if isinstance(values, set | frozenset) else values
    return [float(value) for value in real_array(name, listed).ravel()]


def example_weights(weights: ArrayLike | None, count: int) -> list[float]:
    """One for each of `count` examples. By default all are 1."""
    shares = [1.0] * count if weights is None else values_of("weights", weights) or []
    if len(shares) != count:
        raise ValueError(f"there are {len(shares)} weights for {count} examples")
    return shares


def choice(name: str, choices: type[_Enum], word: str) -> _Enum:
    if word not in choices.__members__:
        raise ValueError(f"{name} is {word!r}, and must be one of {', '.join(choices.__members__)}")
    return choices[word]


def configure(options: _Options, **values: object) -> _Options:
    """Sets the fields of a compiled options struct. None leaves a field at its default."""
    for name, value in values.items():
        try:
            if value is not None:
                setattr(options, name, value.item() if isinstance(value, np.generic) else value)
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r}") from None
    return options
