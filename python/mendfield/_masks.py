"""Refinement of instance masks, which may overlap."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arguments import configure
from ._label_arrays import ScoresAre, form_named, pixel_view
from ._labels import compiled_settings
from ._model import ModelLike, optional_model
from ._run import Device, ProgressCallback, Summary, run_options, summary_of

_ITERATIONS = _core.MaskOptions().iterations


@dataclass(frozen=True, eq=False)
class MaskResult:
    """Refined masks, N x H x W at the photo's size. `numpy.asarray` of it gives `masks`."""

    masks: NDArray[np.bool_]
    probabilities: NDArray[np.float32]
    """0 far from each mask."""
    summary: Summary

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return self.masks.astype(dtype or bool, copy=bool(copy))


def refine_masks(
    masks: ArrayLike | Iterable[ArrayLike],
    color: ArrayLike,
    *,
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
        masks: N x H x W, N x 1 x H x W, or a list of H x W. They may be boolean or soft, and smaller than the
            photo. One H x W array gives results without the first axis.
        color: The photo, with its channels first or last.
        scores_are: Set it to "logits" for those. The other arguments are as in `refine_labels`.
    """
    single = getattr(masks, "ndim", None) == 2
    given: Any = [masks] if single else masks
    views = []
    for number, item in enumerate(given):
        mask = np.asanyarray(item)
        if mask.ndim not in (2, 3) or mask.shape[:-2] not in ((), (1,)):
            raise ValueError(f"mask {number} has shape {mask.shape}, and must be height x width")
        views.append(pixel_view(f"mask {number}", mask, mask.shape[-2:], 0 if mask.ndim == 3 else None))
    photo = np.asanyarray(color)
    if photo.ndim not in (2, 3):
        raise ValueError(f"color has shape {photo.shape}, and must be one photo")
    axis = None if photo.ndim == 2 else 0 if photo.shape[0] <= 4 < photo.shape[2] else 2
    pixels = photo.shape[1:] if axis == 0 else photo.shape[:2]
    options = configure(
        _core.MaskOptions(),
        scores_are=form_named(scores_are),
        model=optional_model(model),
        settings=compiled_settings(settings),
        iterations=iterations,
        run=run_options(threads, device, seed, progress),
    )
    boxes, summary = _core.refine_masks(views, pixel_view("color", photo, pixels, axis), options)

    # Pages of zeros that are never written take no memory.
    refined = np.zeros((len(boxes), *pixels), bool)
    probabilities = np.zeros(refined.shape, np.float32)
    for number, (top, left, shares) in enumerate(boxes):
        if shares is not None:
            box = np.s_[number, top : top + shares.shape[0], left : left + shares.shape[1]]
            refined[box], probabilities[box] = shares > 0.5, shares
    wanted = 0 if single else slice(None)
    return MaskResult(refined[wanted], probabilities[wanted], summary_of(summary))
