"""Point clouds as binary PLY."""

import os
from typing import NamedTuple

from numpy.typing import ArrayLike

from . import _core
from ._arguments import PathLike, choice, configure, real_array, view_of
from ._depth import DepthKind


class Intrinsics(NamedTuple):
    """A pinhole camera in pixels, and the image size that the numbers refer to, or 0 if it is not known."""

    fx: float
    fy: float
    cx: float
    cy: float
    width: int = 0
    height: int = 0


def read_intrinsics(path: PathLike) -> Intrinsics:
    """From "fx fy cx cy", those four by name, a 3x3, 3x4 or 4x4 matrix, or Open3D's JSON."""
    return Intrinsics(*_core.read_intrinsics(path))


def _intrinsics_of(intrinsics: Intrinsics | PathLike | ArrayLike) -> Intrinsics:
    if isinstance(intrinsics, Intrinsics):
        return intrinsics
    if isinstance(intrinsics, str | os.PathLike):
        return read_intrinsics(intrinsics)
    numbers = real_array("intrinsics", intrinsics).ravel().tolist()
    return Intrinsics(*_core.parse_intrinsics(str(numbers)))


def write_cloud(
    path: PathLike,
    depth: ArrayLike,
    intrinsics: Intrinsics | PathLike | ArrayLike,
    *,
    color: ArrayLike | None = None,
    stddev: ArrayLike | None = None,
    source: ArrayLike | None = None,
    max_stddev: float | None = None,
    scale: float = 1.0,
    kind: DepthKind = "depth",
    baseline: float | None = None,
) -> int:
    """Writes a point for each positive, finite value (x right, y down, z forward), and returns their count.

    Args:
        intrinsics: Also a file, (fx, fy, cx, cy) or a matrix.
        stddev: Becomes each point's property "stddev".
        source: The map before it was upsampled. Intrinsics that state no size may refer to it or to `depth`.
        max_stddev: Drops more doubtful points; in the depth map's own unit.
        scale: Multiplies all lengths: 0.001 turns millimetres into metres.
        baseline: Needed for disparity: z = fx baseline / disparity.
    """
    options = configure(
        _core.CloudOptions(),
        color=view_of("color", color),
        stddev=view_of("stddev", stddev),
        source=view_of("source", source),
        max_stddev=max_stddev,
        scale=scale,
        kind=choice("kind", _core.DepthKind, kind),
        baseline=baseline,
    )
    return _core.write_cloud(path, view_of("depth", depth), _intrinsics_of(intrinsics), options)
