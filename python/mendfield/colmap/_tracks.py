"""What a sparse model measures: the depth of each keypoint that has a point, and how exact that is."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pycolmap
from numpy.typing import NDArray

Floats = NDArray[np.float64]

# Pixels. A short track's reprojection error can be 0 by chance, but no keypoint is that exact.
_KEYPOINT_NOISE = 0.5


class Keypoints(NamedTuple):
    """Those of one image whose points lie in front of it."""

    size: tuple[int, int]
    """The camera's width and height."""
    undistorted: bool
    places: Floats
    """N x 2 as x, y, where the lens put them. The first pixel spans 0 to 1."""
    depths: Floats
    """Along the camera's axis, in the model's unit."""
    spreads: Floats
    """The standard deviation of each depth, relative to it."""


class _Sightings(NamedTuple):
    camera: pycolmap.Camera
    pose: Floats
    """3 x 4, from the world to the camera."""
    places: Floats
    points: NDArray[np.intp]
    """Rows of the model's table of points."""


def _holds_model(folder: Path) -> bool:
    return any((folder / f"cameras.{ending}").is_file() for ending in ("bin", "txt"))


def model_folder(sparse: Path) -> Path:
    """`sparse` itself, or the only model in it, as in `sparse/0`."""
    found = [sparse] if _holds_model(sparse) else sorted(filter(_holds_model, sparse.iterdir()))
    if not found:
        raise FileNotFoundError(f"{sparse}: it holds no COLMAP model, which has cameras.bin or cameras.txt")
    if len(found) > 1:
        raise ValueError(f"{sparse}: it holds several models, so name one of {', '.join(map(str, found))}")
    return found[0]


def _sightings_of(image: pycolmap.Image, point_ids: NDArray[np.int64]) -> _Sightings:
    camera = image.camera
    if camera is None or not camera.is_perspective():
        raise ValueError(f"{image.name} is a panorama, which has no depth along an axis")
    seen = list(image.get_observation_points2D())
    ids = np.array([keypoint.point3D_id for keypoint in seen], np.int64)
    places = np.array([keypoint.xy for keypoint in seen]).reshape(-1, 2)
    points = np.minimum(np.searchsorted(point_ids, ids), len(point_ids) - 1)
    kept = point_ids[points] == ids  # Tools that prune points often leave their keypoints behind.
    return _Sightings(camera, image.cam_from_world().matrix(), places[kept], points[kept])


def _in_camera(seen: _Sightings, positions: Floats) -> Floats:
    return positions[seen.points] @ seen.pose[:, :3].T + seen.pose[:, 3]


def _reprojection_errors(seen: _Sightings, positions: Floats) -> Floats:
    """Through the lens, in pixels. NaN for a point behind the camera."""
    projected = np.reshape(seen.camera.img_from_cam(_in_camera(seen, positions)), (-1, 2))
    errors: Floats = np.linalg.norm(projected - seen.places, axis=1)
    return errors


def _covariances(sightings: list[_Sightings], positions: Floats) -> Floats:
    """Of each point's position, if its keypoints are one pixel off.

    A keypoint at focal length f fixes a point at distance d across its ray r. It adds
    (f / d)^2 (I - r r') to the inverse covariance. So short tracks and narrow angles give vague depths.
    """
    information = np.zeros((len(positions), 3, 3))
    for seen in sightings:
        rays = _in_camera(seen, positions) @ seen.pose[:, :3]
        squares = (rays**2).sum(1)[:, None, None]
        with np.errstate(all="ignore"):
            across = (np.eye(3) - rays[:, :, None] * rays[:, None, :] / squares) / squares
        added = seen.camera.mean_focal_length() ** 2 * across
        np.add.at(information, seen.points, np.where(np.isfinite(added), added, 0))
    # A point on one ray only, as from a depth sensor, has no triangulation to invert.
    ridge = 1e-9 * np.trace(information, axis1=1, axis2=2) + 1e-100
    return np.linalg.inv(information + ridge[:, None, None] * np.eye(3)).astype(np.float64, copy=False)


def read_keypoints(folder: Path) -> dict[str, Keypoints]:
    """By the name of each registered image."""
    try:
        model = pycolmap.Reconstruction(folder)
    except (IndexError, MemoryError, RuntimeError, ValueError) as error:
        raise ValueError(f"{folder}: COLMAP cannot read this model: {error}") from error
    images = sorted(filter(lambda image: image.has_pose, model.images.values()), key=lambda image: image.name)
    if not any(image.num_points3D for image in images) or not model.num_points3D():
        raise ValueError(
            f"{folder}: no image has a keypoint with a point; `colmap point_triangulator` adds them"
        )

    table = sorted((number, point.xyz, point.error) for number, point in model.points3D.items())
    point_ids, positions, errors = (np.array(column) for column in zip(*table, strict=True))
    sightings = [_sightings_of(image, point_ids) for image in images]
    covariances = _covariances(sightings, positions)

    keypoints = {}
    for image, seen in zip(images, sightings, strict=True):
        depths, axis = _in_camera(seen, positions)[:, 2], seen.pose[2, :3]
        misfits = np.maximum(errors[seen.points], _reprojection_errors(seen, positions))
        with np.errstate(all="ignore"):
            spreads = (
                np.hypot(misfits, _KEYPOINT_NOISE) * np.sqrt(covariances[seen.points] @ axis @ axis) / depths
            )
        size = seen.camera.width, seen.camera.height
        kept = (depths > 0) & np.isfinite(spreads) & ((seen.places >= 0) & (seen.places < size)).all(1)
        keypoints[image.name] = Keypoints(
            size, seen.camera.is_undistorted(), seen.places[kept], depths[kept], spreads[kept]
        )
    if not any(len(found.depths) for found in keypoints.values()):
        raise ValueError(f"{folder}: no image has a point in front of it")
    return keypoints
