"""Brings each image's photo, keypoints and prior onto one grid, and completes them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _core, _folders, _photos
from .._arguments import PathLike
from .._depth import DepthCompleter, DepthResult
from .._files import read_depth, read_photo
from ._tracks import Keypoints, model_folder, read_keypoints

# A few thousand keypoints say no more than this many pixels can hold, and the trainers stretch a map to fit.
MAX_SIZE = 800
# A depth with this relative deviation has half the confidence of an exact one.
_HALVING_SPREAD = 0.03


@dataclass(frozen=True, eq=False)
class View:
    """One image as `complete_depth` takes it. It lies as COLMAP saw it, with the lens's distortion."""

    color: NDArray[np.uint8]
    depth: NDArray[np.float32]
    """Along the camera's axis, in the model's unit. 0 where there is no keypoint."""
    confidence: NDArray[np.float32]
    photo: Path
    upright: bool
    """Whether the photo was turned by its EXIF orientation to fit its camera."""

    def complete(self, **options: Any) -> DepthResult:
        """Takes the options of `complete_depth`, with `repair` set. Without a keypoint, all stays unknown.

        It works on inverse depth, in which a triangulation errs evenly. So that is the unit of `noise`.
        """
        completer = DepthCompleter(kind="disparity", **{"repair": True, **options})
        inverse = np.divide(1, self.depth, out=np.zeros_like(self.depth), where=self.depth > 0)
        result = completer.complete(inverse, self.color, confidence=self.confidence)
        depth = np.reciprocal(np.where(result.depth > 0, result.depth, np.float32(np.nan)))
        return replace(
            result, depth=depth, stddev=None if result.stddev is None else result.stddev * depth**2
        )

    def read_prior(self, path: PathLike) -> NDArray[Any]:
        """A guess's file, turned as the photo lies. It counts as upright unless its shape says otherwise."""
        prior = np.squeeze(read_depth(path, bit_rotation=0))
        turned = prior if self.upright else _photos.as_stored(prior, _core.orientation_of(self.photo))
        aspect = self.depth.shape[0] / self.depth.shape[1]
        return min(turned, prior, key=lambda guess: abs(np.log(guess.shape[0] / guess.shape[1] / aspect)))


def _fits(photo: NDArray[Any], size: tuple[int, int]) -> bool:
    """Whether it is the camera's image, scaled by one factor and rounded either way."""
    height, width = photo.shape[:2]
    return bool(abs(width * size[1] - height * size[0]) < size[0] + size[1])


def _drawn(keypoints: Keypoints, shape: tuple[int, int]) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Depth and confidence. Of the keypoints on one pixel, the most exact stands."""
    order = np.argsort(keypoints.spreads, kind="stable")
    columns, rows = (keypoints.places[order] / keypoints.size * shape[::-1]).astype(int).T
    pixels, first = np.unique(np.ravel_multi_index((rows, columns), shape, mode="clip"), return_index=True)
    depth, confidence = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    depth.flat[pixels] = keypoints.depths[order[first]]
    confidence.flat[pixels] = 1 / (1 + (keypoints.spreads[order[first]] / _HALVING_SPREAD) ** 2)
    return depth, confidence


class Capture:
    """A sparse model and its photos. `capture.view(name).complete()` gives an image's depth map.

    Args:
        sparse: The model's folder, binary or text, or the folder above it if there is only one model.
        images: The photos that the model was made from, or copies of them at another scale.
        max_size: Larger photos are shrunk to this many pixels on their longer side.
    """

    def __init__(self, sparse: PathLike, images: PathLike, *, max_size: int = MAX_SIZE) -> None:
        if max_size < 1:
            raise ValueError(f"max_size is {max_size}, and must be at least 1")
        self.sparse, self.images, self._max_size = model_folder(Path(sparse)), Path(images), max_size
        _folders.require_folder(self.images)
        self._keypoints = read_keypoints(self.sparse)

    @property
    def names(self) -> list[str]:
        """Of the registered images, sorted."""
        return list(self._keypoints)

    @property
    def undistorted(self) -> bool:
        """Whether every camera is a pinhole."""
        return all(keypoints.undistorted for keypoints in self._keypoints.values())

    @property
    def longest_side(self) -> int:
        """Of the cameras, in pixels."""
        return max(max(keypoints.size) for keypoints in self._keypoints.values())

    def depths(self, name: str) -> NDArray[np.float64]:
        """Of the points that an image saw."""
        return self._keypoints[name].depths.copy()

    def view(self, name: str) -> View:
        keypoints, path = self._keypoints[name], self.images / name
        # COLMAP takes the pixels as they are stored. Some programs that write its format turn them first.
        photo = read_photo(path, frame="stored")
        if upright := not _fits(photo, keypoints.size):
            photo = read_photo(path)
        if not _fits(photo, keypoints.size):
            raise ValueError(
                f"{path}: it is {photo.shape[1]}x{photo.shape[0]}, but its camera is "
                f"{keypoints.size[0]}x{keypoints.size[1]}; undistorted photos need the undistorted model"
            )
        picture = _photos.shrunk(_photos.picture_of(photo), self._max_size)
        return View(np.asarray(picture), *_drawn(keypoints, (picture.height, picture.width)), path, upright)
