"""Turns a RealSense camera's live frames into filled, steady point clouds.

python examples/realsense.py CLOUD.ply [--frames N]

It saves the last frame's cloud. Put your own code in the loop of `main`.
"""

import argparse
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyrealsense2 as rs
from numpy.typing import NDArray

import mendfield

FORMATS = rs.format.z16, rs.format.rgb8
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
    """In metres, filled where that is safe, and pixel for pixel like `color`."""
    camera: mendfield.Intrinsics


def camera_of(frame: rs.video_frame) -> mendfield.Intrinsics:
    stated = frame.profile.as_video_stream_profile().intrinsics
    numbers = stated.fx, stated.fy, stated.ppx, stated.ppy, stated.width, stated.height
    return mendfield.Intrinsics(*numbers, distortion=stated.coeffs, distortion_model=LENSES[stated.model])


def pose_between(source: rs.video_frame, target: rs.video_frame) -> NDArray[np.float64]:
    stated = source.profile.get_extrinsics_to(target.profile)
    return np.c_[np.reshape(stated.rotation, (3, 3), order="F"), stated.translation]


def framesets(device: rs.device) -> Iterator[rs.composite_frame]:
    """Depth and colour, each in the device's default mode, matched by time."""
    syncer = rs.syncer()
    with ExitStack() as running:
        for sensor in device.sensors:
            profiles = [p for p in sensor.profiles if p.is_default() and p.format() in FORMATS]
            if profiles:
                sensor.open(profiles)
                running.callback(sensor.close)
                sensor.start(syncer)
                running.callback(sensor.stop)
        while True:
            frames = syncer.wait_for_frames()
            if frames.get_depth_frame() and frames.get_color_frame():
                yield frames


def filled_views(frames: Iterator[rs.composite_frame]) -> Iterator[View]:
    completer = None
    for frameset in frames:
        depth, color = frameset.get_depth_frame(), frameset.get_color_frame()
        camera, metres = camera_of(color), depth.get_units()
        completer = completer or mendfield.RigCompleter(
            camera_of(depth), camera, pose_between(depth, color), scale=metres, temporal=True
        )
        measured = np.asarray(depth.get_data())
        if not measured.any():  # The lens is covered, or everything is too near.
            continue
        photo = np.array(color.get_data())  # A copy, since the camera wants its buffer back.
        yield View(photo, metres * completer.complete(measured, photo).depth, camera)


def main(device: rs.device, words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cloud")
    parser.add_argument("--frames", type=int, default=90)
    arguments = parser.parse_args(words)
    with closing(framesets(device)) as frames:
        for view in islice(filled_views(frames), arguments.frames):
            points = mendfield.points_of(view.depth, view.camera)
            print(f"The nearest point is {np.nanmin(np.linalg.norm(points, axis=-1)):.2f} m away.")
    mendfield.write_cloud(arguments.cloud, view.depth, view.camera, color=view.color, normals=True)


if __name__ == "__main__":
    devices = rs.context().query_devices()
    if len(devices) == 0:
        raise SystemExit("No RealSense camera is connected.")
    main(devices[0])
