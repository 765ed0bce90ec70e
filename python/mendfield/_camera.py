"""Calibrations, and the moving of measurements into a colour camera's view."""

import os
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import PathLike, choice, configure, real_array, view_of

DistortionModel: TypeAlias = Literal["brown_conrady", "modified_brown_conrady", "fisheye"]


class _Pinhole(NamedTuple):
    fx: float
    fy: float
    cx: float
    cy: float
    width: int = 0
    height: int = 0


class Intrinsics(_Pinhole):
    """A camera in pixels, and the image size that the numbers refer to, or 0 if it is not known.

    It unpacks as those six numbers, and equals a plain tuple of them. The rest are attributes, in which two
    equal cameras agree too.
    """

    distortion: tuple[float, ...] = (0.0,) * 8
    """In OpenCV's order: k1, k2, p1, p2, k3, k4, k5, k6, or k1 to k4 for a fisheye."""
    distortion_model: DistortionModel = "brown_conrady"
    first_pixel: float = 0.0
    """Both coordinates of the centre of the top left pixel: 0 for OpenCV and ROS, and 0.5 for COLMAP."""
    baseline: float = 0.0
    """In metres, or 0 if unknown. For a rectified pair, z = fx baseline / (disparity + doffs)."""
    doffs: float = 0.0

    def __new__(
        cls,
        fx: float,
        fy: float,
        cx: float,
        cy: float,
        width: int = 0,
        height: int = 0,
        *,
        distortion: ArrayLike = (),
        distortion_model: DistortionModel = "brown_conrady",
        first_pixel: float = 0.0,
        baseline: float = 0.0,
        doffs: float = 0.0,
    ) -> "Intrinsics":
        coefficients = real_array("distortion", distortion).astype(float).ravel().tolist() + [0.0] * 8
        if any(coefficients[8:]):
            raise ValueError("distortion has thin prism or tilted sensor terms, which are not supported")
        choice("distortion_model", _core.DistortionModel, distortion_model)
        self = super().__new__(cls, fx, fy, cx, cy, width, height)
        self.distortion, self.distortion_model = tuple(coefficients[:8]), distortion_model
        self.first_pixel, self.baseline, self.doffs = first_pixel, baseline, doffs
        return self

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Intrinsics) and vars(self) != vars(other):
            return False
        return super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal

    __hash__ = _Pinhole.__hash__

    def _replace(self, **changes: Any) -> "Intrinsics":
        return Intrinsics(**(self._asdict() | vars(self) | changes))

    __replace__ = _replace

    def __repr__(self) -> str:
        stated = {name: value for name, value in vars(self).items() if value != getattr(Intrinsics, name)}
        return f"Intrinsics({', '.join(f'{k}={v!r}' for k, v in (self._asdict() | stated).items())})"

    def resized(self, shape: Sequence[int]) -> "Intrinsics":
        """The camera of the same view after its image is scaled to (height, width)."""
        return _from_compiled(compiled_camera(self).resized(*_size_of(shape)))


CameraLike: TypeAlias = Intrinsics | PathLike | ArrayLike
PoseLike: TypeAlias = PathLike | ArrayLike


def _size_of(shape: Sequence[int] | None) -> tuple[int, int]:
    """A photo's own `shape` will do."""
    if shape is None:
        return 0, 0
    if np.shape(shape) not in ((2,), (3,)):
        raise ValueError(f"shape is {shape!r}, and must be (height, width)")
    _core.require_size("shape", *shape[:2])
    return int(shape[0]), int(shape[1])


def _from_compiled(camera: _core.Intrinsics) -> Intrinsics:
    names = *Intrinsics._fields, "distortion", "first_pixel", "baseline", "doffs"
    fields: dict[str, Any] = {name: getattr(camera, name) for name in names}
    fields["distortion_model"] = camera.distortion_model.name
    return Intrinsics(**fields)


def compiled_camera(
    camera: CameraLike, size: Sequence[int] = (0, 0), *, of_depth: bool = False
) -> _core.Intrinsics:
    """In a file, `of_depth` picks the camera and `size` its mode."""
    if isinstance(camera, str | os.PathLike):
        return _core.read_intrinsics(camera, of_depth, "", size[0], size[1])
    if not isinstance(camera, Intrinsics):
        numbers = real_array("intrinsics", camera).ravel().tolist()
        if len(numbers) not in (4, 6):
            return _core.parse_intrinsics(str(numbers))
        camera = Intrinsics(*numbers)
    sides = {name: int(side) for name in ("width", "height") if (side := getattr(camera, name)) % 1 == 0}
    model = choice("distortion_model", _core.DistortionModel, camera.distortion_model)
    fields = camera._asdict() | vars(camera) | sides | {"distortion_model": model}
    return configure(_core.Intrinsics(), **fields)


