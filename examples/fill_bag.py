"""Copies a ROS 1 or ROS 2 recording, and adds the filled depth with its camera_info.

python examples/fill_bag.py IN OUT --depth TOPIC --color TOPIC [--pose FILE]

IN is a .bag file or a ROS 2 bag's folder, and OUT will be of the same kind. Each image topic has its
camera_info beside it. Without --pose, the depth must be registered to the photo already.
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


def camera_of(info: Any) -> mendfield.Intrinsics:
    fields = {name.lower(): value for name, value in vars(info).items()}  # ROS 1 writes K and D.
    if info.distortion_model not in LENSES:
        raise SystemExit(f"The distortion model {info.distortion_model} is not supported.")
    (fx, _, cx), (_, fy, cy), _ = fields["k"].reshape(3, 3)
    lens = {"distortion": fields["d"], "distortion_model": LENSES[info.distortion_model]}
    return mendfield.Intrinsics(fx, fy, cx, cy, info.width, info.height, **lens)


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


class Filler:
    def __init__(self, reader: AnyReader, arguments: argparse.Namespace) -> None:
        self.max_gap = arguments.max_time_gap * 1e9
        self.photos = Topic(reader, arguments.color, IMAGE)
        self.color_infos = Topic(reader, info_topic(arguments.color), INFO)
        self.pose = None if arguments.pose is None else mendfield.read_pose(arguments.pose)
        self.depth_infos = None if self.pose is None else Topic(reader, info_topic(arguments.depth), INFO)
        self.completer = mendfield.DepthCompleter(temporal=True)
        self.cameras: tuple[mendfield.Intrinsics, mendfield.Intrinsics] | None = None

    def fill(self, image: Any) -> tuple[Any, Any] | None:
        """The filled image and its camera_info, or None if it has no photo or no measurement."""
        stamp = stamp_of(image)
        photo, info = self.photos.nearest(stamp), self.color_infos.nearest(stamp)
        if abs(stamp_of(photo) - stamp) > self.max_gap:
            return None
        depth, color = pixels_of(image), pixels_of(photo)
        in_metres = depth.dtype.kind == "f"  # REP 118: floats are metres, and whole numbers are millimetres.
        if self.depth_infos is not None and self.pose is not None:
            cameras = camera_of(self.depth_infos.nearest(stamp)), camera_of(info)
            if cameras != self.cameras:
                self.cameras, scale = cameras, 1 if in_metres else 0.001
                self.completer = mendfield.RigCompleter(*cameras, self.pose, scale=scale, temporal=True)
        if not (np.isfinite(depth) & (depth > 0)).any():
            return None
        filled = self.completer.complete(depth, color).depth
        stored = filled.astype("<f4") if in_metres else whole_millimetres(filled)
        header = replace(image.header, frame_id=photo.header.frame_id)
        layout = {
            "height": len(stored),
            "width": stored.shape[1],
            "step": stored.strides[0],
            "is_bigendian": 0,
        }
        data = stored.view(np.uint8).ravel()
        return replace(image, header=header, data=data, **layout), replace(info, header=header)


def copy_and_fill(reader: AnyReader, writer: Any, arguments: argparse.Namespace) -> tuple[int, int]:
    """Returns the numbers of filled and of skipped frames."""
    depth_connections = Topic(reader, arguments.depth, IMAGE).connections
    filler, types = Filler(reader, arguments), reader.typestore
    serialize = types.serialize_cdr if reader.is2 else types.serialize_ros1
    copies = {}

    def copy_of(connection: Any) -> Any:
        ext = connection.ext
        extras = {"offered_qos_profiles": ext.offered_qos_profiles} if reader.is2 else ext._asdict()
        key = connection.topic, connection.msgtype, str(extras)
        if key not in copies:
            copies[key] = writer.add_connection(*key[:2], typestore=types, **extras)
        return copies[key]

    added = [
        writer.add_connection(posixpath.join(arguments.output_topic, name), kind, typestore=types)
        for name, kind in (("image_raw", IMAGE), ("camera_info", INFO))
    ]
    filled = skipped = 0
    for connection, time, data in reader.messages():
        writer.write(copy_of(connection), time, data)
        if connection not in depth_connections:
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
    parser.add_argument("--output-topic", default="/filled_depth", help="gets image_raw and camera_info")
    parser.add_argument("--max-time-gap", type=float, default=0.02, help="seconds from a frame to its photo")
    arguments = parser.parse_args(words)
    # Older ROS 2 bags hold no definitions of their messages.
    with AnyReader([arguments.input], default_typestore=get_typestore(Stores.LATEST)) as reader:
        writer = (
            rosbag2.Writer(arguments.output, version=8) if reader.is2 else rosbag1.Writer(arguments.output)
        )
        with writer:
            filled, skipped = copy_and_fill(reader, writer, arguments)
    print(f"Filled {filled} frames, and skipped {skipped} that had no photo near in time, or no measurement.")


if __name__ == "__main__":
    main()
