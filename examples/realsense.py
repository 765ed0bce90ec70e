"""Turns a RealSense camera's live frames into filled, steady point clouds.

python examples/realsense.py CLOUD.ply [--frames N]

It saves the last frame's cloud. Put your own code in the loop of `main`.
"""

import argparse
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyrealsense2 as rs
from numpy.typing import NDArray

import mendfield

LENSES = {
    rs.distortion.none: "brown_conrady",
    rs.distortion.brown_conrady: "brown_conrady",
    rs.distortion.modified_brown_conrady: "modified_brown_conrady",
    rs.distortion.inverse_brown_conrady: "modified_brown_conrady",  # librealsense projects the two alike.
    rs.distortion.kannala_brandt4: "fisheye",
}


class View(NamedTuple):
    color: NDArray[np.uint8]
    depth: NDArray[np.float32]
    """In metres, filled, and pixel for pixel like `color`."""
    camera: mendfield.Intrinsics


def camera_of(frame: rs.video_frame) -> mendfield.Intrinsics:
    stated = frame.profile.as_video_stream_profile().intrinsics
    numbers = stated.fx, stated.fy, stated.ppx, stated.ppy, stated.width, stated.height
    return mendfield.Intrinsics(*numbers, distortion=stated.coeffs, distortion_model=LENSES[stated.model])


def pose_between(source: rs.video_frame, target: rs.video_frame) -> NDArray[np.float64]:
    stated = source.profile.get_extrinsics_to(target.profile)
    return np.c_[np.reshape(stated.rotation, (3, 3), order="F"), stated.translation]


def filled_views(context: rs.context) -> Iterator[View]:
    config = rs.config()
    config.enable_stream(rs.stream.depth, rs.format.z16)
    config.enable_stream(rs.stream.color, rs.format.rgb8)
    pipeline = rs.pipeline(context)
    pipeline.start(config)
    completer = mendfield.DepthCompleter()
    try:
        while True:
            frames = pipeline.wait_for_frames()
            depth, color = frames.get_depth_frame(), frames.get_color_frame()
            camera, metres = camera_of(color), depth.get_units()
            measured = mendfield.register_depth(
                np.asarray(depth.get_data()),
                camera_of(depth),
                camera,
                pose_between(depth, color),
                scale=metres,
            )
            if np.isnan(measured).all():  # The lens is covered, or everything is too near.
                continue
            photo = np.array(color.get_data())  # A copy, since the camera wants its buffer back.
            yield View(photo, completer.complete(metres * measured, photo).depth, camera)
    finally:
        pipeline.stop()


def main(context: rs.context, words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cloud")
    parser.add_argument("--frames", type=int, default=90)
    arguments = parser.parse_args(words)
    with closing(filled_views(context)) as views:
        for view in islice(views, arguments.frames):
            points = mendfield.points_of(view.depth, view.camera)
            print(f"The nearest point is {np.nanmin(np.linalg.norm(points, axis=-1)):.2f} m away.")
    mendfield.write_cloud(arguments.cloud, view.depth, view.camera, color=view.color, normals=True)


if __name__ == "__main__":
    main(rs.context())
