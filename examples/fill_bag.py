"""Copies a ROS 1 or ROS 2 recording, and adds the filled depth with its stddev and its camera_info.

python examples/fill_bag.py IN OUT --depth TOPIC --color TOPIC [--pose FILE]

IN is a .bag file or a ROS 2 bag's folder, and OUT will be of the same kind. Each image topic has its
camera_info beside it, and is rectified if its name says image_rect. Without --pose, the depth must be
registered to the photo already. The stddev is 32FC1, in metres.
"""

import argparse
import posixpath
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

import mendfield

IMAGE, INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"
# Each encoding's element type, its number of channels, and those of them that make grey or RGB.
ENCODINGS = {
    "16UC1": ("u2", 1, 0),
    "32FC1": ("f4", 1, 0),
    "mono8": ("u1", 1, 0),
    "mono16": ("u2", 1, 0),
    "rgb8": ("u1", 3, [0, 1, 2]),
    "bgr8": ("u1", 3, [2, 1, 0]),
    "rgba8": ("u1", 4, [0, 1, 2]),
    "bgra8": ("u1", 4, [2, 1, 0]),
}
LENSES = {"": "brown_conrady", "plumb_bob": "brown_conrady", "rational_polynomial": "brown_conrady"}
LENSES["equidistant"] = "fisheye"
UNSET_HASH = "RIHS00_" + 64 * "0"  # Version 0 of a type's hash means that there is none.


def stamp_of(message: Any) -> int:
    """When it was measured, in nanoseconds. The time at which it was recorded may be much later."""
    return message.header.stamp.sec * 10**9 + message.header.stamp.nanosec


def pixels_of(image: Any) -> NDArray[Any]:
    if image.encoding not in ENCODINGS:
        raise SystemExit(f"The encoding {image.encoding} is not one of {', '.join(ENCODINGS)}.")
    element, channels, wanted = ENCODINGS[image.encoding]
    dtype = np.dtype(element).newbyteorder(">" if image.is_bigendian else "<")
    strides = image.step, channels * dtype.itemsize, dtype.itemsize
    return np.ndarray((image.height, image.width, channels), dtype, image.data, strides=strides)[..., wanted]


def arrays_of(info: Any) -> dict[str, Any]:
    return {name.lower(): value for name, value in vars(info).items()}  # ROS 1 writes K, D, R and P.


def as_rectified(info: Any) -> Any:
    """The info of a camera whose raw image is this one's rectified image, which P alone describes."""
    arrays = {
        "k": arrays_of(info)["p"].reshape(3, 4)[:, :3].ravel(),
        "d": np.zeros(5),
        "r": np.eye(3).ravel(),
    }
    changes = {name: arrays[name.lower()] for name in vars(info) if name.lower() in arrays}
    return replace(info, distortion_model="plumb_bob", **changes)


def camera_of(info: Any) -> mendfield.Intrinsics:
    """Of the raw image as it is published: cut to the region of interest, and then binned."""
    arrays, roi = arrays_of(info), info.roi
    (fx, skew, cx), (_, fy, cy), _ = arrays["k"].reshape(3, 3)
    if fx == 0:
        raise SystemExit(f"The camera {info.header.frame_id} is not calibrated.")
    if skew != 0:
        raise SystemExit(f"The camera {info.header.frame_id} has a skew, which is not supported.")
    if info.distortion_model not in LENSES:
        raise SystemExit(f"The distortion model {info.distortion_model} is not supported.")
    lens = {"distortion": arrays["d"], "distortion_model": LENSES[info.distortion_model]}
    width, height = roi.width or info.width, roi.height or info.height
    camera = mendfield.Intrinsics(fx, fy, cx - roi.x_offset, cy - roi.y_offset, width, height, **lens)
    binned = height // max(info.binning_y, 1), width // max(info.binning_x, 1)
    return camera if binned == (height, width) else camera.resized(binned)


def info_topic(image_topic: str) -> str:
    return posixpath.join(posixpath.dirname(image_topic), "camera_info")


class Topic:
    """Finds a topic's messages by their stamps. It keeps only the times, since a recording may be huge."""

    def __init__(self, reader: AnyReader, name: str, kind: str) -> None:
        self.reader = reader
        self.connections = [c for c in reader.connections if (c.topic, c.msgtype) == (name, kind)]
        self.times = sorted((stamp_of(message), time) for time, message in self.read())
        if not self.times:
            others = sorted({c.topic for c in reader.connections if c.msgtype == kind})
            raise SystemExit(f"The recording has no {kind} on {name}. Such topics are: {', '.join(others)}")

    def read(self, start: int | None = None, stop: int | None = None) -> Iterator[tuple[int, Any]]:
        if self.connections:  # To rosbags, none means all.
            for connection, time, data in self.reader.messages(self.connections, start, stop):
                yield time, self.reader.deserialize(data, connection.msgtype)

    def nearest(self, stamp: int) -> Any:
        after = bisect_left(self.times, (stamp,))
        found, time = min(self.times[max(after - 1, 0) : after + 1], key=lambda pair: abs(pair[0] - stamp))
        return next(message for _, message in self.read(time, time + 1) if stamp_of(message) == found)


def whole_millimetres(depth: NDArray[np.float32]) -> NDArray[np.uint16]:
    """0 where the depth is unknown, or too far for 16 bits."""
    return np.where(depth < 65534.5, np.rint(depth).clip(1), 0).astype("<u2")


