"""pydensecrf's helpers, which make unaries (labels x points) and features (dimensions x points)."""

import logging
import warnings
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._arguments import real_array

_log = logging.getLogger(__name__)


def unary_from_softmax(
    sm: ArrayLike, scale: float | None = None, clip: float | None = 1e-5
) -> NDArray[np.float32]:
    """-log of probabilities whose first axis is the labels.

    Args:
        scale: In (0, 1]: the share that is kept, the rest being spread evenly over the labels.
        clip: The least probability.
    """
    probabilities = real_array("sm", sm)
    labels = len(probabilities)
    if probabilities.min() < -1e-3 or probabilities.max() > 1 + 1e-3:
        warnings.warn("sm has values outside [0, 1]: logits need a softmax first", stacklevel=2)
    if scale is not None:
        if not 0 < scale <= 1:
            raise ValueError(f"scale is {scale}, and must be in (0, 1]")
        probabilities = scale * probabilities + (1 - scale) / labels
    if clip is not None:
        probabilities = np.clip(probabilities, clip, 1.0)
    with np.errstate(divide="ignore"):
        return np.ascontiguousarray(-np.log(probabilities).reshape(labels, -1), np.float32)


def unary_from_labels(
    labels: ArrayLike, n_labels: int, gt_prob: float, zero_unsure: bool = True, *, ignore: int | None = None
) -> NDArray[np.float32]:
    """Energies that give each point's label the probability `gt_prob`, and share the rest among the others.

    Args:
        zero_unsure: 0 means unknown, and the value k is the row k - 1. `n_labels` does not count 0.
        ignore: Another value that means unknown, such as 255 or -1.
    """
    if not 0 < gt_prob < 1:
        raise ValueError(f"gt_prob is {gt_prob}, and must be in (0, 1)")
    if n_labels < 1:
        raise ValueError(f"n_labels is {n_labels}, and must be positive")
    given = real_array("labels", labels).ravel()
    values = given.astype(np.int64)
    unknown = (values == ignore) | ((values == 0) & bool(zero_unsure))
    rows = values - bool(zero_unsure)
    stray = ~unknown & ((rows < 0) | (rows >= n_labels) | (values != given))
    if stray.any():
        raise ValueError(
            f"labels holds {given[stray][0]}, which is none of the {n_labels} labels; see `ignore`"
        )
    energies = np.full((n_labels, values.size), -np.log((1 - gt_prob) / max(n_labels - 1, 1)), np.float32)
    energies[rows[~unknown], ~unknown] = -np.log(gt_prob)
    energies[:, unknown] = np.log(n_labels)
    return energies


def _divided(name: str, planes: NDArray[np.float32], widths: ArrayLike) -> NDArray[np.float32]:
    """Planes divided by one width or by one each, and flattened. Widths past the last plane are unused."""
    divisors = real_array(name, widths).astype(np.float32)
    if divisors.ndim > 0 and len(divisors) < len(planes):
        raise ValueError(f"{name} has {len(divisors)} widths, and {len(planes)} are needed")
    if not (divisors > 0).all():
        raise ValueError(f"{name} is {widths!r}, and must be positive")
    return planes.reshape(len(planes), -1) / divisors.reshape(-1, 1)[: len(planes)]


def create_pairwise_gaussian(sdims: ArrayLike, shape: Sequence[int]) -> NDArray[np.float32]:
    """Each point's index along each axis, over that axis's width. The order is the array's: y before x."""
    return _divided("sdims", np.indices(tuple(shape), np.float32), sdims)


def create_pairwise_bilateral(
    sdims: ArrayLike, schan: ArrayLike, img: ArrayLike, chdim: int = -1
) -> NDArray[np.float32]:
    """The positions, then the channels over `schan`. `chdim=-1` means that there is no axis of channels."""
    image = real_array("img", img)
    channels = np.ascontiguousarray(image[None] if chdim == -1 else np.moveaxis(image, chdim, 0), np.float32)
    return np.concatenate(
        [create_pairwise_gaussian(sdims, channels.shape[1:]), _divided("schan", channels, schan)]
    )


def compute_unary(labels: ArrayLike, M: int, GT_PROB: float = 0.5) -> NDArray[np.float32]:
    """Deprecated: `unary_from_labels`."""
    _log.warning("compute_unary is deprecated; use unary_from_labels")
    return unary_from_labels(labels, M, GT_PROB)


def softmax_to_unary(sm: ArrayLike, GT_PROB: float = 1) -> NDArray[np.float32]:
    """Deprecated: `unary_from_softmax` without clipping."""
    _log.warning("softmax_to_unary is deprecated; use unary_from_softmax")
    return unary_from_softmax(sm, None if GT_PROB == 1 else GT_PROB, None)


def _create_pairwise_gaussian_2d(sx: float, sy: float, shape: Sequence[int]) -> NDArray[np.float32]:
    return create_pairwise_gaussian((sx, sy), shape[:2])


def _create_pairwise_bilateral_2d(
    sx: float, sy: float, sr: float, sg: float, sb: float, img: ArrayLike
) -> NDArray[np.float32]:
    return create_pairwise_bilateral((sx, sy), (sr, sg, sb), img, chdim=2)
