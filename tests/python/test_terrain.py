"""Heights, and GeoTIFFs as GDAL reads and writes them."""

import runpy
from pathlib import Path

import numpy as np
import pytest
import rasterio
from numpy.testing import assert_allclose, assert_array_equal
from rasterio.fill import fillnodata
from rasterio.transform import Affine

import mendfield

BENCH = runpy.run_path(str(Path(__file__).parents[2] / "bench/terrain/landscapes.py"))
Y, X = np.indices((96, 96))
HEIGHTS = BENCH["landscape"]("ridges", np.random.default_rng(7), 96)
VOID = (np.hypot(Y - 30, X - 40) < 12) | ((Y > 88) & (X < 20))
GIVEN = np.where(VOID, np.nan, HEIGHTS)
NORTH_UP = Affine(30, 0, 500000, 0, -30, 4100000)


def fill(heights, color=None, **options):
    return mendfield.complete_depth(heights, color, kind="height", uncertainty=True, **options)


def rms(error):
    return np.sqrt(np.mean(np.square(error)))


@pytest.mark.parametrize("pattern", BENCH["VOIDS"])
def test_voids_are_filled_better_than_by_gdal_with_an_honest_deviation(pattern):
    errors, peers, deviations = [], [], []
    for seed in range(6):
        random = np.random.default_rng([7, seed])
        heights = BENCH["landscape"]("ridges", random, 96)
        void = BENCH["VOIDS"][pattern](random, heights.shape)
        result = fill(np.where(void, np.nan, heights))
        assert_array_equal(result.filled, void)
        assert_array_equal(result.depth[~void], heights[~void])
        assert not result.stddev[~void].any()
        errors += [*(result.depth - heights)[void]]
        peers += [*(fillnodata(heights * ~void, ~void) - heights)[void]]
        deviations += [*result.stddev[void]]
    assert rms(errors) < 0.9 * rms(peers)
    assert 0.8 < np.mean(np.abs(errors) < 1.645 * np.array(deviations)) < 0.98


@pytest.mark.parametrize(("unit", "datum"), [(1, 8000), (1, -11000), (-1, 0), (1e-6, 0), (3.28, 100)])
def test_neither_datum_nor_unit_matters(unit, datum):
    plain, moved = fill(GIVEN), fill(GIVEN * unit + datum)
    assert_allclose((moved.depth - datum) / unit, plain.depth, atol=0.05)
    assert_allclose(moved.stddev / abs(unit), plain.stddev, rtol=0.01)


def test_a_slope_goes_on_and_a_lake_stays_level():
    slope = 0.7 * X - 1.3 * Y + 5
    assert_allclose(fill(np.where(VOID, np.nan, slope)).depth, slope, atol=1e-3)
    shore = np.where(X < 60, 0, (X - 60) * 3 + HEIGHTS / 20)
    assert_allclose(fill(np.where(VOID, np.nan, shore)).depth[VOID], 0, atol=0.02)


def test_voids_far_apart_and_the_thread_count():
    heights = np.pad(HEIGHTS, (0, 200), "symmetric")
    void = np.zeros(heights.shape, bool)
    void[10:20, 10:280] = void[10:280, 10:20] = void[200:210, 200:210] = void[290:, 290:] = True
    one, two = (fill(np.where(void, np.nan, heights), threads=threads).depth for threads in (1, 2))
    assert_array_equal(one, two)
    assert rms((one - heights)[200:210, 200:210]) < 0.3 * heights.std()


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (2, 2), (40, 70)])
@pytest.mark.parametrize("known", [1, 2, 3])
def test_a_few_heights_fill_the_map_and_claim_little(shape, known):
    heights = np.full(shape, np.nan)
    heights.flat[: 3 * known : 3] = [-4, 0, 2][:known]
    result = fill(heights)
    assert np.abs(result.depth).max() < 30
    assert (result.stddev[result.filled] > 0.2).all()


@pytest.mark.parametrize(("dtype", "marker"), [("i2", -32768), ("i2", -9999), ("f4", np.finfo("f4").min)])
def test_a_customary_marker_far_from_all_heights_is_a_void(dtype, marker):
    assert_array_equal(fill(np.where(VOID, marker, HEIGHTS).astype(dtype)).filled, VOID)
    assert not fill(np.where(VOID, -9999, HEIGHTS - 10000).astype(dtype)).filled.any()


def test_noise_is_smoothed():
    noisy = GIVEN + np.random.default_rng(0).normal(0, 40, GIVEN.shape)
    result = fill(noisy, noise=40)
    error = (result.depth - HEIGHTS)[~VOID]
    assert rms(error) < 30
    assert 0.6 < rms(error / result.stddev[~VOID]) < 1.5


def test_a_larger_photo_sets_the_size():
    coarse = HEIGHTS.reshape(32, 3, 32, 3).mean((1, 3))
    result = fill(coarse, np.zeros((96, 96), np.uint8))
    assert rms(result.depth - HEIGHTS) < 0.7 * rms(np.kron(coarse, np.ones((3, 3))) - HEIGHTS)
    assert 0.5 < rms((result.depth - HEIGHTS) / result.stddev) < 1.6


