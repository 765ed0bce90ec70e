"""Calibration files as each tool writes them. The small samples are those that the fuzzer starts from."""

import json
import pickle
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

import mendfield

SAMPLES = Path(__file__).parents[2] / "fuzz/corpus/intrinsics"
COLOR, OTHER = (500, 510, 320, 240, 640, 480), (400, 410, 321, 241, 640, 480)
MATRIX = np.array([[500.0, 0, 320], [0, 510, 240], [0, 0, 1]])
LENS = (0.1, 0.2, 0.003, 0.004, 0.5, 0.6, 0.7, 0.8)
FISHEYE = (0.01, 0.02, 0.03, 0.04)
POSE = np.array([[0, -1, 0, 0.05], [1, 0, 0, 0], [0, 0, 1, 0.01], [0, 0, 0, 1]])


@pytest.mark.parametrize("saved_on_windows", [False, True])
@pytest.mark.parametrize(
    ("sample", "name", "numbers", "extras"),
    [
        ("ros", None, COLOR, {"distortion": LENS}),
        ("ros", "rectified", (450, 450, 321, 241, 640, 480), {"baseline": 0.1}),
        ("kalibr", None, COLOR, {"distortion": LENS[:4]}),
        ("kalibr", 0, OTHER, {"distortion": FISHEYE, "distortion_model": "fisheye"}),
        ("orbslam", None, COLOR, {"distortion": LENS[:4], "baseline": 0.08}),
        ("orbslam", "left", OTHER[:4], {}),
        ("opencv-xml", None, COLOR, {"distortion": LENS[:4]}),
        ("realsense", None, COLOR, {"distortion": LENS[:5], "distortion_model": "modified_brown_conrady"}),
        ("realsense", "depth", OTHER, {}),
        ("azure-kinect", None, (1536, 1536, 2047.5, 1535.5, 4096, 3072), {"distortion": LENS}),
        ("colmap", None, COLOR, {"distortion": LENS[:4], "first_pixel": 0.5}),
        (
            "colmap",
            2,
            (400, 400, *OTHER[2:]),
            {"distortion": [0.01], "distortion_model": "fisheye", "first_pixel": 0.5},
        ),
        ("kitti", None, COLOR[:4], {"baseline": 0.5}),
        ("middlebury", None, COLOR, {"baseline": 0.16, "doffs": 30}),
        ("middlebury", "cam1", (500, 510, 350, 240, 640, 480), {"baseline": 0.16, "doffs": 30}),
        (
            "nerfstudio",
            None,
            COLOR,
            {"distortion": FISHEYE, "distortion_model": "fisheye", "first_pixel": 0.5},
        ),
    ],
)
def test_each_format(tmp_path, saved_on_windows, sample, name, numbers, extras):
    text = (SAMPLES / f"valid-{sample}").read_text()
    (tmp_path / "k").write_bytes(
        ("\ufeff" + text.replace("\n", "\r\n") if saved_on_windows else text).encode()
    )
    found, wanted = mendfield.read_intrinsics(tmp_path / "k", name), mendfield.Intrinsics(*numbers, **extras)
    assert found == wanted
    assert vars(found) == vars(wanted) | {"baseline": pytest.approx(wanted.baseline)}


@pytest.mark.parametrize("sample", ["kalibr", "realsense", "azure-kinect", "kitti"])
def test_the_pose_leads_from_the_depth_sensor_to_the_colour_camera(sample):
    assert_allclose(mendfield.read_pose(SAMPLES / f"valid-{sample}"), POSE, atol=1e-12)
    back = mendfield.read_pose(SAMPLES / f"valid-{sample}", "color", "depth")
    assert_allclose(back @ POSE, np.eye(4), atol=1e-12)


def test_an_azure_kinects_mode_follows_the_image_size():
    path = SAMPLES / "valid-azure-kinect"
    assert mendfield.read_intrinsics(path, shape=(720, 1280)) == (480, 480, 639.5, 359.5, 1280, 720)
    assert mendfield.read_intrinsics(path, "depth", shape=(576, 640)) == (512, 512, 319.5, 331.5, 640, 576)


