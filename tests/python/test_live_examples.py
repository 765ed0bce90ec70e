"""The examples for a RealSense, on librealsense's software device, and for ROS recordings."""

import re
import sqlite3
import threading
from contextlib import closing, contextmanager

import fill_bag
import numpy as np
import open3d
import pyrealsense2 as rs
import pytest
import realsense
import scene
from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

import mendfield

HEIGHT, WIDTH = 96, 128
# The depth camera takes frame 0 of the scene, and the colour camera takes frame 3, a little to its right.
DEPTH_VIEW, COLOR_VIEW = scene.render(HEIGHT, WIDTH, 0), scene.render(HEIGHT, WIDTH, 3)
TRANSLATION = [-0.3 * np.sin(0.3), 0, 0]


def share_right(depth_in_mm):
    return np.mean(np.abs(depth_in_mm / COLOR_VIEW.truth - 1) < 0.02)


def software_stream(device, name, kind, pixel_format, pixels):
    camera = rs.intrinsics()
    camera.height, camera.width = HEIGHT, WIDTH
    camera.fx, camera.fy, camera.ppx, camera.ppy = DEPTH_VIEW.intrinsics
    stream = rs.video_stream()
    stream.type, stream.fmt, stream.uid, stream.fps = kind, pixel_format, int(kind), 30
    stream.height, stream.width, stream.bpp, stream.intrinsics = HEIGHT, WIDTH, pixels.strides[1], camera
    sensor = device.add_sensor(name)
    return sensor, sensor.add_video_stream(stream, True).as_video_stream_profile(), pixels


def play_frame(sensor, profile, pixels, number):
    frame = rs.software_video_frame()  # The sensor takes it over.
    frame.profile, frame.pixels, frame.depth_units = profile, bytearray(pixels.tobytes()), 0.0005
    frame.stride, frame.bpp = pixels.strides[:2]
    frame.frame_number, frame.timestamp = number, number * 1000 / 30
    frame.domain = rs.timestamp_domain.hardware_clock
    sensor.on_video_frame(frame)


@contextmanager
def software_camera():
    """A device that is played from a thread."""
    device = rs.software_device()
    depth = software_stream(device, "Depth", rs.stream.depth, rs.format.z16, 2 * DEPTH_VIEW.depth)
    color = software_stream(device, "Color", rs.stream.color, rs.format.rgb8, COLOR_VIEW.color)
    pose = rs.extrinsics()
    pose.rotation, pose.translation = np.eye(3).ravel().tolist(), TRANSLATION
    depth[1].register_extrinsics_to(color[1], pose)
    device.create_matcher(rs.matchers.default)
    done = threading.Event()

    def play():
        number = 0
        while not done.wait(0.03):
            number += 1
            play_frame(*depth, number)
            play_frame(*color, number)

    player = threading.Thread(target=play)
    player.start()
    try:
        yield device
    finally:
        done.set()
        player.join()


def test_the_realsense_loop_gives_the_colour_cameras_cloud_in_metres(tmp_path):
    with software_camera() as device:
        realsense.main(device, [str(tmp_path / "a.ply"), "--frames", "3"])
    cloud = open3d.io.read_point_cloud(str(tmp_path / "a.ply"))
    points, (fx, fy, cx, cy) = np.array(cloud.points), COLOR_VIEW.intrinsics
    columns, rows = np.rint(points[:, :2] / points[:, 2:] * (fx, fy) + (cx, cy)).astype(int).T
    depth = np.zeros((HEIGHT, WIDTH))
    depth[rows, columns] = 1000 * points[:, 2]
    assert share_right(depth) > 0.96
    assert np.allclose(255 * np.array(cloud.colors), COLOR_VIEW.color[rows, columns])