class Sensor:
    """The calibration of an image topic."""

    def __init__(self, reader: AnyReader, image_topic: str) -> None:
        self.infos = Topic(reader, info_topic(image_topic), INFO)
        self.rectified = posixpath.basename(image_topic).startswith("image_rect")

    def at(self, stamp: int) -> tuple[Any, NDArray[np.float64]]:
        """An info whose K and D describe the topic's images, and the pose from the camera to their view."""
        info, turn = self.infos.nearest(stamp), np.eye(4)
        if not self.rectified:
            return info, turn
        if (rotation := arrays_of(info)["r"]).any():
            turn[:3, :3] = rotation.reshape(3, 3)
        return as_rectified(info), turn


def image_like(image: Any, header: Any, pixels: NDArray[Any]) -> Any:
    return replace(
        image,
        header=header,
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding="32FC1" if pixels.dtype.kind == "f" else "16UC1",
        is_bigendian=0,
        step=pixels.strides[0],
        data=pixels.view(np.uint8).ravel(),
    )


class Filler:
    def __init__(self, reader: AnyReader, arguments: argparse.Namespace) -> None:
        self.max_gap = arguments.max_time_gap * 1e9
        self.frames = Topic(reader, arguments.depth, IMAGE)
        self.photos = Topic(reader, arguments.color, IMAGE)
        self.color_sensor = Sensor(reader, arguments.color)
        self.pose = None if arguments.pose is None else mendfield.read_pose(arguments.pose)
        self.depth_sensor = None if self.pose is None else Sensor(reader, arguments.depth)
        self.completer = mendfield.DepthCompleter(temporal=True, uncertainty=True)
        self.rig: tuple[Any, ...] = ()

    def fill(self, image: Any) -> tuple[Any, Any, Any] | None:
        """The filled image, its stddev and its camera_info, or None if it has no photo or no measurement."""
        stamp = stamp_of(image)
        photo, (info, color_turn) = self.photos.nearest(stamp), self.color_sensor.at(stamp)
        if abs(stamp_of(photo) - stamp) > self.max_gap:
            return None
        depth, color = pixels_of(image), pixels_of(photo)
        in_metres = depth.dtype.kind == "f"  # REP 118: floats are metres, and whole numbers are millimetres.
        scale = 1 if in_metres else 0.001
        if self.depth_sensor is not None:
            depth_info, depth_turn = self.depth_sensor.at(stamp)
            rig = camera_of(depth_info), camera_of(info), (color_turn @ self.pose @ depth_turn.T).tolist()
            if rig != self.rig:
                self.rig = rig
                self.completer = mendfield.RigCompleter(*rig, scale=scale, temporal=True, uncertainty=True)
        if not (np.isfinite(depth) & (depth > 0)).any():
            return None
        result = self.completer.complete(depth, color)
        filled = result.depth.astype("<f4") if in_metres else whole_millimetres(result.depth)
        stddev = np.where(filled > 0, scale * result.stddev, np.nan).astype("<f4")
        header = replace(image.header, frame_id=photo.header.frame_id)
        return (
            image_like(image, header, filled),
            image_like(image, header, stddev),
            replace(info, header=header),
        )


def copy_connections(reader: AnyReader, writer: Any) -> dict[int, Any]:
    """The writer's connection for the id of each of the reader's."""
    made, copies = {}, {}
    for connection in reader.connections:
        options = connection.ext._asdict()
        key = connection.topic, connection.msgtype, str(options)
        if connection.msgtype not in reader.typestore.fielddefs:
            # A driver's own message, which an older bag does not define. The copy must not either.
            writer.added_types.add(connection.msgtype)
            options |= {"msgdef": "", "rihs01": connection.digest or UNSET_HASH}
        if key not in made:
            made[key] = writer.add_connection(*key[:2], typestore=reader.typestore, **options)
        copies[connection.id] = made[key]
    return copies


def copy_and_fill(reader: AnyReader, writer: Any, filler: Filler, output_topic: str) -> tuple[int, int]:
    """Returns the numbers of filled and of skipped frames."""
    types = reader.typestore
    serialize = types.serialize_cdr if reader.is2 else types.serialize_ros1
    copies = copy_connections(reader, writer)
    added = [
        writer.add_connection(posixpath.join(output_topic, name), kind, typestore=types)
        for name, kind in (("image_raw", IMAGE), ("stddev", IMAGE), ("camera_info", INFO))
    ]
    filled = skipped = 0
    for connection, time, data in reader.messages():
        writer.write(copies[connection.id], time, data)
        if connection not in filler.frames.connections:
            continue
        messages = filler.fill(reader.deserialize(data, IMAGE))
        if messages is None:
            skipped += 1
            continue
        filled += 1
        for output, message in zip(added, messages, strict=True):
            writer.write(output, time, serialize(message, output.msgtype))
    return filled, skipped


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--depth", required=True, help="the topic of 16UC1 or 32FC1 images")
    parser.add_argument("--color", required=True, help="the topic of the photos")
    parser.add_argument("--pose", help="a file with the 4x4 pose from the depth camera to the colour camera")
    parser.add_argument("--output-topic", default="/filled_depth", help="gets image_raw, stddev, camera_info")
    parser.add_argument("--max-time-gap", type=float, default=0.02, help="seconds from a frame to its photo")
    arguments = parser.parse_args(words)
    # Up to Humble, ROS 2 bags hold no definitions of their messages.
    with AnyReader([arguments.input], default_typestore=get_typestore(Stores.ROS2_HUMBLE)) as reader:
        filler = Filler(reader, arguments)
        writer = (
            rosbag2.Writer(arguments.output, version=8) if reader.is2 else rosbag1.Writer(arguments.output)
        )
        with writer:
            filled, skipped = copy_and_fill(reader, writer, filler, arguments.output_topic)
    print(f"Filled {filled} frames, and skipped {skipped} that had no photo near in time, or no measurement.")


if __name__ == "__main__":
    main()
