"""`register_depth`, `project_points` and their flags, against OpenCV, librealsense and exact geometry."""

import json

import cv2
import numpy as np
import open3d
import pyrealsense2 as rs
import pytest
import scene
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.transform import Rotation

import mendfield
from mendfield import Intrinsics

CAMERA = Intrinsics(130, 131, 79.5, 60.25, 160, 120)
BROWN = (-0.2, 0.05, 0.002, -0.003, 0.01)
LENSES = [
    ("brown_conrady", ()),
    ("brown_conrady", BROWN),
    ("brown_conrady", (0.4, -2.4, 0.001, -0.002, 1.4, 0.25, -2.2, 1.3)),
    ("modified_brown_conrady", BROWN),
    ("fisheye", (-0.01, 0.03, -0.02, 0.005)),
]


def pose_of(degrees=(0, 0, 0), metres=(0, 0, 0)):
    pose = np.eye(4)
    pose[:3] = np.c_[Rotation.from_euler("xyz", degrees, degrees=True).as_matrix(), metres]
    return pose


POSE = pose_of((1, -2, 0.5), (0.05, -0.01, 0.02))


def matrix_of(camera):
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])


def reference_pixels(points, camera):
    points, zero, lens = points.astype(float), np.zeros(3), np.array(camera.distortion)
    if camera.distortion_model == "fisheye":
        return cv2.fisheye.projectPoints(points[None], zero, zero, matrix_of(camera), lens[:4])[0].reshape(
            -1, 2
        )
    if camera.distortion_model == "brown_conrady":
        return cv2.projectPoints(points, zero, zero, matrix_of(camera), lens)[0].reshape(-1, 2)
    stated = rs.intrinsics()
    stated.fx, stated.fy, stated.ppx, stated.ppy = camera[:4]
    stated.model, stated.coeffs = rs.distortion.modified_brown_conrady, lens[:5].tolist()
    return np.array([rs.rs2_project_point_to_pixel(stated, point) for point in points.tolist()])


def plane_seen_by(camera, pose=None):
    """Millimetres to a tilted plane, from a camera that `pose` leads to."""
    plane = np.array([0.3, -0.2, 1, -1.5]) @ np.linalg.inv(np.eye(4) if pose is None else pose)
    rays = mendfield.points_of(np.ones((camera.height, camera.width)), camera)
    return -1000 * plane[3] / (rays @ plane[:3])


@pytest.mark.parametrize(("model", "lens"), LENSES)
def test_points_land_where_the_reference_puts_them(model, lens):
    camera = CAMERA._replace(distortion_model=model, distortion=lens)
    seen = np.random.default_rng(0).uniform((-1, -1, 1.5), (1, 1, 4), (3000, 3))
    places = reference_pixels(seen, camera)
    clear = (np.abs(places % 1 - 0.5) > 1e-3).all(1)
    x, y = np.rint(places).astype(int).T
    inside = clear & (x >= 0) & (x < 160) & (y >= 0) & (y < 120)
    wanted = np.full((120, 160), np.nan)
    np.fmin.at(wanted, (y[inside], x[inside]), seen[inside, 2])

    unseen = [[0, 0, -2], [np.nan, 0, 1], [9, 0, 1]]
    points = (np.r_[seen[clear], unseen] - POSE[:3, 3]) @ POSE[:3, :3]
    found = mendfield.project_points(np.c_[points, np.ones(len(points))], camera, POSE, shape=(120, 160))
    assert found.dtype == np.float32
    assert_allclose(found, wanted, rtol=1e-6)


@pytest.mark.parametrize(("model", "lens"), LENSES)
def test_each_point_projects_back_onto_its_pixel(model, lens):
    camera = CAMERA._replace(distortion_model=model, distortion=lens)
    points = mendfield.points_of(np.full((120, 160), 2.0), camera).reshape(-1, 3)
    assert_allclose(
        reference_pixels(points, camera), np.indices((120, 160))[::-1].reshape(2, -1).T, atol=5e-3
    )


def test_a_point_beyond_the_fold_of_the_lens_stays_out():
    camera, points = CAMERA._replace(distortion=(-0.3, 0, 0, 0)), np.array([[1.8, 0, 1], [0, 0, 5]])
    assert 0 < reference_pixels(points, camera)[0, 0] < 160
    found = mendfield.project_points(points, camera, np.eye(4))
    assert found[~np.isnan(found)].tolist() == [5]


