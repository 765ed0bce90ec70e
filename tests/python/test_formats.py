"""Files that other programs wrote are read right, and they read ours."""

import itertools

import numpy as np
import OpenEXR
import png
import pytest
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image, ImageOps

import mendfield

INTEGERS = [f"{kind}{size}" for kind in "ui" for size in (1, 2, 4, 8)]


def noise(*shape, dtype="u1", high=120):
    return np.random.default_rng(0).uniform(0, high, (19, 35, *shape)).astype(dtype)


def assert_same(found, wanted):
    assert_array_equal(found, wanted, strict=True)


@pytest.mark.parametrize("interlace", [False, True])
@pytest.mark.parametrize(
    ("channels", "bits"), [(1, 1), (1, 2), (1, 4), *itertools.product((1, 2, 3, 4), (8, 16))]
)
def test_png_of_every_kind(tmp_path, channels, bits, interlace):
    pixels = noise(channels, dtype="u2" if bits == 16 else "u1", high=2**bits)
    kind = {"greyscale": channels < 3, "alpha": channels % 2 == 0, "bitdepth": bits, "interlace": interlace}
    with open(tmp_path / "a.png", "wb") as file:
        png.Writer(35, 19, gamma=0.3, **kind).write(file, pixels.reshape(19, -1).tolist())
    wanted = pixels[..., 0] if channels < 3 else pixels[..., :3]
    assert_same(mendfield.read_photo(tmp_path / "a.png"), wanted * (255 // (2**bits - 1) if bits < 8 else 1))


@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_a_palette_gives_colours_greys_or_indices(tmp_path, bits):
    indices = noise(high=2**bits)
    colors = np.random.default_rng(1).integers(0, 256, (2**bits, 3), dtype="u1")
    for name, palette in ("color.png", colors), ("grey.png", colors[:, [0, 0, 0]]):
        with open(tmp_path / name, "wb") as file:
            png.Writer(35, 19, palette=palette.tolist(), bitdepth=bits).write(file, indices.tolist())
    assert_same(mendfield.read_photo(tmp_path / "color.png"), colors[indices])
    assert_same(mendfield.read_depth(tmp_path / "grey.png"), colors[indices, 0])
    labels, palette = mendfield.read_labels(tmp_path / "color.png")
    mendfield.write_image(tmp_path / "again.png", labels, palette=palette)
    with Image.open(tmp_path / "again.png") as again:
        assert_same(np.array(again), indices)
        assert again.getpalette() == colors.ravel().tolist()


@pytest.mark.parametrize("extension", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("endian", "<>")
def test_photos_are_turned_upright(tmp_path, extension, orientation, endian):
    path, exif = tmp_path / f"a.{extension}", Image.Exif()
    exif.endian, exif[0x010F], exif[0x0112] = endian, "A maker", orientation
    Image.fromarray(noise(3)).save(path, exif=exif, subsampling=0)
    with Image.open(path) as image:
        assert_same(mendfield.read_photo(path), np.array(ImageOps.exif_transpose(image)))


@pytest.mark.parametrize("dtype", [*INTEGERS, "f2", "f4", "f8", "g", "?"])
@pytest.mark.parametrize(("endian", "order"), [("<", "C"), (">", "F")])
def test_npy_of_every_type_and_order(tmp_path, dtype, endian, order):
    for array in noise(dtype=dtype), noise(3, dtype=dtype, high=2):
        np.save(tmp_path / "a.npy", np.array(array, endian + dtype, order=order))
        assert_array_equal(mendfield.read_photo(tmp_path / "a.npy"), array)


def test_npy_from_a_network_in_a_later_version(tmp_path):
    with open(tmp_path / "a.npy", "wb") as file:
        np.lib.format.write_array(file, noise(dtype="f4")[None, None], version=(3, 0))
    assert_same(mendfield.read_depth(tmp_path / "a.npy"), noise(dtype="f4"))


@pytest.mark.parametrize("dtype", [*INTEGERS, "f2", "f4", "f8"])
@pytest.mark.parametrize(
    "layout",
    [{"rowsperstrip": 4, "byteorder": ">"}, {"tile": (16, 16), "compression": "zlib", "bigtiff": True}],
)
def test_tiff_of_every_type_and_layout(tmp_path, dtype, layout):
    depth, color = noise(dtype=dtype), noise(3, dtype=dtype)
    tifffile.imwrite(tmp_path / "depth.tif", depth, **layout)
    planes = color.transpose(2, 0, 1)
    tifffile.imwrite(tmp_path / "planes.tif", planes, photometric="rgb", planarconfig="separate", **layout)
    assert_array_equal(mendfield.read_depth(tmp_path / "depth.tif"), depth)
    assert_array_equal(mendfield.read_photo(tmp_path / "planes.tif"), color)


@pytest.mark.parametrize("mode", ["1", "P", "CMYK"])
def test_tiff_that_is_not_plain_samples(tmp_path, mode):
    image = Image.fromarray(noise(3, high=256)).convert(mode)
    image.save(tmp_path / "a.tif")
    assert_same(
        mendfield.read_photo(tmp_path / "a.tif"), np.array(image.convert("L" if mode == "1" else "RGB"))
    )


@pytest.mark.parametrize("names", [["Y"], ["R"], ["R", "G", "B"], ["Z", "R", "G", "B", "A"]])
@pytest.mark.parametrize("dtype", ["f2", "f4", "u4"])
def test_exr_depth_in_any_channel(tmp_path, names, dtype):
    depth = noise(dtype=dtype)
    channels = {name: depth + (index if "Z" in names else 0) for index, name in enumerate(names)}
    OpenEXR.File({}, channels).write(str(tmp_path / "a.exr"))
    assert_array_equal(mendfield.read_depth(tmp_path / "a.exr"), depth)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_pgm_keeps_depth_and_stretches_photos(tmp_path, newline):
    values = noise(dtype="u2", high=1024)
    header = newline.join(["{}", "# a comment", "35 19", "1023", ""])
    (tmp_path / "binary.pgm").write_bytes(header.format("P5").encode() + values.astype(">u2").tobytes())
    (tmp_path / "plain.pgm").write_bytes((header.format("P2") + " ".join(map(str, values.flat))).encode())
    for name in "binary.pgm", "plain.pgm":
        assert_same(mendfield.read_depth(tmp_path / name), values)
        assert_array_equal(mendfield.read_photo(tmp_path / name), np.rint(values * (65535 / 1023)))


def test_a_mask_is_what_is_neither_black_nor_transparent(tmp_path):
    rgba = np.array([[[0, 0, 0, 255], [0, 0, 1, 255], [255, 255, 255, 0], [9, 9, 9, 1]]], "u1")
    Image.fromarray(rgba).save(tmp_path / "a.png")
    assert_same(mendfield.read_mask(tmp_path / "a.png"), np.array([[False, True, False, True]]))


def test_the_content_decides_over_the_extension(tmp_path):
    Image.fromarray(noise()).save(tmp_path / "a.jpg", format="png")
    assert_same(mendfield.read_depth(tmp_path / "a.jpg"), noise())


def read_exr(path):
    (channel,) = OpenEXR.File(str(path)).channels().values()
    return channel.pixels


@pytest.mark.parametrize(
    ("name", "reader", "pixels"),
    [
        ("a.png", Image.open, noise(dtype="u2", high=65536)),
        ("a.PNG", Image.open, noise(4)),
        ("a.pgm", Image.open, noise(dtype="u2", high=65536)),
        ("a.ppm", Image.open, noise(3)),
        ("a.pfm", Image.open, noise(dtype="f4")),
        ("a.exr", read_exr, noise(dtype="f4")),
        ("a.exr", read_exr, noise(3, dtype="f4")),
        *[("a.tif", tifffile.imread, noise(dtype=dtype)) for dtype in ("u2", "i4", "f4", "f8")],
        *[("a.npy", np.load, noise(2, dtype=dtype)[::-1, ::2]) for dtype in ("u1", "i8", "f4")],
    ],
)
def test_other_programs_read_what_we_write(tmp_path, name, reader, pixels):
    mendfield.write_image(tmp_path / name, pixels)
    assert_array_equal(np.array(reader(tmp_path / name)), pixels)


def test_a_written_jpeg_is_close(tmp_path):
    mendfield.write_image(tmp_path / "a.jpg", noise())
    assert np.abs(np.array(Image.open(tmp_path / "a.jpg"), float) - noise()).mean() < 2


@pytest.mark.parametrize(
    ("name", "write", "words"),
    [
        ("a.png", lambda path: path.write_bytes(b""), "empty"),
        ("a.png", lambda path: path.write_text("<html>"), "not a PNG, JPEG"),
        ("a.npy", lambda path: np.save(path, np.ones((2, 2), complex)), "real numbers"),
        ("a.npy", lambda path: np.save(path, np.array([{}])), "real numbers"),
        ("a.npy", lambda path: np.save(path, np.ones((3, 20, 30))), "3x20x30"),
        ("a.npy", lambda path: np.save(path, np.ones((0, 5))), "empty"),
        ("a.tif", lambda path: tifffile.imwrite(path, np.ones((5, 8, 8), "u2")), "several pages"),
        ("a.jpg", lambda path: Image.new("CMYK", (4, 4)).save(path), "CMYK"),
    ],
)
def test_what_cannot_be_an_image_is_refused(tmp_path, name, write, words):
    write(tmp_path / name)
    with pytest.raises(ValueError, match=f"{name}: .*{words}"):
        mendfield.read_depth(tmp_path / name)
