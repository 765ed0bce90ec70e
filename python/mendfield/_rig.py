"""Depth completion for a sensor that stands beside the colour camera."""

from typing import Any

from . import _core
from ._camera import CameraLike, PoseLike, compiled_camera, compiled_pose, loaded_camera
from ._depth import DepthCompleter


class RigCompleter(DepthCompleter):
    """A `DepthCompleter` for maps that are not registered yet. All its results are in the photo's view.

    If the photo is at least 1.75 times as fine as the sensor, the map is upsampled under the photo's guidance
    before it is moved there.

    Args:
        depth_camera, color_camera: Also a file, (fx, fy, cx, cy) or a matrix.
        pose: 4 x 4 or a file, in metres, from the depth camera's frame to the colour camera's.
        scale: Metres per unit of depth.
        options: As in `DepthCompleter`. `confidence` has the depth map's size, and `region` the result's.
    """

    def __init__(
        self,
        depth_camera: CameraLike,
        color_camera: CameraLike,
        pose: PoseLike,
        *,
        scale: float = 0.001,
        **options: Any,
    ) -> None:
        if "intrinsics" in options:
            raise TypeError("a RigCompleter takes no intrinsics, since its frames are the colour camera's")
        self._cameras = loaded_camera(depth_camera, of_depth=True), loaded_camera(color_camera)
        self._pose, self._scale = compiled_pose(pose), scale
        super().__init__(**options)

    def _compile(self, options: _core.DepthOptions, video: _core.VideoOptions) -> _core.RigCompleter:
        depth_camera, color_camera = map(compiled_camera, self._cameras)
        rig = _core.Rig(depth_camera, color_camera, self._pose, self._scale)
        return _core.RigCompleter(rig, options, video.temporal)
