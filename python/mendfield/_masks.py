"""Refinement of instance masks, which may overlap."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import configure, host_array, real_array
from ._label_arrays import Padding, ScoresAre, form_named, padding_named, pixel_view
from ._labels import compiled_settings
from ._model import ModelLike, optional_model
from ._run import Device, ProgressCallback, Summary, run_options, summary_of

_ITERATIONS = _core.MaskOptions().iterations


class RefinedMask(NamedTuple):
    """A rectangle of the photo. Outside it, the mask is empty."""

    id: int
    """Its value in an instance map, or else its place from 1 on."""
    top: int
    left: int
    probabilities: NDArray[np.float32]
    alpha: NDArray[np.float32] | None = None

    @property
    def window(self) -> tuple[slice, slice]:
        """The rectangle, as an index into the photo."""
        height, width = self.probabilities.shape
        return slice(self.top, self.top + height), slice(self.left, self.left + width)


@dataclass(frozen=True, eq=False)
class MaskResult:
    """Refined masks. `numpy.asarray` of it gives `masks`.

    Only `crops` follows the masks' areas. The arrays of the photo's size are made when they are first read.
    """

    crops: list[RefinedMask]
    summary: Summary
    _shape: tuple[int, ...] = field(repr=False)
    _has_alpha: bool = field(default=False, repr=False)

    @cached_property
    def masks(self) -> NDArray[np.bool_]:
        """N x H x W."""
        return self._pasted((crop.probabilities > 0.5 for crop in self.crops), np.bool_)

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        """N x H x W, and 0 far from each mask."""
        return self._pasted((crop.probabilities for crop in self.crops), np.float32)

    @cached_property
    def alpha(self) -> NDArray[np.float32] | None:
        """N x H x W: how much of each pixel the object covers. None unless `alpha=True`."""
        parts = (crop.alpha for crop in self.crops if crop.alpha is not None)
        return self._pasted(parts, np.float32) if self._has_alpha else None

    @cached_property
    def labels(self) -> NDArray[np.int32]:
        """An instance map, H x W: the `id` of each pixel's most probable mask, or 0 if it is in none."""
        labels = np.zeros(self._shape[-2:], np.int32)
        best = np.full(labels.shape, 0.5, np.float32)
        for crop in self.crops:
            labels[crop.window][crop.probabilities > best[crop.window]] = crop.id
            np.maximum(best[crop.window], crop.probabilities, out=best[crop.window])
        return labels

    def _pasted(self, parts: Iterable[NDArray[Any]], dtype: DTypeLike) -> NDArray[Any]:
        planes = np.zeros((len(self.crops), *self._shape[-2:]), dtype)
        for plane, crop, part in zip(planes, self.crops, parts, strict=True):
            plane[crop.window] = part
        return planes.reshape(self._shape)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.masks.astype(dtype or bool, copy=bool(copy))


def _mask_view(number: int, mask: NDArray[Any]) -> _core.ImageView:
    if mask.ndim not in (2, 3) or mask.shape[:-2] not in ((), (1,)):
        raise ValueError(f"mask {number} has shape {mask.shape}, and must be height x width")
    return pixel_view(f"mask {number}", mask, mask.shape[-2:], 0 if mask.ndim == 3 else None)


def _photo_view(color: ArrayLike) -> tuple[_core.ImageView, tuple[int, ...]]:
    """With its height and width."""
    photo = host_array(color)
    if photo.ndim not in (2, 3):
        raise ValueError(f"color has shape {photo.shape}, and must be one photo")
    axis = None if photo.ndim == 2 else 0 if photo.shape[0] <= 4 < photo.shape[2] else 2
    pixels = photo.shape[1:] if axis == 0 else photo.shape[:2]
    return pixel_view("color", photo, pixels, axis), pixels


def _listed_boxes(boxes: ArrayLike | None) -> list[list[float]] | None:
    if boxes is None:
        return None
    corners = real_array("boxes", boxes)
    if corners.size and (corners.ndim not in (1, 2) or corners.shape[-1] != 4):
        raise ValueError(f"boxes has shape {corners.shape}, and must be N x 4, as x0, y0, x1, y1")
    return list(corners.astype(float).reshape(-1, 4).tolist())


def refine_masks(
    masks: ArrayLike | Iterable[ArrayLike],
    color: ArrayLike,
    *,
    boxes: ArrayLike | None = None,
    padding: Padding | None = None,
    alpha: bool = False,
    scores_are: ScoresAre | None = None,
    model: ModelLike | None = None,
    iterations: int = _ITERATIONS,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
    **settings: float,
) -> MaskResult:
    """Refines each mask against its own surroundings, so masks may overlap, and the time follows their areas.

    Args:
        masks: N x H x W, N x 1 x H x W, or a list of H x W. They may be hard or soft, and of any size. One
            H x W mask gives results without the first axis. An instance map gives a mask for each value
            but 0.
        color: The photo, with its channels first or last.
        boxes: N x 4 as x0, y0, x1, y1. Each mask then covers its box, as those of Mask R-CNN do.
        alpha: Also gives each object's opacity, for `cut_out`.
        scores_are: Set it to "logits" for those. The other arguments are as in `refine_labels`.
    """
    single = getattr(masks, "ndim", None) == 2
    given: Any = [masks] if single else masks
    arrays = [host_array(item) for item in given]
    if scores_are == "probabilities":  # True is certain, and no 1 of 255.
        arrays = [mask * np.uint8(255) if mask.dtype == bool else mask for mask in arrays]
    views = [_mask_view(number, mask) for number, mask in enumerate(arrays)]
    photo, pixels = _photo_view(color)
    options = configure(
        _core.MaskOptions(),
        boxes=_listed_boxes(boxes),
        padding=padding_named(padding),
        alpha=alpha,
        scores_are=form_named(scores_are),
        model=optional_model(model),
        settings=compiled_settings(settings),
        iterations=iterations,
        run=run_options(threads, device, seed, progress),
    )
    found, from_instance_map, summary = _core.refine_masks(views, photo, options)
    nothing = np.empty((0, 0), np.float32)
    crops = [
        RefinedMask(number, top, left, nothing, nothing if alpha else None)
        if probabilities is None
        else RefinedMask(number, top, left, probabilities, opacity)
        for number, top, left, probabilities, opacity in found
    ]
    shape = pixels if single and not from_instance_map else (len(crops), *pixels)
    return MaskResult(crops, summary_of(summary), shape, alpha)


def cut_out(color: ArrayLike, alpha: ArrayLike, *, threads: int = 0) -> NDArray[np.uint8]:
    """An H x W x 4 picture of what `alpha` covers, with the background's colour taken out of the rim.

    Args:
        color: The photo. One of floats runs from 0 to 1, or to 255.
        alpha: H x W, from 0 to 1.
    """
    cover = host_array(alpha)
    if cover.ndim != 2:
        raise ValueError(f"alpha has shape {cover.shape}, and must be height x width")
    view = pixel_view("alpha", cover * np.uint8(255) if cover.dtype == bool else cover, cover.shape, None)
    return _core.cut_out(_photo_view(color)[0], view, run_options(threads, "cpu", 0, None))