def test_registration_agrees_with_opencv():
    _, depth, _, numbers = scene.render(120, 160)
    source, target = Intrinsics(*numbers), CAMERA._replace(distortion=BROWN)
    matrices = matrix_of(source), matrix_of(target), np.array([BROWN])
    wanted = cv2.registerDepth(*matrices, POSE, depth, (160, 120))
    found = mendfield.register_depth(depth, source, target, POSE, shape=(120, 160))
    assert np.mean(np.abs(found / np.where(wanted > 0, wanted, 1) - 1)[wanted > 0] < 0.02) > 0.985
    assert np.isnan(found[ndimage.binary_erosion(wanted == 0)]).all()


def test_the_same_camera_changes_nothing():
    _, depth, _, camera = scene.render(120, 160)
    depth[:3] = 65535
    found = mendfield.register_depth(depth, camera, camera, np.eye(4), depth.shape)
    assert_allclose(found, np.where(depth % 65535 > 0, depth, np.nan), rtol=1e-5)


@pytest.mark.parametrize("roll", [0, 30, 90, 180])
@pytest.mark.parametrize("size", [(60, 80), (420, 560)])
def test_a_plane_has_no_cracks_and_no_steps(roll, size):
    source = Intrinsics(110, 110, 80, 80, 160, 160, distortion_model="fisheye")
    target, pose = (
        CAMERA._replace(fx=220, fy=220, distortion=BROWN).resized(size),
        pose_of((0, 0, roll)) @ POSE,
    )
    found = mendfield.register_depth(plane_seen_by(source), source, target, pose)
    assert_allclose(found, plane_seen_by(target, pose), rtol=2e-4)


def test_the_near_surface_wins_and_its_shadow_stays_unknown():
    depth = np.full((120, 160), 2000.0)
    depth[40:80, 60:100] = 1000
    wanted = np.full((120, 160), np.nan)
    wanted[:, 13:] = 2000
    wanted[40:80, 73:86] = np.nan
    wanted[40:80, 86:126] = 1000
    for threads in 1, 3:
        found = mendfield.register_depth(depth, CAMERA, CAMERA, pose_of(metres=(0.2, 0, 0)), threads=threads)
        assert_allclose(found, wanted, rtol=1e-6)
    in_metres = mendfield.register_depth(depth / 1000, CAMERA, CAMERA, pose_of(metres=(0.2, 0, 0)), scale=1)
    assert_allclose(in_metres, wanted / 1000, rtol=1e-6)


def test_a_thin_thing_survives_in_a_coarser_view():
    depth = np.full((120, 160), 2000.0)
    depth[:, 81] = 1000
    found = mendfield.register_depth(depth, CAMERA, CAMERA.resized((30, 40)), np.eye(4))
    assert_array_equal((found == 1000).sum(1), 1)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"pose": np.diag([1.1, 1.1, 1.1, 1])}, "not rigid.*scales"),
        ({"pose": np.diag([1, -1, 1, 1])}, "not rigid.*reflection"),
        ({"pose": POSE.T}, "not rigid.*transposed"),
        ({"pose": POSE * np.nan}, "not rigid.*NaN"),
        ({"pose": np.eye(3)}, "4 x 4"),
        ({"pose": pose_of(metres=(50, -10, 20))}, "millimetres"),
        ({"shape": (240, 320)}, "colour camera is calibrated for an image size of 160x120"),
        ({"camera": (500, 500, 320, 240)}, "far from the centre"),
        ({"camera": CAMERA[:4], "shape": None}, "shape"),
        ({"scale": 0}, "scale"),
    ],
)
def test_what_cannot_be_right_is_named(change, words):
    arguments = {"camera": CAMERA, "pose": POSE, "shape": (120, 160), "scale": 0.001} | change
    depth = plane_seen_by(CAMERA)
    with pytest.raises(ValueError, match=words):
        mendfield.register_depth(depth, CAMERA, *arguments.values())
    with pytest.raises(ValueError, match=words):
        mendfield.project_points(mendfield.points_of(depth, CAMERA), *arguments.values())


def test_no_measurement_is_no_error():
    assert np.isnan(mendfield.register_depth(np.zeros((120, 160)), CAMERA, CAMERA, POSE)).all()
    assert np.isnan(mendfield.project_points(np.empty((0, 4)), CAMERA, POSE)).all()