@pytest.mark.parametrize("name", ["k.yml", "k.xml", "k.json"])
def test_what_opencv_writes(tmp_path, name):
    def written(**fields):
        storage = cv2.FileStorage(str(tmp_path / name), cv2.FILE_STORAGE_WRITE)
        for key, value in fields.items():
            storage.write(key, value)
        storage.release()
        return tmp_path / name

    single = mendfield.read_intrinsics(
        written(camera_matrix=MATRIX, distortion_coefficients=np.array([LENS]))
    )
    assert (single[:4], single.distortion) == (COLOR[:4], LENS)
    pair = written(
        M1=MATRIX, D1=np.zeros((1, 5)), M2=MATRIX, D2=np.array([LENS]), R=POSE[:3, :3], T=POSE[:3, 3:]
    )
    assert mendfield.read_intrinsics(pair, 2).distortion == LENS
    assert_allclose(mendfield.read_pose(pair, 1, 2), POSE)
    with pytest.raises(ValueError, match="thin prism"):
        mendfield.read_intrinsics(written(camera_matrix=MATRIX, dist_coeffs=np.full((1, 12), 0.01)))


def test_ros_binning_and_region(tmp_path):
    text = (SAMPLES / "valid-ros").read_text().partition("binning_x")[0]
    region = "roi: {x_offset: 20, y_offset: 40, width: 600, height: 400}"
    (tmp_path / "k").write_text(f"{text}binning_x: 2\nbinning_y: 2\n{region}")
    assert mendfield.read_intrinsics(tmp_path / "k") == (250, 255, 149.75, 99.75, 300, 200)


@pytest.mark.parametrize(
    "text",
    [
        "%YAML:1.0\nCamera.fx: 500\nCamera.cx: 320\nCamera.fy: 510\nCamera.cy: 240\n",
        "Camera.fx: 500\nCamera.cx: 320\nCamera.fy: 510\nCamera.cy: 240\n",
        "fx = 500, cx = 320, fy = 510, cy = 240",
        "fx: 500,0\nfy: 510,0\ncx: 320,0\ncy: 240,0\n",
        "Camera 2\n500 510 320 240",
        "intrinsics: 500 510 320 240",
        "name,fx,fy,cx,cy\nleft camera,500,510,320,240",
        "# cx cy fx fy\n320 240 500 510",
        json.dumps({"model": "D435", "fx": 500, "fy": 510, "cx": 320, "cy": 240}),
        json.dumps({"0": {"cam_K": MATRIX.ravel().tolist(), "depth_scale": 0.1}}),
    ],
)
def test_short_files(tmp_path, text):
    (tmp_path / "k").write_text(text)
    assert mendfield.read_intrinsics(tmp_path / "k")[:4] == COLOR[:4]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("exposure: 156\ngain: 160\nfps: 30\nlaser_power: 150\n", "no camera"),
        ("exposure,gain,fps,laser\n156,160,30,150\n", "no camera"),
        ("exposure=156 gain=160 fps=30 laser=150", "no camera"),
        ("fx,fy,cx,cy,k1\n500,510,320,240,(0.12)", "k1 must be a number"),
        ("left: 500 510 320 240\nright: 400 410 321 241", "both 4 numbers"),
        ("fx,500\nfy,510\ncx,320\ncy,240\nmodel,omni", "'omni' is not supported"),
        ("fx: 500\nfy: 510\ncx: 320\ncy: 240\ndistortion model: fov", "'fov' is not supported"),
        ("fx: 500\nfy: 510\ncx: 320\ncy: 240\n0.1 0.2", "'0.1 0.2' have no name"),
        ("Our fisheye camera\n500 510 320 240", "fisheye camera' is not supported"),
        ('{"color": null, "depth": {"fx": 400, "fy": 410, "ppx": 321, "ppy": 241}}', "color has no fx"),
        ("8500\n16\n30\n150\n", "no camera"),
        ('{"exposure": 156, "gain": 160, "fps": 30, "laser": 150}', "no camera"),
        ("%YAML:1.0\nrows: 300\ncols: 300\nfps: 30\n", "no camera"),
        ("500 0 320\n0 510 240\n0 0 1\nlens = 0.1 0.2 0 0 0", "no camera"),
        ("cam0:\n  camera_model: omni\n  intrinsics: [0.9, 500, 510, 320, 240]", "'omni' is not supported"),
        ("intrinsics: [500, 510, 320, 240]\ndistortion_model: fov\ndistortion_coeffs: [0.9]", "'fov'"),
        ("1 THIN_PRISM_FISHEYE 640 480 500 510 320 240 0 0 0 0 0 0 0 0", "'THIN_PRISM_FISHEYE'"),
        ('{"fl_x": 500, "fl_y": 510, "cx": 320, "cy": 240, "camera_model": "EQUIRECTANGULAR"}', "EQUIRECT"),
        ("K: [500, 0, 320, 0, 510, 240, 0, 0, 1]\nD: [0.1, 0.2]", "D must be 4, 5 or 8 numbers"),
        ("fx: 500\nfy: 510\ncx: 320\ncy: 240\nfx: 400", "fx is given twice"),
        ("camera_matrix:\n  data: [500, 0, 320\n", "YAML is damaged at line"),
        ("<opencv_storage><a></opencv_storage>", "XML is damaged"),
        ("1 0 0 0\n0 1 0 0\n0 0 1 0\n0 0 0 1", "a pose, and no camera"),
    ],
)
def test_no_camera_is_guessed(tmp_path, text, words):
    (tmp_path / "k").write_text(text)
    with pytest.raises(ValueError, match=f"k: .*{words}"):
        mendfield.read_intrinsics(tmp_path / "k")


