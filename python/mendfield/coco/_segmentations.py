"""Between COCO's three forms of a mask and the pixels of a box round it."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pycocotools import mask as coco_mask

from ._outlines import polygons_of

# pycocotools reads past the end of a string whose last number is cut short.
_PACKED_COUNTS = re.compile("[0-o]*[0-O]")


class Patch(NamedTuple):
    """A mask that is empty outside these pixels."""

    top: int
    left: int
    pixels: NDArray[np.bool_]

    def trimmed(self) -> "Patch":
        rows, columns = np.flatnonzero(self.pixels.any(1)), np.flatnonzero(self.pixels.any(0))
        if not len(rows):
            return Patch(0, 0, np.zeros((0, 0), bool))
        inside = self.pixels[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        return Patch(self.top + int(rows[0]), self.left + int(columns[0]), inside.copy())


def _filled_polygons(parts: list[Any], height: int, width: int) -> Patch:
    if not all(isinstance(part, list) and len(part) % 2 == 0 for part in parts):
        raise ValueError("its polygons must be lists of x and y")
    polygons = [np.array(part, float).reshape(-1, 2) for part in parts if len(part) >= 6]
    if not polygons:
        return Patch(0, 0, np.zeros((0, 0), bool))
    corners, size = np.concatenate(polygons), np.array([width, height])
    if not ((corners >= -size) & (corners <= 2 * size)).all():
        raise ValueError(f"its polygons lie far outside its image of {width}x{height}")
    left, top = np.clip(np.floor(corners.min(0)), 0, size - 1).astype(int).tolist()
    right, bottom = np.clip(np.floor(corners.max(0)) + 1, 1, size).astype(int).tolist()
    moved = [(polygon - (left, top)).ravel().tolist() for polygon in polygons]
    runs = coco_mask.merge(coco_mask.frPyObjects(moved, bottom - top, right - left))
    return Patch(top, left, coco_mask.decode(runs).view(bool))


def _decoded_runs(runs: dict[str, Any], height: int, width: int) -> Patch:
    counts = runs.get("counts")
    if runs.get("size") != [height, width]:
        raise ValueError(f"its size is {runs.get('size')}, but its image's is {[height, width]}")
    if isinstance(counts, list):
        if not all(isinstance(count, int) and count >= 0 for count in counts):
            raise ValueError("its counts must be whole numbers")
        if sum(counts) != height * width:
            raise ValueError(f"its counts add up to {sum(counts)}, but its image has {height * width} pixels")
        runs = coco_mask.frPyObjects(runs, height, width)
    elif not _PACKED_COUNTS.fullmatch(counts.decode() if isinstance(counts, bytes) else str(counts or "")):
        raise ValueError("its counts must be a list or a string of packed numbers")
    pixels = coco_mask.decode(runs)
    left, top, across, down = coco_mask.toBbox(runs).astype(int).tolist()
    patch = Patch(top, left, pixels[top : top + down, left : left + across] != 0)
    if patch.pixels.sum() != coco_mask.area(runs):
        raise ValueError("its counts do not fit its image")
    return patch


def patch_of(segmentation: Any, height: int, width: int) -> Patch:
    """What `COCO.annToMask` gives, without the empty rows and columns round it."""
    if isinstance(segmentation, list):
        return _filled_polygons(segmentation, height, width).trimmed()
    if isinstance(segmentation, dict):
        return _decoded_runs(segmentation, height, width).trimmed()
    raise ValueError("its segmentation is neither polygons nor runs")


def _counts_of(patch: Patch, height: int, width: int) -> list[int]:
    """The lengths of the runs of 0 and 1 in turn, down the columns of the whole image."""
    columns, rows = np.nonzero(np.diff(np.pad(patch.pixels.T, ((0, 0), (1, 1))), axis=1))
    changes, times = np.unique((columns + patch.left) * height + rows + patch.top, return_counts=True)
    # A run that ends at the foot of one column and goes on at the head of the next is one run.
    changes = changes[(times == 1) & (changes < height * width)]
    return [int(count) for count in np.diff(changes, prepend=0, append=height * width)]


def segmentation_of(patch: Patch, like: Any, height: int, width: int) -> Any:
    """In the same form as `like`."""
    if isinstance(like, list):
        return [
            (polygon + np.array([patch.left, patch.top])).ravel().tolist()
            for polygon in polygons_of(patch.pixels)
        ]
    runs = {**like, "counts": _counts_of(patch, height, width)}
    if not isinstance(like["counts"], list):
        packed = coco_mask.frPyObjects(runs, height, width)["counts"]
        runs["counts"] = packed if isinstance(like["counts"], bytes) else packed.decode()
    return runs
