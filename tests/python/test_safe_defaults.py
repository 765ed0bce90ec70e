"""The default invents no surface: what cannot be known stays unknown, and the rest is filled."""

import numpy as np
import pytest
import scene
from numpy.testing import assert_array_equal

import mendfield

ROOM = scene.render(240, 320)
TRUTH = ROOM.truth.astype(np.float32)
ROWS, COLUMNS = np.indices(TRUTH.shape)


def share_invented(result, given, truth=TRUTH):
    return np.mean(np.abs(result.depth / truth - 1)[given == 0] > 0.1)


@pytest.mark.parametrize("model", ["cascade", "pyramid", "gated", "joint"])
@pytest.mark.parametrize("color", [ROOM.color, None])
def test_what_lies_beyond_the_sensors_range_is_not_a_wall(model, color):
    given = TRUTH * (TRUTH < 2700)
    safe, dense = (
        mendfield.complete_depth(given, color, model=model, method="fast", max_risk=r) for r in (0.2, 1)
    )
    assert share_invented(dense, given) > 0.3
    assert share_invented(safe, given) < 0.03


def test_a_pillar_that_is_too_near_is_not_free_space():
    pillar = np.abs(COLUMNS - 150) < 22
    color = np.where(pillar[..., None], np.uint8([90, 70, 60]), ROOM.color)
    given = TRUTH * ~pillar
    assert share_invented(mendfield.complete_depth(given, color), given, np.where(pillar, 730, TRUTH)) < 0.1


@pytest.mark.parametrize("kept", [ROWS == 130, (ROWS % 80 == 40) & (COLUMNS % 107 == 53)])
def test_a_few_measurements_are_filled_only_near_them(kept):
    given = TRUTH * kept
    result = mendfield.complete_depth(given, ROOM.color)
    assert 0 < result.filled.mean() < 0.5
    assert share_invented(result, given) < 0.03


def test_ordinary_holes_are_filled_and_the_result_says_what_is_not():
    result = mendfield.complete_depth(ROOM.depth, ROOM.color, uncertainty=True)
    dense = mendfield.complete_depth(ROOM.depth, ROOM.color, uncertainty=True, max_risk=1)
    holes, unknown = ROOM.depth == 0, np.isnan(result.depth)
    assert result.filled[holes].mean() > 0.7
    assert_array_equal(result.filled, holes & ~unknown)
    assert_array_equal(unknown, dense.risk > 0.2)
    assert_array_equal(unknown, np.isnan(result.stddev))
    assert_array_equal(result.depth[~unknown], dense.depth[~unknown])
    assert_array_equal(result.risk, dense.risk)
    assert (result.risk[~holes] == 0).all()
    assert result.summary.figures["risky_pixels"] == unknown.sum() > 0
    assert "max_risk=1" in result.summary.assumptions[-1]
    assert_array_equal(mendfield.complete_depth(ROOM.depth, ROOM.color).depth, result.depth)


@pytest.mark.parametrize("options", [{"noise": 30}, {"repair": True}])
def test_a_pixel_under_a_measurement_always_has_a_value(options):
    given = ROOM.depth.copy()
    given[20:23, 30:33] = 900
    assert_array_equal(np.isfinite(mendfield.complete_depth(given, max_risk=0, **options).depth), given > 0)
    coarse = given[::4, ::4]
    result = mendfield.complete_depth(coarse, ROOM.color, max_risk=0, **options)
    assert_array_equal(np.isfinite(result.depth), coarse.repeat(4, 0).repeat(4, 1) > 0)


def test_infinity_among_dense_distances_is_an_opening():
    door = (ROWS > 80) & (np.abs(COLUMNS - 160) < 25)
    wall = np.where(door, np.inf, np.float32(2))
    wall[10, 10] = np.inf
    assert_array_equal(np.isnan(mendfield.complete_depth(wall).depth), door)
    assert (mendfield.complete_depth(wall, max_risk=1, uncertainty=True).stddev[door] > 1).all()


@pytest.mark.parametrize(
    ("hidden", "options"),
    [
        (np.random.default_rng(0).random(TRUTH.shape) > 0.03, {}),
        (ROOM.depth == 0, {"kind": "disparity"}),
        (ROOM.depth == 0, {"invalid": [np.inf]}),
    ],
)
def test_other_infinities_are_holes(hidden, options):
    with_inf, with_nan = (
        mendfield.complete_depth(np.where(hidden, mark, TRUTH), ROOM.color, **options)
        for mark in (np.inf, np.nan)
    )
    assert_array_equal(with_inf.depth, with_nan.depth)
    assert with_inf.filled[hidden].mean() > 0.5


def test_error_bars_stay_honest_beyond_the_measurements():
    given = TRUTH * (TRUTH < 2700)
    result = mendfield.complete_depth(given, ROOM.color, max_risk=1, uncertainty=True)
    assert np.mean((np.abs(result.depth - TRUTH) <= 1.645 * result.stddev)[given == 0]) > 0.75
