"""Refines one annotation, in time and memory that follow its area."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._masks import refine_masks
from ._segmentations import Patch, patch_of, segmentation_of

# The surroundings that `refine_masks` is shown: this many pixels, or this share of the mask's side.
_LEAST_MARGIN = 48
_MARGIN_SHARE = 0.3
# Below this IoU, not even COCO's loosest score takes two masks for the same object.
_LEAST_OVERLAP = 0.5


def refine_annotation(annotation: Mapping[str, Any], color: ArrayLike, **options: Any) -> dict[str, Any]:
    """A copy with a refined `segmentation` of the same form, and with its `area` and `bbox` if it had them.

    The copy is unchanged if there is no mask, or if the refined one would no longer be the same object.

    Args:
        color: The photo, with its channels last.
        options: Those of `refine_masks`.
    """
    photo, segmentation = np.asarray(color), annotation.get("segmentation")
    height, width = photo.shape[:2]
    given = patch_of(segmentation or [], height, width)
    if not given.pixels.size:
        return dict(annotation)

    margin = max(_LEAST_MARGIN, math.ceil(_MARGIN_SHARE * math.sqrt(given.pixels.size)))
    top, left = max(0, given.top - margin), max(0, given.left - margin)
    bottom, right = given.top + given.pixels.shape[0], given.left + given.pixels.shape[1]
    around = photo[top : bottom + margin, left : right + margin]
    before = np.zeros(around.shape[:2], bool)
    before[given.top - top : bottom - top, given.left - left : right - left] = given.pixels
    after = refine_masks(before, around, **options).masks
    if (before & after).sum() < _LEAST_OVERLAP * (before | after).sum() or (before == after).all():
        return dict(annotation)

    refined = Patch(top, left, after).trimmed()
    changed = {
        "segmentation": segmentation_of(refined, segmentation, height, width),
        "area": int(after.sum()),
        "bbox": [refined.left, refined.top, *refined.pixels.shape[::-1]],
    }
    return {key: changed.get(key, value) for key, value in annotation.items()}