def loaded_camera(camera: CameraLike, *, of_depth: bool = False) -> Intrinsics:
    return _from_compiled(compiled_camera(camera, of_depth=of_depth))


def tracked_pose(pose: PoseLike | None) -> list[list[float]] | None:
    """The pose of a video's frame, whose file may say that the tracker has lost it."""
    if isinstance(pose, str | os.PathLike):
        return _core.read_tracked_pose(pose)
    return None if pose is None else compiled_pose(pose)


def compiled_pose(pose: PoseLike) -> list[list[float]]:
    if isinstance(pose, str | os.PathLike):
        return _core.read_pose(pose, "", "")
    matrix = real_array("pose", pose).astype(float)
    if matrix.shape == (7,):
        return _core.pose_of_quaternion(np.roll(matrix[3:], 1).tolist(), matrix[:3].tolist())
    if matrix.shape not in ((4, 4), (3, 4)):
        raise ValueError(
            f"pose has shape {matrix.shape}, and must be 4 x 4, 3 x 4 or (tx, ty, tz, qx, qy, qz, qw)"
        )
    return [*matrix.tolist(), [0.0, 0.0, 0.0, 1.0]][:4]


def _name_of(sensor: str | int | None) -> str:
    return "" if sensor is None else str(sensor)


def read_intrinsics(
    path: PathLike, camera: str | int | None = None, *, shape: Sequence[int] | None = None
) -> Intrinsics:
    """Reads a camera from a calibration file of OpenCV, ROS, Kalibr, RealSense, KITTI, COLMAP and others.

    Args:
        camera: Picks one of several by its name or number, or as "color" or "depth". By default the colour
            camera, or else the first.
        shape: (height, width). Picks the mode where the file holds several, as an Azure Kinect's does.
    """
    return _from_compiled(_core.read_intrinsics(path, False, _name_of(camera), *_size_of(shape)))


def read_pose(
    path: PathLike, source: str | int | None = None, target: str | int | None = None
) -> NDArray[np.float64]:
    """The 4 x 4 pose, in metres, from one sensor's frame to another's.

    By default it leads from the depth camera or LiDAR to the colour camera. A file may also hold just the
    matrix, or a translation and a quaternion.
    """
    return np.array(_core.read_pose(path, _name_of(source), _name_of(target)))


def _options(shape: Sequence[int] | None, scale: float, threads: int) -> _core.RegistrationOptions:
    height, width = _size_of(shape)
    return configure(_core.RegistrationOptions(), height=height, width=width, scale=scale, threads=threads)


def register_depth(
    depth: ArrayLike,
    depth_camera: CameraLike,
    color_camera: CameraLike,
    pose: PoseLike,
    shape: Sequence[int] | None = None,
    scale: float = 0.001,
    *,
    threads: int = 0,
) -> NDArray[np.float32]:
    """The depth map as the colour camera would see it, in the input's unit, with NaN where nothing lands.

    Surfaces are drawn without cracks and are never stretched across an edge, and the nearest one wins.

    Args:
        depth: 0, negatives, NaN, inf and 65535 in uint16 are unknown.
        depth_camera, color_camera: Also a file, (fx, fy, cx, cy) or a matrix.
        pose: 4 x 4 or a file, in metres, from the depth camera's frame to the colour camera's.
        shape: The result's (height, width). By default the one that the colour camera states.
        scale: Metres per unit of depth.
    """
    view = view_of("depth", depth)
    source = compiled_camera(depth_camera, np.shape(depth) or (0, 0), of_depth=True)
    target = compiled_camera(color_camera, _size_of(shape))
    return _core.register_depth(view, source, target, compiled_pose(pose), _options(shape, scale, threads))


def project_points(
    points: ArrayLike,
    camera: CameraLike,
    pose: PoseLike,
    shape: Sequence[int] | None = None,
    scale: float = 1.0,
) -> NDArray[np.float32]:
    """A sparse depth map from a scan: each pixel has the nearest point that lands on it, or NaN.

    Args:
        points: N x 3, or N x 4 with a reflectance last. An organised scan of H x W x 3 will do too.
        pose: In metres, from the points' frame to the camera's. The rest is as in `register_depth`.
    """
    rows = real_array("points", points)
    if rows.ndim not in (2, 3) or not 3 <= rows.shape[-1] <= 16:
        raise ValueError(f"points has shape {rows.shape}, and must be N x 3 or N x 4")
    view = view_of("points", rows.reshape(-1, rows.shape[-1]) if rows.size else None)
    target = compiled_camera(camera, _size_of(shape))
    return _core.project_points(view, target, compiled_pose(pose), _options(shape, scale, 1))
