"""Arrays in GPU memory, which come in and go out by DLPack."""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core

_DLPACK_CUDA, _DLPACK_CUDA_MANAGED = 2, 13
_DLPACK_DEFAULT_STREAM = 1


def current_stream() -> int:
    """PyTorch's current stream if it uses the GPU, or else CuPy's, or else the default stream."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        return int(torch.cuda.current_stream().cuda_stream)
    if (cupy := sys.modules.get("cupy")) and cupy.is_available():
        return int(cupy.cuda.get_current_stream().ptr)
    return 0


def is_on_gpu(value: object) -> bool:
    where = getattr(value, "__dlpack_device__", None)
    return where is not None and where()[0] in (_DLPACK_CUDA, _DLPACK_CUDA_MANAGED)


def _packed_strides(shape: Sequence[int]) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


class GpuArray:
    """An array in GPU memory, for programs that use no GPU library. Any library's `from_dlpack` takes it."""

    def __init__(self, memory: _core.GpuMemory, shape: Sequence[int], strides: Sequence[int]) -> None:
        self.memory = memory
        self.shape = tuple(shape)
        self._strides = tuple(strides)  # In elements.

    @classmethod
    def empty(cls, shape: Sequence[int], dtype: DTypeLike, gpu: int | None = None) -> "GpuArray":
        """Packed, and not initialised. By default on the current GPU."""
        memory = _core.GpuMemory.allocate_like(np.empty(1, dtype), math.prod(shape), current_stream(), gpu)
        return cls(memory, shape, _packed_strides(shape))

    @classmethod
    def from_numpy(cls, values: ArrayLike) -> "GpuArray":
        """A packed copy."""
        packed = np.ascontiguousarray(values)
        array = cls.empty(packed.shape, packed.dtype)
        array.memory.upload(packed, current_stream())
        return array

    def numpy(self) -> NDArray[Any]:
        """A copy in host memory."""
        flat = np.empty(math.prod(self.shape), self.dtype)
        self.memory.download(flat)
        return np.ndarray(
            self.shape, self.dtype, flat, strides=[step * flat.itemsize for step in self._strides]
        )

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self.memory.typestr)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def transpose(self, axes: Sequence[int]) -> "GpuArray":
        """The same memory, with its axes in this order."""
        return GpuArray(self.memory, [self.shape[a] for a in axes], [self._strides[a] for a in axes])

    def image_view(self, name: str, point_axes: int) -> _core.ImageView:
        """The first 1, 2 or 3 axes span the points, and a further one holds the channels."""
        axes = [(1, 0)] * (3 - point_axes) + list(zip(self.shape, self._strides, strict=True)) + [(1, 0)]
        (slices, slice_step), (height, row_step), (width, step), (channels, channel_step) = axes[:4]
        if height == 1:
            row_step = slice_step
        elif slices > 1 and slice_step != height * row_step:
            raise ValueError(f"{name} is a volume in GPU memory whose slices have gaps; make it contiguous")
        return self.memory.view((slices * height, width, channels), (row_step, step, channel_step))

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        """No stream has to wait: a job's work is done when it returns."""
        return self.memory.lend(self.shape, self._strides).__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _DLPACK_CUDA, self.memory.gpu

    def __array__(self, *_args: object, **_options: object) -> NDArray[Any]:
        raise TypeError("this array is in GPU memory, where a host array is needed; its numpy() makes a copy")


def gpu_array(name: str, value: Any) -> GpuArray:
    """Borrows another library's array, once the current stream has waited for what writes it."""
    if isinstance(value, GpuArray):
        return value
    if "float16" in str(getattr(value, "dtype", "")):
        value = value.float() if hasattr(value, "float") else value.astype("float32")
    capsule = value.__dlpack__(stream=current_stream() or _DLPACK_DEFAULT_STREAM)
    try:
        return GpuArray(*_core.GpuMemory.borrow(capsule))
    except ValueError:
        raise TypeError(f"{name} must be an array of real numbers") from None


Returner: TypeAlias = Callable[[GpuArray], Any]


def returner_for(value: object) -> Returner | None:
    """What turns a result into an array of the library that `value` is from. None for host arrays."""
    if not is_on_gpu(value):
        return None
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    if known := next((name for name in packages if name in ("torch", "cupy")), None):
        library = sys.modules[known]
    elif hasattr(value, "__array_namespace__"):
        library = value.__array_namespace__()
    else:
        return lambda array: array
    return lambda array: library.from_dlpack(array)


def release_gpu_memory() -> None:
    """Jobs keep the GPU memory that they have finished with, for the next job. This gives it back."""
    _core.release_gpu_memory()
