"""Inputs that trip up other tools, given to the command as files."""

import json
from pathlib import Path

import numpy as np
import open3d
import pytest
import scene
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import mendfield

ROOM = scene.render(120, 160)
HOLES = ROOM.depth == 0
EVERYWHERE = "--max-risk", 1


def save(name, array, **options):
    if name.endswith(".npy"):
        np.save(name, array)
    else:
        Image.fromarray(array).save(name, **options)
    return name


def load(name):
    return np.load(name) if name.endswith(".npy") else np.array(Image.open(name))


def load_points(name):
    return np.array(open3d.io.read_point_cloud(name).points)


def relative_error(found, wanted):
    return np.mean(np.abs(found.astype(float) - wanted) / wanted)


@pytest.fixture
def fill(cli):
    """Returns the result and the summary."""

    def run(depth, *flags, output="out.npy"):
        summary = json.loads(cli("depth", depth, *flags, "-o", output, "--json").stdout)
        return load(output), summary

    return run


def test_sixteen_bits_stay_sixteen_bits(fill):
    truth = np.rint(1 / np.linspace(1 / 2500, 1 / 7500, 160)).astype("u2") * np.ones((120, 1), "u2")
    depth = truth.copy()
    depth[50:60, 70:80] = 0
    result, _ = fill(save("d.png", depth), output="out.png")
    assert (result.dtype, result.min(), result.max()) == (np.uint16, 2500, 7500)
    assert_allclose(result, truth, rtol=0.01)


def test_specks_of_65535_are_holes_and_are_counted(fill):
    depth = np.full((60, 80), 2500, "u2")
    depth[5::10, 5::10] = 65535
    result, summary = fill(save("d.png", depth))
    assert_array_equal(result, 2500)
    assert summary["figures"]["unknown_pixels"] == 48


def test_nan_both_infinities_and_zero_are_holes(fill):
    depth = np.full((30, 40), 1.5, "f4")
    depth[10, 5::10] = np.nan, np.inf, -np.inf, 0
    result, summary = fill(save("d.tif", depth))
    assert_allclose(result, 1.5, rtol=1e-4)
    assert summary["figures"]["unknown_pixels"] == 4


def test_each_unit_gives_the_same_scene(fill):
    photo = "--color", save("c.png", ROOM.color)
    metres, _ = fill(save("m.npy", ROOM.depth / np.float32(1000)), *photo, *EVERYWHERE)
    for per_metre, depth in (1000, ROOM.depth), (5000, ROOM.depth * 5):
        result, _ = fill(save("d.png", depth), *photo, *EVERYWHERE)
        assert_allclose(result / per_metre, metres, rtol=5e-3)


def test_metres_become_a_png_only_with_a_scale(fill, refusal):
    metres = save("m.npy", ROOM.depth / np.float32(1000))
    assert "--scale" in refusal("depth", metres, "-o", "out.png")
    result, _ = fill(metres, "--scale", 1000, output="out.png")
    assert_array_equal(result[~HOLES], ROOM.depth[~HOLES])


@pytest.mark.parametrize("intrinsics_of", ["depth", "photo"])
def test_a_phone_frame_is_upsampled_and_its_cloud_follows(fill, intrinsics_of):
    fine, coarse = scene.render(360, 480), scene.render(48, 64)
    camera = ",".join(map(str, (coarse if intrinsics_of == "depth" else fine).intrinsics))
    cloud = "--cloud", "c.ply", "--intrinsics", camera
    result, _ = fill(save("d.png", coarse.truth), "--color", save("c.png", fine.color), *cloud)
    assert relative_error(result, fine.truth) < 0.01
    fx, fy, cx, cy = fine.intrinsics
    x, y, z = load_points("c.ply").T
    assert_allclose([fy * y / z + cy, fx * x / z + cx], np.indices((360, 480)).reshape(2, -1), atol=1e-3)


def test_another_aspect_ratio_is_refused(refusal):
    depth, color = save("d.png", np.ones((424, 512), "u2")), save("c.jpg", np.zeros((1080, 1920, 3), "u1"))
    line = refusal("depth", depth, "--color", color, "-o", "out.png")
    assert "d.png" in line
    assert "aspect ratio" in line


@pytest.mark.parametrize(("turns", "words"), [(0, "used as stored"), (-1, "turned upright")])
def test_a_turned_jpeg_meets_its_depth_map(fill, turns, words):
    exif = Image.Exif()
    exif[0x0112] = 6
    save("turned.jpg", ROOM.color, exif=exif)
    save("plain.png", np.rot90(mendfield.read_photo("turned.jpg"), 1 + turns))
    depth = save("d.png", np.rot90(ROOM.depth, turns))
    result, summary = fill(depth, "--color", "turned.jpg")
    assert_array_equal(result, fill(depth, "--color", "plain.png")[0])
    assert any("orientation 6" in line and words in line for line in summary["assumptions"])


