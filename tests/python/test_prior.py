"""`prior`: a good guess helps much, a bad one does no harm, and the measurements always stand."""

from functools import partial

import numpy as np
import pytest
import scene
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import mendfield

COLOR, _, TRUTH, _ = scene.render(120, 160)
TRUTH = TRUTH.astype(np.float32)
ROWS, COLUMNS = np.indices(TRUTH.shape)
# A network gets the shapes right, and bends the whole by several percent.
BENT = TRUTH * (1 + 0.06 * np.sin(COLUMNS / 35) * np.cos(ROWS / 45))
GOOD = 4e4 / BENT - 3
DRAWS = np.random.default_rng(0).uniform(size=TRUTH.shape)
KEPT = {
    "few points": DRAWS < 0.005,
    "many points": DRAWS < 0.05,
    "large hole": (np.abs(ROWS - 60) > 30) | (np.abs(COLUMNS - 80) > 40),
}
complete = partial(mendfield.complete_depth, max_risk=1)


def error(result):
    return np.abs(result.depth - TRUTH).mean()


@pytest.mark.parametrize("task", KEPT)
@pytest.mark.parametrize(("prior", "kind"), [(GOOD, "disparity"), (BENT / 900 - 2, "depth")])
def test_a_good_guess_helps_and_the_measurements_stand(task, prior, kind):
    given = TRUTH * KEPT[task]
    result = complete(given, COLOR, prior=prior, prior_kind=kind)
    assert error(result) < 0.6 * error(complete(given, COLOR))
    assert_array_equal(result.depth[KEPT[task]], TRUTH[KEPT[task]])
    assert_array_equal(result.filled, ~KEPT[task])
    assert result.stddev is None


@pytest.mark.parametrize("task", KEPT)
@pytest.mark.parametrize(
    "prior", [GOOD[::-1, ::-1], ndimage.gaussian_filter(GOOD, 9), DRAWS.T, np.ones((3, 3))]
)
def test_a_bad_guess_does_no_harm(task, prior):
    given = TRUTH * KEPT[task]
    assert error(complete(given, COLOR, prior=prior)) < 1.05 * error(complete(given, COLOR))


def test_a_guess_of_any_size_scale_and_shift():
    given = TRUTH * KEPT["few points"]
    plain, guided = complete(given, COLOR), complete(given, COLOR, prior=GOOD)
    moved = complete(given, COLOR, prior=(GOOD[None] - 20) / 7)
    assert np.abs(moved.depth - guided.depth).mean() < 1
    square = ndimage.zoom(GOOD, (196 / 120, 196 / 160), order=1, mode="nearest", grid_mode=True)
    assert error(complete(given, COLOR, prior=square)) < 0.7 * error(plain)
    inverse = complete(1e5 / TRUTH * (given > 0), COLOR, kind="disparity", prior=GOOD)
    assert np.abs(1e5 / inverse.depth - TRUTH).mean() < 0.6 * error(plain)


def test_it_guides_upsampling():
    coarse = TRUTH.reshape(15, 8, 20, 8).mean((1, 3))
    grey = np.zeros_like(COLOR)
    assert error(complete(coarse, grey, prior=GOOD)) < 0.6 * error(complete(coarse, grey))


def test_a_guess_that_is_partly_unknown_helps_where_it_is_known():
    given = TRUTH * KEPT["many points"]
    plain = np.abs(complete(given, COLOR).depth - TRUTH)
    result = complete(given, COLOR, prior=np.where(COLUMNS < 50, np.nan, GOOD))
    errors, known = np.abs(result.depth - TRUTH), COLUMNS >= 50
    assert errors[known].mean() < 0.6 * plain[known].mean()
    assert_array_equal(errors[~known], plain[~known])


def test_the_error_bars_hold_with_a_guess():
    result = complete(TRUTH * KEPT["few points"], COLOR, prior=GOOD, uncertainty=True)
    assert 0.8 < np.mean((np.abs(result.depth - TRUTH) < 1.645 * result.stddev)[result.filled]) < 0.99


