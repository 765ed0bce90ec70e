"""A coarse sensor beside a colour camera: `RigCompleter`, and the command with a calibration."""

import json

import numpy as np
import pytest
import scene
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.transform import Rotation

import mendfield
from mendfield import Intrinsics, RigCompleter

PHOTO = scene.render(192, 256)
COLOR_CAMERA = Intrinsics(*PHOTO.intrinsics, 256, 192)
SENSOR = Intrinsics(52.5, 52.5, 62, 53.5, 124, 108)  # A quarter as fine, and much wider.
POSE = np.eye(4)
POSE[:3] = np.c_[Rotation.from_euler("xyz", (1, -2, 0.7), degrees=True).as_matrix(), (0.032, -0.004, 0.004)]


def measured_by(sensor, pose):
    """Millimetres, as the mean over each pixel's area."""
    fine = sensor.resized((4 * sensor.height, 4 * sensor.width))
    rays = mendfield.points_of(np.ones((fine.height, fine.width)), fine) @ pose[:3, :3].T
    depth = 1000 * scene.trace(rays, pose[:3, 3])[0]
    return depth.reshape(sensor.height, 4, sensor.width, 4).mean((1, 3)).astype(np.float32)


DEPTH = measured_by(SENSOR, POSE)


def error_of(depth):
    assert np.isnan(depth).mean() < 0.01
    return np.nanmean(np.abs(depth - PHOTO.truth))


def test_a_pose_that_moves_nothing_changes_nothing():
    sensor = COLOR_CAMERA.resized((48, 64))
    depth = measured_by(sensor, np.eye(4))
    wanted = mendfield.complete_depth(depth, PHOTO.color, uncertainty=True)
    found = RigCompleter(sensor, COLOR_CAMERA, np.eye(4), uncertainty=True).complete(depth, PHOTO.color)
    assert_allclose(found.depth, wanted.depth, rtol=1e-3)
    assert_allclose(found.stddev, wanted.stddev, rtol=0.05, atol=0.1)
    assert found.filled.all()


@pytest.mark.parametrize("shrinking", [1, 4])
def test_what_the_sensor_found_out_of_range_stays_open(shrinking):
    camera = COLOR_CAMERA.resized((192 // shrinking, 256 // shrinking))
    grey = np.full((camera.height, camera.width), 128, np.uint8)
    wall = np.full((SENSOR.height, SENSOR.width), 2000, np.float32)
    wall[48:60, 56:68] = np.inf
    opened, closed = (
        RigCompleter(SENSOR, camera, POSE, **options).complete(wall, grey).depth
        for options in ({}, {"invalid": [np.inf]})
    )
    assert np.isnan(opened).sum() > 0.8 * (48 / shrinking) ** 2 > 2 * np.isnan(closed).sum()


def test_a_baseline_and_a_rotation_keep_the_gain_of_the_photo():
    result = RigCompleter(SENSOR, COLOR_CAMERA, POSE, uncertainty=True).complete(DEPTH, PHOTO.color)
    drawn = mendfield.register_depth(DEPTH, SENSOR, COLOR_CAMERA, POSE)
    assert error_of(result.depth) < 0.4 * error_of(mendfield.complete_depth(drawn, PHOTO.color).depth)
    assert_array_equal(result.filled, ~np.isnan(result.depth))
    assert result.summary.figures["filled_pixels"] == result.filled.sum()
    assert np.mean(np.abs(result.depth - PHOTO.truth) <= 1.645 * result.stddev + 0.5) > 0.8
    alone = RigCompleter(SENSOR, COLOR_CAMERA, POSE, uncertainty=True, threads=1).complete(DEPTH, PHOTO.color)
    assert_array_equal([alone.depth, alone.stddev], [result.depth, result.stddev])


@pytest.mark.parametrize("color", [None, PHOTO.color], ids=["no photo", "a photo that is no finer"])
def test_without_a_finer_photo_the_map_is_drawn_and_filled(color):
    sensor = SENSOR if color is None else SENSOR.resized((324, 372))
    depth = measured_by(sensor, POSE)
    wanted = mendfield.complete_depth(mendfield.register_depth(depth, sensor, COLOR_CAMERA, POSE), color)
    found = RigCompleter(sensor, COLOR_CAMERA, POSE).complete(depth, color)
    assert_array_equal([found.depth, found.filled], [wanted.depth, wanted.filled])


def test_holes_and_wrong_measurements_are_found_in_the_photos_view():
    depth, confidence = DEPTH.copy(), np.ones(DEPTH.shape)
    depth[34, 79], confidence[69:74, 39:46] = 900, 0
    result = RigCompleter(SENSOR, COLOR_CAMERA, POSE, repair=True, max_distance=3).complete(
        depth, PHOTO.color, confidence=confidence
    )

    def place_of(row, column):
        point = POSE @ [*mendfield.points_of(DEPTH, SENSOR, scale=0.001)[row, column], 1]
        fx, fy, cx, cy = PHOTO.intrinsics
        return round(fy * point[1] / point[2] + cy), round(fx * point[0] / point[2] + cx)

    assert result.rejected[place_of(34, 79)]
    assert result.depth[place_of(34, 79)] == pytest.approx(PHOTO.truth[place_of(34, 79)], rel=0.02)
    assert np.isnan(result.depth[place_of(71, 42)])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"kind": "disparity"}, "only depth"),
        ({"pose": np.diag([1.1, 1.1, 1.1, 1])}, "not rigid"),
        ({"pose": np.diag([-1, 1, -1, 1])}, "no measurement lands"),
        ({"scale": 1e-6}, "millimetres"),
        ({"scale": 0}, "scale"),
        ({"depth_camera": COLOR_CAMERA}, "depth camera is calibrated for"),
        ({"color_camera": SENSOR}, "colour camera is calibrated for"),
    ],
)
def test_what_cannot_be_right_is_named(change, words):
    arguments = {"depth_camera": SENSOR, "color_camera": COLOR_CAMERA, "pose": POSE} | change
    with pytest.raises(ValueError, match=words):
        RigCompleter(**arguments).complete(DEPTH, PHOTO.color)


def test_the_command_gives_the_same_result(cli, tmp_path):
    rig = {"rotation": POSE[:3, :3].tolist(), "translation": POSE[:3, 3].tolist()}
    (tmp_path / "rig.json").write_text(
        json.dumps(rig | {"depth": SENSOR._asdict(), "color": COLOR_CAMERA._asdict()})
    )
    np.save("depth.npy", DEPTH)
    mendfield.write_image("color.png", PHOTO.color)
    outputs = "-o", "a.npy", "--uncertainty", "stddev.npy", "--registered", "drawn.npy", "--preview", "a.png"
    cli("depth", "depth.npy", "--color", "color.png", "--calibration", "rig.json", *outputs)
    wanted = RigCompleter(*["rig.json"] * 3, uncertainty=True).complete(DEPTH, PHOTO.color)
    assert_array_equal([np.load("a.npy"), np.load("stddev.npy")], [wanted.depth, wanted.stddev])
    drawn = np.load("drawn.npy")
    assert 0.9 < np.mean(drawn == wanted.depth) == np.mean(drawn > 0) < 1