@pytest.mark.parametrize(("scale", "dtype"), [("-1.0", "<f4"), ("1.0", ">f4"), ("-0.003922", "<f4")])
def test_pfm_is_the_right_way_up_and_unscaled(fill, scale, dtype):
    Path("d.pfm").write_bytes(f"Pf\n160 120\n{scale}\n".encode() + ROOM.depth[::-1].astype(dtype).tobytes())
    result, _ = fill("d.pfm", output="out.pfm")
    assert_array_equal(result[~HOLES], ROOM.depth[~HOLES])


def test_a_hole_across_a_step_gets_a_step(fill):
    far = np.broadcast_to(np.arange(120) >= 57, (90, 120))
    truth = np.where(far, 3000, 1000).astype("u2")
    depth = truth.copy()
    depth[30:60, 50:71] = 0
    color = np.where(far[..., None], [40, 90, 200], [220, 120, 40]).astype("u1")
    inputs = save("d.png", depth), "--color", save("c.png", color), *EVERYWHERE
    result, _ = fill(*inputs, "--uncertainty", "s.npy")
    assert_allclose(result, truth, rtol=0.05)

    stddev = load("s.npy")
    limit = np.median(stddev[depth == 0].astype(float))
    fill(*inputs, "--cloud", "c.ply", "--intrinsics", "100,100,60,45", "--max-stddev", limit)
    assert (depth > 0).sum() <= len(load_points("c.ply")) == (stddev <= limit).sum() < depth.size


@pytest.mark.parametrize("dtype", ["u2", "i4", "f4", "f8"])
def test_measured_pixels_come_back_bit_for_bit(fill, dtype):
    depth = np.random.default_rng(0).uniform(1, 60000 if dtype == "u2" else 2e9, (40, 50)).astype(dtype)
    depth[20:23, 20:23] = 0
    result, _ = fill(save("d.npy", depth), *EVERYWHERE)
    assert_array_equal(result[depth > 0], depth[depth > 0], strict=True)
    assert (result > 0).all()


def test_what_was_never_in_range_can_stay_unknown(fill):
    depth = ROOM.truth.copy()
    depth[:40] = depth[80:84, 60:64] = 0
    region = np.ones(depth.shape, bool)
    region[:40] = False
    for flags in ("--max-hole", 100), ("--region", save("r.png", region)):
        result, _ = fill(save("d.png", depth), *flags, *EVERYWHERE, output="out.png")
        assert_array_equal(result > 0, region)


def test_depth_alone_is_filled(fill):
    result, _ = fill(save("d.png", ROOM.depth), *EVERYWHERE)
    assert relative_error(result[HOLES], ROOM.truth[HOLES]) < 0.15


def test_lidar_rows_become_dense(fill):
    street = scene.render(375, 1242)
    depth = np.zeros_like(street.truth)
    depth[2::6, ::3] = street.truth[2::6, ::3]
    result, _ = fill(save("d.png", depth), "--color", save("c.png", street.color))
    assert relative_error(result, street.truth) < 0.01


def test_rgba_grey_and_sixteen_bit_photos(fill):
    depth = save("d.png", ROOM.depth)
    grey = ROOM.color[..., 1]
    rgba = np.dstack([ROOM.color, np.full_like(grey, 200)])

    def guided_by(photo):
        return fill(depth, "--color", save("c.png", photo))[0]

    assert_array_equal(guided_by(rgba), guided_by(ROOM.color))
    assert_allclose(guided_by(grey.astype("u2") * 257), guided_by(grey), rtol=5e-3)
    assert relative_error(guided_by(grey)[HOLES], ROOM.truth[HOLES]) < 0.1


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "P"])
def test_a_colour_mapped_picture_is_refused(refusal, mode):
    level = (ROOM.truth // 20).astype("u1")
    Image.fromarray(np.dstack([level, 255 - level, level // 2])).convert(mode).save("d.png")
    assert "colour-mapped" in refusal("depth", "d.png", "-o", "out.png")


def test_a_map_with_no_measurement_is_refused(refusal):
    line = refusal("depth", save("d.png", np.zeros((20, 30), "u2")), "-o", "out.png", "--preview", "p.png")
    assert "d.png" in line
    assert "no measure" in line
