"""Files whose samples are packed, inverted, indexed or byte-swapped, or that mark some pixels as holes."""

import struct
from pathlib import Path

import numpy as np
import png
import pytest
import scene
import tifffile
from numpy.testing import assert_array_equal
from PIL import Image

import mendfield

SCENE = scene.render(48, 64)
HOLE = np.zeros((48, 64), bool)
HOLE[10:20, 30:41] = True


def write_packed_tiff(path, values, bits, *, order="<", meaning=1, sample_format=1, row=None):
    """One strip. Each row is packed from the highest bit down, unless `row` gives its bytes."""

    def packed(numbers):
        text = "".join(format(int(number) % 2**bits, f"0{bits}b") for number in numbers)
        return np.packbits([int(digit) for digit in text]).tobytes()

    strip = b"".join(map(row or packed, values.reshape(len(values), -1)))
    channels = values.size // values.shape[0] // values.shape[1]
    tags = {256: values.shape[1], 257: values.shape[0], 258: bits, 262: meaning, 273: 8, 277: channels}
    tags |= {279: len(strip), 339: sample_format}
    entries = b"".join(struct.pack(f"{order}HHIHH", tag, 3, 1, value, 0) for tag, value in tags.items())
    start = (b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(strip))
    path.write_bytes(start + strip + struct.pack(f"{order}H", len(tags)) + entries + bytes(4))
    return path


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("bits", [2, 4, 6, 10, 12, 14, 20])
def test_packed_tiff_keeps_values_and_stretches_photos(tmp_path, bits, order):
    values = np.random.default_rng(0).integers(0, 2**bits, (7, 11, 3))
    grey = write_packed_tiff(tmp_path / "grey.tif", values[..., 0], bits, order=order)
    assert_array_equal(mendfield.read_depth(grey), values[..., 0])
    assert_array_equal(mendfield.read_labels(grey)[0], values[..., 0])
    color = write_packed_tiff(tmp_path / "color.tif", values, bits, order=order, meaning=2)
    white = 255 if bits < 8 else 65535
    assert_array_equal(mendfield.read_photo(color), np.floor(values * (white / (2**bits - 1)) + 0.5))
    signed = values[..., 0] - 2 ** (bits - 1)
    path = write_packed_tiff(tmp_path / "signed.tif", signed, bits, order=order, sample_format=2)
    assert_array_equal(mendfield.read_depth(path), signed)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("stored", ["little", "big"])
@pytest.mark.parametrize("unit", [1, 301])
def test_24_bit_tiff_in_either_byte_order(tmp_path, order, stored, unit):
    def read(values, **options):
        def row(numbers):
            return b"".join(int(number).to_bytes(3, stored) for number in numbers)

        return mendfield.read_depth(
            write_packed_tiff(tmp_path / "a.tif", values, 24, order=order, row=row), **options
        )

    depth = SCENE.depth.astype("u4") * unit
    assert_array_equal(read(depth), depth)
    noise = np.random.default_rng(0).integers(0, 2**24, (20, 30))
    assert_array_equal(read(noise, byte_order=stored), noise)


def test_floats_of_24_bits_are_refused(tmp_path):
    with pytest.raises(ValueError, match="floats of 24 bits"):
        mendfield.read_depth(write_packed_tiff(tmp_path / "a.tif", np.ones((2, 2)), 24, sample_format=3))


@pytest.mark.parametrize("dtype", ["u1", "u2"])
def test_min_is_white_inverts_pictures_and_not_values(tmp_path, dtype):
    path, white = tmp_path / "a.tif", np.iinfo(dtype).max
    values = np.array([[0, 1, 100, white]], dtype)
    tifffile.imwrite(path, values, photometric="miniswhite")
    assert_array_equal(mendfield.read_photo(path), white - values, strict=True)
    assert_array_equal(mendfield.read_mask(path), values != white)
    assert_array_equal(mendfield.read_depth(path), values, strict=True)


@pytest.mark.parametrize(("bits", "dtype"), [(4, "u1"), (8, "u1"), (16, "u2")])
def test_palette_tiff_gives_indices_or_colours(tmp_path, bits, dtype):
    random, path = np.random.default_rng(0), tmp_path / "a.tif"
    indices = random.integers(0, 2**bits, (6, 8), dtype)
    colors = random.integers(0, 256, (2**bits, 3), "u1")
    if bits == 4:  # Two indices to a byte, which tifffile cannot pack by itself.
        maps = [(320, "H", 48, (colors.T.astype("u2") * 257).ravel())]
        tifffile.imwrite(path, indices[:, ::2] << 4 | indices[:, 1::2], extratags=[(321, *maps[0][1:])])
        path.write_bytes(path.read_bytes().replace(struct.pack("<HH", 321, 3), struct.pack("<HH", 320, 3)))
        with tifffile.TiffFile(path, mode="r+") as file:
            for tag, value in {256: 8, 258: 4, 262: 3}.items():
                file.pages[0].tags[tag].overwrite(value)
    else:
        tifffile.imwrite(path, indices, photometric="palette", colormap=colors.T.astype("u2") * 257)
    labels, palette = mendfield.read_labels(path)
    assert_array_equal(labels, indices, strict=True)
    assert_array_equal(palette, colors)
    assert_array_equal(mendfield.read_photo(path), colors[indices])


def test_a_written_tiff_keeps_its_palette(tmp_path):
    mendfield.write_image(tmp_path / "a.tif", np.array([[1, 0]], "u1"), palette=[[1, 2, 3], [250, 9, 0]])
    with Image.open(tmp_path / "a.tif") as image:
        assert np.array(image.convert("RGB")).tolist() == [[[250, 9, 0], [1, 2, 3]]]


