"""EXR files as renderers write them: with many layers, in several parts, or of a region."""

import numpy as np
import OpenEXR
import pytest
from numpy.testing import assert_array_equal

import mendfield

DEPTH, OTHER, RED, GREEN, BLUE = np.random.default_rng(0).uniform(0.5, 1, (5, 12, 16)).astype("f4")
PHOTO = np.dstack([RED, GREEN, BLUE])


def rgb(layer=""):
    return {f"{layer}R": RED, f"{layer}G": GREEN, f"{layer}B": BLUE}


def vectors(layer):
    return {f"{layer}{axis}": OTHER for axis in "XYZ"}


def write(path, channels, header=None):
    OpenEXR.File(header or {}, dict(channels)).write(str(path))
    return path


@pytest.mark.parametrize(
    "channels",
    [
        {**rgb(), "Z": DEPTH},
        {**rgb(), "A": OTHER, "Depth.V": DEPTH},
        {
            **rgb(),
            "FinalImageMovieRenderQueue_WorldDepth.R": DEPTH,
            "FinalImageMovieRenderQueue_WorldDepth.G": OTHER,
        },
        {**rgb("FinalImage."), **rgb("WorldDepth."), "WorldDepth.R": DEPTH},
        {
            **rgb("ViewLayer.Combined."),
            **{f"ViewLayer.DiffCol.{name}": OTHER for name in "RGB"},
            **vectors("ViewLayer.Normal."),
            "ViewLayer.Denoising Depth.Z": OTHER,
            "ViewLayer.Depth.Z": DEPTH,
        },
    ],
)
def test_one_file_gives_its_depth_and_its_photo(tmp_path, channels):
    path = write(tmp_path / "a.exr", channels)
    assert_array_equal(mendfield.read_depth(path), DEPTH)
    assert_array_equal(mendfield.read_photo(path), PHOTO)


@pytest.mark.parametrize(
    ("part", "channel"), [("depth", "Z"), ("Depth", "V"), ("View.Depth", "View.Depth.Z")]
)
def test_the_depth_and_the_photo_may_be_in_any_part(tmp_path, part, channel):
    contents = {"normal": vectors(""), part: {channel: DEPTH}, "rgba": rgb()}
    parts = [OpenEXR.Part({}, channels, name) for name, channels in contents.items()]
    OpenEXR.File(parts).write(str(tmp_path / "a.exr"))
    assert_array_equal(mendfield.read_depth(tmp_path / "a.exr"), DEPTH)
    assert_array_equal(mendfield.read_photo(tmp_path / "a.exr"), PHOTO)
    assert_array_equal(mendfield.read_depth(tmp_path / "a.exr", channel="normal.Y"), OTHER)


def test_layers_that_fit_alike_are_chosen_by_an_option(cli, refusal):
    greys = {f"right.{name}": OTHER for name in "RGB"}
    write("a.exr", {"left.Depth.Z": DEPTH, "right.Depth.Z": OTHER, **rgb("left."), **greys})
    depth = "depth", "a.exr", "-o", "out.npy"
    assert "left.Depth.Z and right.Depth.Z fit alike; name one with --channel" in refusal(*depth)
    assert "right.Depth.Z, right.G, right.R, and none is 'far'" in refusal(*depth, "--channel", "far")
    assert "--color-channel" in refusal(*depth, "--channel", "left.Depth", "--color", "a.exr")
    cli(*depth, "--channel", "left.Depth.Z", "--color", "a.exr", "--color-channel", "left")
    assert_array_equal(np.load("out.npy"), DEPTH)
    assert_array_equal(mendfield.read_photo("a.exr", channel="left"), PHOTO)


def window(left, top, width, height):
    return np.array([left, top], "i4"), np.array([left + width - 1, top + height - 1], "i4")


def test_a_region_lies_where_it_was_rendered_and_overscan_is_cut(tmp_path):
    header = {"dataWindow": window(-2, 5, 16, 12), "displayWindow": window(0, 0, 20, 15)}
    wanted = np.full((15, 20), np.nan, "f4")
    wanted[5:, :14] = DEPTH[:10, 2:]
    assert_array_equal(mendfield.read_depth(write(tmp_path / "a.exr", {"Z": DEPTH}, header)), wanted)