def test_a_missing_sensor_or_pose_is_named(tmp_path):
    with pytest.raises(ValueError, match="no sensor 'ir', only depth_intrinsics, color_intrinsics"):
        mendfield.read_intrinsics(SAMPLES / "valid-realsense", "ir")
    with pytest.raises(ValueError, match="no pose"):
        mendfield.read_pose(SAMPLES / "valid-ros")
    (tmp_path / "k").write_text(
        json.dumps({"rotation": [0, 1, 0, -1, 0, 0, 0, 0, 1], "translation": [0, 0, 0]})
    )
    with pytest.raises(ValueError, match="rows or columns"):
        mendfield.read_pose(tmp_path / "k")


def test_intrinsics_stay_a_tuple_of_six_and_keep_their_lens():
    camera = mendfield.read_intrinsics(SAMPLES / "valid-ros")
    fx, _, _, _, _, height = camera
    assert (fx, height) == (500, 480)
    half = camera.resized((240, 320))
    assert half == (250, 255, 159.75, 119.75, 320, 240)
    for copy in half, camera._replace(cx=1), pickle.loads(pickle.dumps(camera)):
        assert copy.distortion == LENS


def changed(tmp_path, sample, *changes):
    text = (SAMPLES / f"valid-{sample}").read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    (tmp_path / "k").write_text(text)
    return tmp_path / "k"


def test_cameras_that_differ_only_in_their_lens_are_unequal():
    plain, bent = mendfield.Intrinsics(*COLOR), mendfield.Intrinsics(*COLOR, distortion=LENS)
    assert (plain == bent, plain != bent, len({plain, bent, bent._replace()})) == (False, True, 2)


def test_kalibr_gives_the_width_first_and_the_role_last(tmp_path):
    path = changed(
        tmp_path,
        "kalibr",
        "640, 480",
        "640, 576",
        "320, 240",
        "319.5, 331.5",
        "/depth/",
        "/rgbd/ir/",
        "/color/",
        "/rgbd/color/",
    )
    assert mendfield.read_intrinsics(path) == (500, 510, 319.5, 331.5, 640, 576)


def test_a_scaled_photo_has_the_mode_of_its_aspect_ratio():
    camera = mendfield.read_intrinsics(SAMPLES / "valid-azure-kinect", shape=(180, 320))
    assert camera.resized((180, 320)) == (120, 120, 159.5, 89.5, 320, 180)


def test_orb_slam_3_states_its_baseline_and_its_pose(tmp_path):
    cameras = "".join(
        f"Camera{i}.{k}: {v}\n" for i in (1, 2) for k, v in zip(("fx", "fy", "cx", "cy"), COLOR, strict=False)
    )
    pose = f"Stereo.T_c1_c2: !!opencv-matrix\n  data: {POSE.ravel().tolist()}\n"
    (tmp_path / "k").write_text(
        f'%YAML:1.0\nCamera.type: "Rectified"\n{cameras}'
        f"Camera.width: 640\nCamera.height: 480\nStereo.b: 0.54\n{pose}"
    )
    assert mendfield.read_intrinsics(tmp_path / "k") == mendfield.Intrinsics(*COLOR, baseline=0.54)
    assert_allclose(mendfield.read_pose(tmp_path / "k", 2, 1), POSE, atol=1e-12)