def test_tiff_pages_that_are_not_the_image(tmp_path):
    with tifffile.TiffWriter(tmp_path / "a.tif") as file:
        file.write(SCENE.depth[::4, ::4], subfiletype=1)
        file.write(SCENE.depth)
    assert_array_equal(mendfield.read_depth(tmp_path / "a.tif"), SCENE.depth)
    tifffile.imwrite(tmp_path / "b.tif", np.ones((5, 16, 16), "u2"), volumetric=True, tile=(1, 16, 16))
    with pytest.raises(ValueError, match="a volume"):
        mendfield.read_depth(tmp_path / "b.tif")


def no_data_tiff(dtype, marker, text=None):
    def write(depth):
        stored = np.where(HOLE, marker, depth.astype(dtype)).astype(dtype)
        tifffile.imwrite("in.tif", stored, extratags=[(42113, "s", 0, text or str(marker))])
        return "in.tif"

    return write


def masked_tiff(depth):
    with tifffile.TiffWriter("in.tif") as file:
        file.write(depth)
        file.write(~HOLE, subfiletype=4, photometric="mask")
    return "in.tif"


def png_of(pixels, **kind):
    def write(depth):
        with open("in.png", "wb") as file:
            png.Writer(64, 48, **kind).write(file, pixels(depth).reshape(48, -1).tolist())
        return "in.png"

    return write


GREYS = [(0, 0, 0, 0), *[(grey, grey, grey, 255) for grey in range(1, 255)], (255, 255, 255, 0)]


@pytest.mark.parametrize("invalid", [None, "7", "none"])
@pytest.mark.parametrize(
    "write",
    [
        no_data_tiff("u1", 255),
        no_data_tiff("u2", 9999),
        no_data_tiff("i2", -32768),
        no_data_tiff("f4", 9999.9),
        no_data_tiff("f4", np.finfo("f4").max, "3.40282e+38"),
        masked_tiff,
        png_of(lambda depth: np.where(HOLE, 9999, depth), greyscale=True, bitdepth=16, transparent=9999),
        png_of(
            lambda depth: np.dstack([np.where(HOLE, 9, depth)] * 3), greyscale=False, transparent=(9, 9, 9)
        ),
        png_of(lambda depth: np.where(HOLE, 255, depth), palette=GREYS),
        png_of(lambda depth: np.dstack([depth, ~HOLE * 255]), greyscale=True, alpha=True),
    ],
)
def test_pixels_that_a_file_marks_are_holes(cli, write, invalid):
    depth = np.tile(np.arange(100, 164, dtype="u2"), (48, 1))
    path = write(np.where(HOLE, 200, depth))
    assert_array_equal(mendfield.read_mask(path), ~HOLE)
    values = {None: None, "7": [7], "none": []}[invalid]
    result = mendfield.complete_depth(mendfield.read_depth(path, invalid=values), invalid=values)
    assert_array_equal(result.filled, HOLE)
    cli("depth", path, "-o", "out.npy", *(["--invalid", invalid] if invalid else []))
    assert np.abs(np.load("out.npy") - depth.astype(float)).max() < 10


def test_an_alpha_that_was_never_filled_in_hides_nothing(tmp_path):
    Image.fromarray(np.dstack([np.full((4, 4), 9), np.zeros((4, 4))]).astype("u1")).save(tmp_path / "a.png")
    assert (mendfield.read_depth(tmp_path / "a.png") == 9).all()


def write_pgm(values, order):
    height, width = values.shape
    Path("a.pgm").write_bytes(f"P5 {width} {height} 65535\n".encode() + values.astype(f"{order}u2").tobytes())


@pytest.mark.parametrize(
    "values", [SCENE.depth, np.where(HOLE, 2047, 800 + SCENE.depth // 40), 800 + SCENE.depth // 40]
)
def test_a_little_endian_pgm_needs_its_byte_order(cli, refusal, values):
    write_pgm(values, "<")
    assert "--byte-order little" in refusal("depth", "a.pgm", "-o", "out.png")
    assert_array_equal(mendfield.read_depth("a.pgm", byte_order="little"), values)
    cli("depth", "a.pgm", "-o", "out.png", "--byte-order", "little")
    assert_array_equal(mendfield.read_depth("out.png")[values > 0], values[values > 0])


@pytest.mark.parametrize("gain", [1, 16, 64, 256, 257])
def test_a_true_pgm_is_never_taken_for_little_endian(tmp_path, monkeypatch, gain):
    monkeypatch.chdir(tmp_path)
    for values in SCENE.color[..., 0], SCENE.depth // 40, np.random.default_rng(0).integers(0, 256, (30, 40)):
        write_pgm(values.astype("u2") * gain, ">")
        assert_array_equal(mendfield.read_depth("a.pgm"), values.astype("u2") * gain)


@pytest.mark.parametrize(("dtype", "white"), [("u1", 255), ("u2", 65535), ("f4", 1), ("f8", 1), ("f4", 255)])
def test_psnr_does_not_depend_on_how_an_image_is_stored(dtype, white):
    truth = np.tile(np.arange(0, 250, 5.0), (4, 1))
    result, truth = ((image * white / 255).astype(dtype) for image in (truth + 5, truth))
    assert mendfield.evaluate_image(result, truth).scores["psnr"] == pytest.approx(20 * np.log10(255 / 5))