@pytest.fixture
def rig(tmp_path):
    """The files of a small depth camera beside a larger colour camera. Returns the truth in the photo."""
    measured, seen = scene.render(90, 120, 0), scene.render(120, 160, 3)
    pose = pose_of(metres=(-0.3 * np.sin(0.3), 0, 0))
    mendfield.write_image(tmp_path / "depth.png", measured.depth)
    mendfield.write_image(tmp_path / "color.png", seen.color)
    np.savetxt(tmp_path / "pose.txt", pose)
    fields = {"rotation": np.eye(3).tolist(), "translation": pose[:3, 3].tolist()}
    for name, view in ("depth", measured), ("color", seen):
        fields[name] = Intrinsics(*view.intrinsics, *view.depth.shape[::-1])._asdict()
        (tmp_path / f"{name}.json").write_text(json.dumps(fields[name]))
    (tmp_path / "rig.json").write_text(json.dumps(fields))
    return seen.truth


def share_near(path, truth):
    return np.mean(np.abs(mendfield.read_depth(path) / truth - 1) < 0.02)


def test_the_command_takes_an_unregistered_pair(cli, rig):
    pair = "depth", "depth.png", "--color", "color.png"
    cli(*pair, "--calibration", "rig.json", "-o", "a.png", "--registered", "sparse.png", "--mesh", "a.ply")
    assert share_near("a.png", rig) > 0.96
    known = mendfield.read_depth("sparse.png") > 0
    assert 0.7 < known.mean() < 0.95
    assert len(open3d.io.read_triangle_mesh("a.ply").triangles) > rig.size
    cli(
        *pair,
        "--intrinsics",
        "color.json",
        "--depth-intrinsics",
        "depth.json",
        "--pose",
        "pose.txt",
        "-o",
        "b.png",
    )
    assert_array_equal(mendfield.read_depth("b.png"), mendfield.read_depth("a.png"))


def test_the_command_names_what_is_missing_or_wrong(cli, refusal, rig):
    pair = "depth", "depth.png", "--color", "color.png", "-o", "a.png"
    assert "--depth-intrinsics" in refusal(
        *pair, "--intrinsics", "color.json", "--pose", "pose.txt", status=2
    )
    assert "no pose" in refusal(*pair, "--calibration", "color.json")
    assert "millimetres" in refusal(*pair, "--calibration", "rig.json", "--depth-scale", "1e-6")
    swapped = "--calibration", "rig.json", "--depth-intrinsics", "color.json"
    assert "--resize-intrinsics" in refusal(*pair, *swapped)
    cli(*pair, *swapped, "--resize-intrinsics")
    assert share_near("a.png", rig) > 0.96


@pytest.mark.parametrize("name", ["scan.bin", "scan.pcd.bin", "scan.npy", "scan.pcd", "scan.ply", "text.ply"])
def test_the_command_takes_a_scan(cli, rig, name):
    measured = scene.render(90, 120, 0)
    points = mendfield.points_of(measured.truth, measured.intrinsics, scale=0.001)[::3].reshape(-1, 3)
    if name.endswith((".pcd", ".ply")):
        cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(points)).paint_uniform_color(
            [1, 0, 0]
        )
        open3d.io.write_point_cloud(name, cloud, write_ascii=name == "text.ply")
    elif name.endswith(".npy"):
        np.save(name, points)
    else:
        np.pad(points, ((0, 0), (0, 2 if ".pcd" in name else 1))).tofile(name)
    assert_allclose(mendfield.read_points(name), points, atol=1e-5)
    placed = "--intrinsics", "color.json", "--pose", "pose.txt"
    cli("depth", name, "--color", "color.png", *placed, "--scale", 1000, "-o", "a.png")
    assert share_near("a.png", rig) > 0.9


def test_a_folder_of_scans_with_a_calibration_for_each(cli, tmp_path):
    for folder in "velodyne", "image_2", "calib":
        (tmp_path / folder).mkdir()
    wall = mendfield.points_of(np.full((120, 160), 5.0), CAMERA)[::4].reshape(-1, 3)
    for name, ahead in ("000000", 0), ("000001", 1):
        np.pad(wall, ((0, 0), (0, 1))).tofile(f"velodyne/{name}.bin")
        mendfield.write_image(f"image_2/{name}.png", np.zeros((120, 160), np.uint8))
        (tmp_path / f"calib/{name}.txt").write_text(
            f"P2: 130 0 80 0 0 130 60 0 0 0 1 0\nTr: 1 0 0 0 0 1 0 0 0 0 1 {ahead}\n"
        )
    cli("depth", "velodyne", "--color", "image_2", "--calibration", "calib", "--scale", 256, "-o", "out")
    assert_allclose(mendfield.read_depth("out/000000.png"), 5 * 256, rtol=0.01)
    assert_allclose(mendfield.read_depth("out/000001.png"), 6 * 256, rtol=0.01)