@pytest.mark.parametrize(
    ("sample", "old", "new", "words"),
    [
        ("realsense", '"fx": 500', '"fx": null', "fx must be a number"),
        ("realsense", '"fx": 500,', "", "fx is missing"),
        ("realsense", "depth_intrinsics", "color_intrinsics", "color_intrinsics is given twice"),
        ("realsense", "inverse_brown_conrady", "none", "not supported with distortion"),
        ("nerfstudio", "OPENCV_FISHEYE", "FISHEYE624", "FISHEYE624"),
        ("nerfstudio", '"k4"', '"k5"', "with k5"),
        ("ros", "binning_x: 0", "distortion_model: equidistant", "distortion_model is given twice"),
        ("ros", "binning_x: 0", "extra: {k1: 0.3}", "'k1'"),
        ("colmap", "2 SIMPLE", "1 SIMPLE", "1 is given twice"),
        ("kitti", "P3:", "P2:", "P2 is given twice"),
        ("azure-kinect", "0, 0, 0.004", "0.1, 0, 0.004", "centre of distortion"),
    ],
)
def test_a_damaged_camera_is_never_replaced_by_another(tmp_path, sample, old, new, words):
    with pytest.raises(ValueError, match=words):
        mendfield.read_intrinsics(changed(tmp_path, sample, old, new))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "P_rect_02: 500 0 320 0 0 510 240 0 0 0 1 0\n" + "R: 1 0 0 0 1 0 0 0 1\nT: 0 0 1\n" * 2,
            "is given twice",
        ),
        ("0 -1 0 1 0 0 0 0 1 0.05 0 0.01", "first nine numbers are a rotation"),
        ("0.1 0.2 0.3 0.5 -0.5 0.5 0.5", "or have qw first"),
        ('{"rotation": [0.5, -0.5, 0.5, 0.5], "translation": [0, 0, 0]}', "x, y, z, w or w, x, y, z"),
        ("tx ty tz qx qy qz qw\n0 0 0 0 0 0 2", "length is 2"),
        ("-inf -inf -inf -inf\n" * 4, "NaN or inf"),
    ],
)
def test_no_pose_is_guessed(tmp_path, text, words):
    (tmp_path / "k").write_text(text)
    with pytest.raises(ValueError, match=words):
        mendfield.read_pose(tmp_path / "k")


def test_a_ripple_in_a_rational_lens_is_no_fold():
    lens = np.array([-6.86303, 10.5434, 0.0009, -0.00012, 4.33368, -6.74574, 9.6994, 5.85209])
    camera = mendfield.Intrinsics(520, 520, 319.5, 239.5, 640, 480, distortion=lens)
    points = mendfield.points_of(np.ones((480, 640)), camera)[::4, ::4].reshape(-1, 3).astype(float)
    matrix = np.array([[520, 0, 319.5], [0, 520, 239.5], [0, 0, 1]])
    pixels = cv2.projectPoints(points, np.zeros(3), np.zeros(3), matrix, lens)[0][:, 0]
    errors = np.abs(pixels - np.mgrid[:480:4, :640:4][::-1].reshape(2, -1).T).max(1)
    assert np.mean(errors < 0.1) > 0.98
    assert np.mean(errors < 1) > 0.998
    assert np.isfinite(errors).all()


def test_a_frame_whose_tracking_was_lost_is_filled(cli, tmp_path):
    depth = np.tile(np.arange(1000, 1064, dtype="u2"), (48, 1))
    depth[20:24, 30:34] = 0
    for folder in "depth", "pose":
        (tmp_path / folder).mkdir()
    for i, pose in enumerate([np.full((4, 4), -np.inf), np.eye(4), np.full((4, 4), np.nan), np.eye(4)]):
        mendfield.write_depth(f"depth/{i}.png", depth)
        np.savetxt(f"pose/{i}.txt", pose)
    cli("depth", "depth", "-o", "out", "--temporal", "--poses", "pose", "--intrinsics", "60,60,32,24")
    assert all(mendfield.read_depth(f"out/{i}.png").all() for i in range(4))
    completer = mendfield.DepthCompleter(temporal=True, intrinsics=(60, 60, 32, 24))
    for pose in np.eye(4), np.full((4, 4), -np.inf), "pose/0.txt":
        assert completer.complete(depth, pose=pose).filled.sum() == 16