@pytest.mark.parametrize(
    "option",
    [{"repair": True}, {"model": "gated"}, {"edges": "sharp"}, {"method": "mean"}, {"prior": HEIGHTS}],
)
def test_options_of_depth_are_refused_by_name(option):
    with pytest.raises(ValueError, match=f"height.*{next(iter(option))}"):
        fill(GIVEN, **option)


def write_geotiff(path, heights, dtype, nodata, transform=NORTH_UP, **tags):
    profile = {"count": 1, "dtype": dtype, "nodata": nodata, "crs": "EPSG:32633", "transform": transform}
    with rasterio.open(path, "w", "GTiff", *heights.shape[::-1], **profile) as file:
        file.write(np.where(np.isnan(heights), nodata, heights).astype(dtype), 1)
        file.update_tags(**tags)
        file.scales, file.offsets, file.units = [0.5], [-20], ["metre <&>"]


def place_of(file):
    return file.crs, file.transform, file.tags()["AREA_OR_POINT"]


@pytest.mark.parametrize("kind", ["height", "depth", "python"])
@pytest.mark.parametrize(
    ("dtype", "nodata"),
    [("int16", -9999), ("int16", 32767), ("float32", -3.4028234663852886e38), ("float64", np.nan)],
)
def test_a_geotiff_stays_one_and_only_its_nodata_is_unknown(cli, kind, dtype, nodata):
    write_geotiff("in.tif", np.where(X == 70, 0, GIVEN - HEIGHTS.mean()), dtype, nodata)
    if kind == "python":
        result = fill(mendfield.read_depth("in.tif"), max_hole=200)
        mendfield.write_depth("out.tif", result.depth, kind="height", like="in.tif")
    else:
        cli("depth", "in.tif", "-o", "out.tif", "--kind", kind, "--max-hole", 200, "--max-risk", 1)
    with rasterio.open("in.tif") as given, rasterio.open("out.tif") as out:
        assert place_of(out) == place_of(given)
        assert (out.dtypes, out.scales, out.offsets, out.units) == (given.dtypes, (0.5,), (-20,), given.units)
        assert_array_equal(out.nodata, nodata)
        assert_array_equal(out.read(1)[~VOID], given.read(1)[~VOID])
        assert_array_equal(out.read_masks(1) == 0, VOID & (Y < 60))


@pytest.mark.parametrize("raster", ["Area", "Point"])
@pytest.mark.parametrize("transform", [NORTH_UP, NORTH_UP * Affine.rotation(20)])
def test_every_output_covers_the_same_ground(cli, transform, raster):
    write_geotiff("in.tif", GIVEN, "float32", -9999, transform, AREA_OR_POINT=raster)
    mendfield.write_image("photo.png", np.full((192, 192), 9, np.uint8))
    outputs = "-o", "out.tif", "--uncertainty", "stddev.tif", "--filled", "filled.tif"
    cli("depth", "in.tif", "--kind", "height", "--color", "photo.png", *outputs, "--preview", "a.png")
    for name, offset in ("out.tif", -20), ("stddev.tif", 0), ("filled.tif", 0):
        with rasterio.open(name) as out:
            assert (out.crs, out.offsets) == ("EPSG:32633", (offset,))
            assert out.transform.almost_equals(transform * Affine.scale(0.5))


def test_each_tile_of_a_folder_has_its_own_nodata(cli):
    Path("tiles").mkdir()
    write_geotiff("tiles/a.tif", np.where(X == 70, 5000, GIVEN), "int16", -5000)
    write_geotiff("tiles/b.tif", np.where(X == 70, -5000, GIVEN), "int16", 5000)
    cli("depth", "tiles", "-o", "out", "--kind", "height")
    for name, kept in ("a", 5000), ("b", -5000):
        heights = mendfield.read_depth(f"out/{name}.tif")
        assert (heights[:, 70] == kept).all()
        assert np.abs(heights[VOID]).max() < 2000


def test_whole_heights_keep_their_sign_and_declare_what_stays_unknown(tmp_path):
    source = np.array([[-5, 0, 7]], np.int16)
    mendfield.write_depth(tmp_path / "a.tif", [[-5.2, 0.1, np.nan]], source=source, kind="height")
    assert_array_equal(mendfield.read_depth(tmp_path / "a.tif"), [[-5, 0, np.nan]])
    mendfield.write_depth(tmp_path / "a.png", [[-0.8, 0, 7]], source=abs(source).astype("u2"), kind="height")
    assert_array_equal(mendfield.read_depth(tmp_path / "a.png"), [[0, 0, 7]])


def test_evaluate_scores_every_height_that_a_geotiff_has(cli):
    write_geotiff("truth.tif", GIVEN - 5000, "int16", -9999)
    write_geotiff("result.tif", np.trunc(HEIGHTS - 5000) + 3, "int16", -9999)
    header, row = cli("evaluate", "result.tif", "truth.tif").stdout.splitlines()
    scores = dict(zip(header.split(), map(float, row.split()[1:]), strict=True))
    assert (scores["mae"], scores["pixels"]) == (3, np.sum(~VOID))
