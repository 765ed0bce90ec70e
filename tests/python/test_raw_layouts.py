"""Files that do not state their layout or coding, and scans whose headers do."""

import struct
from pathlib import Path

import numpy as np
import open3d
import pytest
import scene
from numpy.testing import assert_allclose, assert_array_equal

import mendfield


def lidar(rings=32, turns=210, interleaved=False):
    """x, y, z, reflectance, ring, time, in the order of firing."""
    random = np.random.default_rng(0)
    ring, time = np.tile(np.arange(rings), turns), np.repeat(np.arange(turns) / turns, rings)
    level = ring // 2 + ring % 2 * rings // 2 if interleaved else ring
    up, around = np.radians(30 * level / rings - 20), 2 * np.pi * time + 0.01
    reach = np.minimum(1.7 / np.maximum(-np.sin(up), 1e-3), 25 + 10 * np.sin(5 * around))
    rays = np.c_[np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)]
    return np.c_[rays * random.normal(reach, 0.02)[:, None], random.random(len(ring)), ring, time]


@pytest.mark.parametrize("name", ["a.bin", "a.pcd.bin"])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("columns", [3, 4, 5])
@pytest.mark.parametrize("order", ["fired", "interleaved", "shuffled"])
def test_a_bare_scan_shows_its_layout(tmp_path, name, dtype, columns, order):
    rows = lidar(interleaved=order == "interleaved")[:, :columns].astype("f4")
    if order == "shuffled":
        rows = np.random.default_rng(1).permutation(rows)
    rows.astype(dtype).tofile(tmp_path / name)
    assert_array_equal(mendfield.read_points(tmp_path / name), rows[:, :3])


def test_a_bare_scan_is_never_misread(tmp_path):
    random, path, read = np.random.default_rng(2), tmp_path / "a.bin", 0
    for _ in range(100):
        columns, count = random.integers(3, 10), random.choice([60, 120, 2520])
        lows = np.r_[random.choice([-30, -2, 0, 5], 3), np.zeros(columns - 3)]
        spans = np.r_[random.choice([4, 60], 3), random.choice([1, 255], columns - 3)]
        rows = (lows + spans * random.random((count, columns))).astype("f4")
        rows.tofile(path)
        assert_array_equal(mendfield.read_points(path, columns=int(columns)), rows[:, :3])
        try:
            found = mendfield.read_points(path)
        except ValueError:
            continue
        assert_array_equal(found, rows[:, :3])
        read += 1
    assert read > 50


def test_kitti_s_layout_holds_for_a_few_points_and_nan_stays(tmp_path):
    for rows in lidar()[:3, :4], np.where(lidar()[:, 3:4] > 0.3, np.nan, lidar()[:, :4]):
        rows.astype("f4").tofile(tmp_path / "a.bin")
        assert_allclose(mendfield.read_points(tmp_path / "a.bin"), rows[:, :3], rtol=1e-6)


def test_a_doubtful_or_senseless_scan_is_refused_with_the_option(cli, refusal):
    cube = np.random.default_rng(0).uniform(1, 9, (400, 3)).astype("f4")
    cube.tofile("cube.bin")
    np.savetxt("pose.txt", np.eye(4))
    run = "--intrinsics", "9,9,15,11", "--intrinsics-size", "32x24", "--pose", "pose.txt", "-o", "a.npy"
    assert "3 or 4 or 5 float32 values each; say how many with --scan-columns" in refusal(
        "depth", "cube.bin", *run
    )
    cli("depth", "cube.bin", *run, "--scan-columns", 3)

    Path("short.bin").write_bytes(lidar()[:, :4].astype("f4").tobytes()[:-4])
    assert "not points of 4 float32 values each; it is cut short" in refusal("depth", "short.bin", *run)
    records = [
        struct.pack("<Q3d3BdQ4I", i, *xyz, 9, 8, 7, 0.5, 2, 1, i, 2, i) for i, xyz in enumerate(cube, 1)
    ]
    Path("points3D.bin").write_bytes(struct.pack("<Q", len(cube)) + b"".join(records) + bytes(8))
    assert "KITTI's of 4 values or nuScenes' of 5" in refusal("depth", "points3D.bin", *run)


