"""Points, normals and meshes from depth maps, as arrays and as binary PLY."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import PathLike, choice, configure, view_of
from ._camera import CameraLike, compiled_camera
from ._camera import Intrinsics as Intrinsics  # Pickles name it here.
from ._depth import DepthKind

_MAX_STEP = _core.CloudOptions().max_step


class Mesh(NamedTuple):
    """Triangles between neighbouring pixels that lie on one surface."""

    vertices: NDArray[np.float32]
    """N x 3: the points of `points_of`, row by row, without the NaNs."""
    triangles: NDArray[np.int32]
    """M x 3, anticlockwise as the camera sees them."""


def _arguments(
    depth: ArrayLike,
    intrinsics: CameraLike,
    kind: DepthKind,
    source: ArrayLike | None,
    color: ArrayLike | None = None,
    stddev: ArrayLike | None = None,
    **numbers: float | None,
) -> tuple[_core.ImageView, _core.Intrinsics, _core.CloudOptions]:
    options = configure(
        _core.CloudOptions(),
        color=view_of("color", color),
        stddev=view_of("stddev", stddev),
        source=view_of("source", source),
        kind=choice("kind", _core.DepthKind, kind),
        **numbers,
    )
    return view_of("depth", depth), compiled_camera(intrinsics, np.shape(depth) or (0, 0)), options


def points_of(
    depth: ArrayLike,
    intrinsics: CameraLike,
    *,
    source: ArrayLike | None = None,
    scale: float = 1.0,
    kind: DepthKind = "depth",
    baseline: float | None = None,
) -> NDArray[np.float32]:
    """Height x width x 3: each pixel's x (right), y (down) and z (forward), or NaN if its depth is unknown.

    Args:
        intrinsics: Also a file, (fx, fy, cx, cy) or a matrix.
        source: The map before it was upsampled. Intrinsics that state no size may refer to it or to `depth`.
        scale: Multiplies all lengths: 0.001 turns millimetres into metres.
        baseline: For disparity: z = fx baseline / (disparity + doffs). By default that of the intrinsics.
    """
    return _core.points_of(*_arguments(depth, intrinsics, kind, source, scale=scale, baseline=baseline))


def normals_of(
    depth: ArrayLike,
    intrinsics: CameraLike,
    *,
    source: ArrayLike | None = None,
    kind: DepthKind = "depth",
    max_step: float = _MAX_STEP,
) -> NDArray[np.float32]:
    """As `points_of`, but unit normals, on the side of the surface that faces the camera.

    Args:
        max_step: Neighbours lie on two surfaces if their depths differ by a larger share than this, beyond
            what the slope beside them explains.
    """
    # The baseline scales the scene, and so turns no normal.
    return _core.normals_of(*_arguments(depth, intrinsics, kind, source, baseline=1, max_step=max_step))


def mesh_of(
    depth: ArrayLike,
    intrinsics: CameraLike,
    *,
    source: ArrayLike | None = None,
    scale: float = 1.0,
    kind: DepthKind = "depth",
    baseline: float | None = None,
    max_step: float = _MAX_STEP,
) -> Mesh:
    """A mesh that is cut at depth edges. The arguments are those of `points_of` and `normals_of`."""
    arguments = _arguments(depth, intrinsics, kind, source, scale=scale, baseline=baseline, max_step=max_step)
    return Mesh(*_core.mesh_of(*arguments))


def write_cloud(
    path: PathLike,
    depth: ArrayLike,
    intrinsics: CameraLike,
    *,
    color: ArrayLike | None = None,
    stddev: ArrayLike | None = None,
    source: ArrayLike | None = None,
    max_stddev: float | None = None,
    scale: float = 1.0,
    kind: DepthKind = "depth",
    baseline: float | None = None,
    normals: bool = False,
    max_step: float = _MAX_STEP,
) -> int:
    """Writes the points of `points_of` as PLY, and returns their count.

    Args:
        stddev: Becomes each point's property "stddev".
        max_stddev: Drops more doubtful points; in the depth map's own unit.
        normals: Also write those of `normals_of`.
    """
    numbers = {"max_stddev": max_stddev, "scale": scale, "baseline": baseline, "max_step": max_step}
    arguments = _arguments(depth, intrinsics, kind, source, color, stddev, normals=bool(normals), **numbers)
    return _core.write_cloud(path, *arguments)


def write_mesh(
    path: PathLike,
    depth: ArrayLike,
    intrinsics: CameraLike,
    *,
    color: ArrayLike | None = None,
    stddev: ArrayLike | None = None,
    source: ArrayLike | None = None,
    max_stddev: float | None = None,
    scale: float = 1.0,
    kind: DepthKind = "depth",
    baseline: float | None = None,
    normals: bool = False,
    max_step: float = _MAX_STEP,
) -> int:
    """As `write_cloud`, with the triangles of `mesh_of`."""
    numbers = {"max_stddev": max_stddev, "scale": scale, "baseline": baseline, "max_step": max_step}
    arguments = _arguments(depth, intrinsics, kind, source, color, stddev, normals=bool(normals), **numbers)
    return _core.write_mesh(path, *arguments)


def read_points(path: PathLike, *, columns: int | None = None) -> NDArray[np.float64]:
    """N x 3, from a scan in PLY, PCD, NPY, or a .bin of bare floats, as KITTI and nuScenes have.

    Args:
        columns: How many values each point of a .bin has. By default it is found from them, and a doubt
            is refused.
    """
    points = _core.read_points(path, columns)
    return np.empty((0, 3)) if points is None else points