def turned(angle):
    pose = np.eye(4)
    pose[:2, :2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    return pose


def record(path, ros2, encoding, depth, name="image_raw", binning=0, offset=0, turn=0):
    """Three frames. Photos are recorded long after their stamps, and the last frame's photo is missing.

    The info describes a sensor of which the images are a binned region, and which is turned against the
    rectified view. The matrix that does not belong to the topic is wrong.
    """
    store = get_typestore(Stores.ROS2_HUMBLE if ros2 else Stores.ROS1_NOETIC)

    def make(name, **fields):
        return store.types[name.replace("/", "/msg/")](**fields)

    def header(milliseconds, frame_id):
        stamp = make("builtin_interfaces/Time", sec=5, nanosec=milliseconds * 10**6)
        return make("std_msgs/Header", stamp=stamp, frame_id=frame_id, **{} if ros2 else {"seq": 0})

    def image(head, encoding, pixels):
        rows = np.pad(pixels.reshape(HEIGHT, -1).view(np.uint8), ((0, 0), (0, 8)))
        layout = {"height": HEIGHT, "width": WIDTH, "step": rows.shape[1], "is_bigendian": 0}
        return make("sensor_msgs/Image", header=head, encoding=encoding, data=rows.ravel(), **layout)

    def info(head):
        height, width = max(binning, 1) * HEIGHT, max(binning, 1) * WIDTH
        fx, fy, cx, cy, *_ = mendfield.Intrinsics(*DEPTH_VIEW.intrinsics, WIDTH, HEIGHT).resized(
            (height, width)
        )
        matrix = np.array([[fx, 0, cx + offset], [0, fy, cy + offset], [0, 0, 1]])
        arrays = {"d": np.zeros(5), "k": matrix, "r": turned(turn * (head.frame_id == "depth"))[:3, :3]}
        arrays["p"] = np.c_[matrix, np.zeros(3)] * (name != "image_raw")
        if name != "image_raw":
            arrays |= {"d": np.full(5, 0.2), "k": matrix * [1.5, 1.5, 1]}
        arrays = {k if ros2 else k.upper(): v.ravel() for k, v in arrays.items()}
        region = {"height": height * (offset > 0), "width": width * (offset > 0), "do_rectify": False}
        roi = make("sensor_msgs/RegionOfInterest", x_offset=offset, y_offset=offset, **region)
        sizes = {"height": height + offset, "width": width + offset, "roi": roi}
        sizes |= {"binning_x": binning, "binning_y": binning}
        return make("sensor_msgs/CameraInfo", header=head, distortion_model="plumb_bob", **sizes, **arrays)

    messages = [(0, "/note", make("std_msgs/String", data="kept"))]
    for time in 0, 100, 200:
        messages.append((time + 1, "/depth/camera_info", info(header(time, "depth"))))
        messages.append((time + 2, f"/depth/{name}", image(header(time, "depth"), encoding, depth)))
    for time in 5, 105:
        photo = np.ascontiguousarray(COLOR_VIEW.color[..., ::-1])
        messages.append((time + 90, "/color/camera_info", info(header(time, "color"))))
        messages.append((time + 91, f"/color/{name}", image(header(time, "color"), "bgr8", photo)))
    serialize = store.serialize_cdr if ros2 else store.serialize_ros1
    with rosbag2.Writer(path, version=8) if ros2 else rosbag1.Writer(path) as writer:
        kinds = {topic: message.__msgtype__ for _, topic, message in messages}
        connections = {t: writer.add_connection(t, kind, typestore=store) for t, kind in kinds.items()}
        for time, topic, message in sorted(messages, key=lambda entry: entry[0]):
            writer.write(connections[topic], (6000 + time) * 10**6, serialize(message, kinds[topic]))


def messages_in(path):
    found = {}
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            found.setdefault(connection.topic, []).append(reader.deserialize(data, connection.msgtype))
    return found


@pytest.mark.parametrize("ros2", [False, True])
@pytest.mark.parametrize(("encoding", "registers"), [("16UC1", True), ("32FC1", True), ("16UC1", False)])
def test_a_recording_gains_the_filled_depth(tmp_path, capsys, ros2, encoding, registers):
    given = (DEPTH_VIEW if registers else COLOR_VIEW).depth
    depth = given if encoding == "16UC1" else np.where(given > 0, given / 1000, np.nan).astype(np.float32)
    source, target = (tmp_path / (name if ros2 else f"{name}.bag") for name in ("in", "out"))
    record(source, ros2, encoding, depth)
    np.savetxt(tmp_path / "pose.txt", np.c_[np.eye(3), TRANSLATION])
    words = [str(source), str(target), "--depth", "/depth/image_raw", "--color", "/color/image_raw"]
    fill_bag.main(words + ["--pose", str(tmp_path / "pose.txt")] * registers)

    assert "Filled 2 frames, and skipped 1" in capsys.readouterr().out
    found = messages_in(target)
    assert [found["/note"][0].data, len(found["/depth/image_raw"])] == ["kept", 3]
    images, infos = found["/filled_depth/image_raw"], found["/filled_depth/camera_info"]
    assert [image.header.stamp.nanosec for image in images] == [0, 10**8]
    for image, info in zip(images, infos, strict=True):
        assert (image.encoding, image.header.frame_id, info.header) == (encoding, "color", image.header)
        assert fill_bag.camera_of(info) == mendfield.Intrinsics(*COLOR_VIEW.intrinsics, WIDTH, HEIGHT)
        assert share_right(fill_bag.pixels_of(image) * (1 if encoding == "16UC1" else 1000)) > 0.96
    for image, stddev in zip(images, found["/filled_depth/stddev"], strict=True):
        metres = fill_bag.pixels_of(stddev)
        assert (stddev.encoding, stddev.header) == ("32FC1", image.header)
        assert np.array_equal(np.isfinite(metres), fill_bag.pixels_of(image) > 0)
        assert 0 < np.nanmean(metres) < 0.5


@pytest.mark.parametrize(
    ("ros2", "name", "sensor"),
    [
        (False, "image_rect", {}),
        (True, "image_rect_raw", {"turn": 0.2, "binning": 2}),
        (True, "image_raw", {"binning": 2, "offset": 30}),
    ],
)
def test_a_camera_is_read_as_camera_info_defines(tmp_path, ros2, name, sensor):
    source, target, pose = (str(tmp_path / part) + ".bag" * (not ros2) for part in ("in", "out", "pose"))
    record(source, ros2, "16UC1", DEPTH_VIEW.depth, name, **sensor)
    np.savetxt(pose, np.c_[np.eye(3), TRANSLATION] @ turned(sensor.get("turn", 0)))
    fill_bag.main([source, target, "--depth", f"/depth/{name}", "--color", f"/color/{name}", "--pose", pose])
    found = messages_in(tmp_path / target)
    assert share_right(fill_bag.pixels_of(found["/filled_depth/image_raw"][0])) > 0.96
    camera = fill_bag.camera_of(found["/filled_depth/camera_info"][0])
    assert np.allclose([*camera, *camera.distortion], [*COLOR_VIEW.intrinsics, WIDTH, HEIGHT, *[0] * 8])


def test_a_humble_bag_keeps_a_drivers_own_messages(tmp_path):
    source, target, own = tmp_path / "in", tmp_path / "out", "driver_msgs/msg/Metadata"
    record(source, True, "16UC1", COLOR_VIEW.depth)
    with closing(sqlite3.connect(source / "in.db3")) as database, database:
        database.execute("UPDATE schema SET schema_version = 3")
        database.execute("DROP TABLE message_definitions")
        database.execute("UPDATE topics SET type = ? WHERE name = '/note'", [own])
    metadata = (source / "metadata.yaml").read_text().replace("std_msgs/msg/String", own)
    (source / "metadata.yaml").write_text(re.sub(r"RIHS01_\w+", "''", metadata))
    fill_bag.main([str(source), str(target), "--depth", "/depth/image_raw", "--color", "/color/image_raw"])
    with AnyReader([target]) as reader:
        ((connection, _, data),) = reader.messages(reader.topics["/note"].connections)
        assert (connection.msgtype, b"kept" in bytes(data)) == (own, True)
        assert reader.topics["/filled_depth/image_raw"].msgcount == 2


def test_a_wrong_topic_is_answered_with_the_right_ones(tmp_path):
    record(tmp_path / "in.bag", False, "16UC1", DEPTH_VIEW.depth)
    with pytest.raises(SystemExit, match="/color/image_raw, /depth/image_raw"):
        fill_bag.main([str(tmp_path / "in.bag"), str(tmp_path / "out.bag"), "--depth", "/d", "--color", "/c"])
    assert not (tmp_path / "out.bag").exists()