@pytest.mark.parametrize("coding", [{"write_ascii": True}, {}, {"compressed": True}])
def test_pcd_as_open3d_writes_it(tmp_path, coding):
    points = lidar()[:, :3].round(1)
    cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points)).paint_uniform_color([1, 0, 0])
    open3d.io.write_point_cloud(str(tmp_path / "a.pcd"), cloud, **coding)
    assert_allclose(mendfield.read_points(tmp_path / "a.pcd"), points, atol=1e-5)
    (tmp_path / "a.pcd").write_bytes((tmp_path / "a.pcd").read_bytes()[:-100])
    with pytest.raises(ValueError, match=r"a\.pcd: "):
        mendfield.read_points(tmp_path / "a.pcd")


PCD = "VERSION .7\nFIELDS ring z _ x y\nSIZE 2 8 1 4 2\nTYPE U F U F I\nCOUNT 1 1 3 1 1\n"
PCD += "WIDTH 1\nHEIGHT 2\nPOINTS 2\n"
PCD_TEXT = PCD + "DATA ascii\n7 3.5 0 0 0 1 -2\n8 nan 0 0 0 nan 0\n"


def test_pcd_fields_may_have_any_order_type_and_count(tmp_path):
    records = struct.pack("<Hd3xfh", 7, 3.5, 1, -2) + struct.pack("<Hd3xfh", 8, np.nan, np.nan, 0)
    for content in (
        PCD_TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
        f"{PCD}DATA binary\n".encode() + records,
    ):
        (tmp_path / "a.PCD").write_bytes(content)
        assert_array_equal(mendfield.read_points(tmp_path / "a.PCD"), [[1, -2, 3.5], [np.nan, 0, np.nan]])


PLY_TEXT = "ply\nformat ascii 1.0\nelement vertex 2\n" + "".join(f"property float {n}\n" for n in "wxyz")
PLY_TEXT += "end_header\n0 1 2 3\n0 4 5 6\n"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pcd", PCD_TEXT.replace("COUNT", "CUONT"), "'CUONT' is not a keyword"),
        ("a.pcd", PCD_TEXT.replace("POINTS 2", "POINTS 1"), "WIDTH times HEIGHT"),
        ("a.pcd", PCD_TEXT.replace("POINTS 2", "WIDTH 1"), "WIDTH twice"),
        ("a.pcd", PCD_TEXT.replace(" x ", " u "), "one field 'x'"),
        ("a.pcd", PCD_TEXT.replace("3.5 ", ""), "point 0 has 6 values"),
        ("a.pcd", PCD_TEXT + "9 1 0 0 0 1 1\n", "more than the 2 points"),
        ("a.ply", PLY_TEXT.replace("property float w", "proprety float w"), "'proprety' is not a keyword"),
        ("a.ply", PLY_TEXT.replace("property float w\n", ""), "the 3 values that the header lists"),
    ],
)
def test_a_header_that_does_not_fit_its_scan_is_refused(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=cause):
        mendfield.read_points(tmp_path / name)


ROOM = scene.render(48, 64).depth


@pytest.mark.parametrize("farthest", [4000, 9900, 20000])
def test_rotated_bits_are_refused_until_they_are_named(cli, refusal, farthest):
    depth = (ROOM * (farthest / ROOM.max())).astype(np.uint16)
    stored = depth << 3 | depth >> 13
    mendfield.write_image("coded.png", stored)
    mendfield.write_image("plain.png", depth)
    assert "--bit-rotation 3" in refusal("depth", "coded.png", "-o", "a.png")
    assert_array_equal(mendfield.read_depth("coded.png", bit_rotation=0), stored)
    cli("depth", "coded.png", "--bit-rotation", 3, "-o", "a.png")
    cli("depth", "plain.png", "-o", "b.png")
    assert Path("a.png").read_bytes() == Path("b.png").read_bytes()


@pytest.mark.parametrize(
    "depth",
    [ROOM // 8 * 8, ROOM * 5, ROOM // 32 * 256, ROOM // 2 * 16, ROOM // 5 * 40, ROOM // 500 * 1000],
    ids=["steps of 8", "TUM", "8 bits on top", "12 bits on top", "steps of 40", "whole metres"],
)
def test_coarse_steps_are_not_taken_for_a_rotation(tmp_path, depth):
    mendfield.write_image(tmp_path / "a.png", depth)
    assert_array_equal(mendfield.read_depth(tmp_path / "a.png"), depth)