@pytest.mark.parametrize("model", ["gated", "joint"])
def test_a_model_without_guided_stages_gains_too(model):
    given = TRUTH * KEPT["large hole"]
    assert error(complete(given, COLOR, prior=GOOD, model=model)) < 0.6 * error(
        complete(given, COLOR, model=model)
    )


@pytest.mark.parametrize("kind", ["disparity", "depth"])
@pytest.mark.parametrize(("wall", "bend"), [(20, 0), (5, 0.01)])
def test_a_good_guess_is_followed_beyond_the_measured_range(kind, wall, bend):
    is_wall = (ROWS < 50) & (np.abs(COLUMNS - 80) < 35)
    truth = np.where(is_wall, wall, 1 / (1 / 3 + ROWS / 180)).astype(np.float32)
    bent = truth * (1 + bend * np.sin(COLUMNS / 35) * np.cos(ROWS / 45))
    result = complete(truth * ~is_wall, prior=1 / bent if kind == "disparity" else bent, prior_kind=kind)
    assert np.median(result.depth[is_wall]) == pytest.approx(wall, rel=0.05)


@pytest.mark.parametrize("wild", [-1e9, 1e7, np.inf])
def test_a_wild_guess_under_a_measurement_does_not_spoil_the_rest(wild):
    given, prior = TRUTH * KEPT["few points"], GOOD.copy()
    prior[tuple(np.argwhere(given)[40])] = wild
    result = complete(given, COLOR, prior=prior)
    assert error(result) < 1.1 * error(complete(given, COLOR, prior=GOOD))
    assert "prior" not in " ".join(result.summary.assumptions)


def test_a_good_guess_lets_more_be_filled_by_default():
    given = TRUTH * KEPT["large hole"]
    plain, guided = (mendfield.complete_depth(given, COLOR, prior=prior) for prior in (None, GOOD))
    assert guided.filled.sum() > 1.1 * plain.filled.sum()
    assert np.mean(np.abs(guided.depth / TRUTH - 1)[guided.filled] > 0.1) < 0.02


def test_the_summary_says_what_became_of_the_guess():
    given = TRUTH * KEPT["few points"]
    good, wrong = (complete(given, COLOR, prior=p).summary for p in (GOOD, DRAWS.T))
    assert good.figures["prior_weight"] > 0.5 > 0.1 > wrong.figures["prior_weight"]
    assert "check prior_kind" in complete(given, prior=BENT).summary.assumptions[-1]
    for depth, prior in (given, GOOD * np.nan), (TRUTH * (DRAWS.min() == DRAWS), GOOD):
        result = complete(depth, prior=prior)
        assert "left out" in result.summary.assumptions[-1]
        assert_array_equal(result.depth, complete(depth).depth)
    with pytest.raises(ValueError, match="prior is a colour image"):
        complete(given, prior=COLOR)


def test_the_completer_and_the_command_give_the_same(cli):
    given = TRUTH * KEPT["few points"]
    wanted = mendfield.complete_depth(given, COLOR, prior=BENT, prior_kind="depth").depth
    assert_array_equal(
        mendfield.DepthCompleter(prior_kind="depth").complete(given, COLOR, prior=BENT).depth, wanted
    )
    np.save("depth.npy", given)
    np.save("prior.npy", BENT[None, None])
    mendfield.write_image("color.png", COLOR)
    cli(
        "depth",
        "depth.npy",
        "--color",
        "color.png",
        "--prior",
        "prior.npy",
        "--prior-kind",
        "depth",
        "-o",
        "a.npy",
    )
    assert_allclose(np.load("a.npy"), wanted)


def test_a_guess_works_with_video_and_with_a_limit_on_distance():
    given = TRUTH * KEPT["large hole"]
    completer = mendfield.DepthCompleter(temporal=True, max_risk=1, max_distance=10)
    results = [completer.complete(given, COLOR, prior=GOOD) for _ in range(2)]
    plain = complete(given, COLOR, max_distance=10)
    assert_array_equal(np.isnan(results[1].depth), np.isnan(plain.depth))
    assert np.nanmean(np.abs(results[1].depth - TRUTH)) < np.nanmean(np.abs(plain.depth - TRUTH))
