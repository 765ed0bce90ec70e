"""The default must mend what is coarse and spare what is fine, and training must never make it worse."""

import numpy as np
import pytest
from label_scenes import PHOTO, ROUGH, TRUTH, X, Y, assert_mended, discs, iou, photo_of
from numpy.testing import assert_array_equal
from scipy import ndimage

import mendfield
from mendfield import refine_labels, train_labels

VESSELS = sum(abs(Y - 12 - 20 * i - 5 * np.sin(X / 12)) < 1 for i in range(4)) > 0
EIGHT_NEIGHBOURS = np.ones((3, 3))


def noise(shape, seed):
    return np.random.default_rng(seed).normal(size=shape)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("scores", [VESSELS, np.where(VESSELS, 0.9, 0.05)], ids=["hard", "soft"])
def test_thin_vessels_in_noise_stay_whole(scores, seed):
    labels = refine_labels(scores, 3 * VESSELS + noise(VESSELS.shape, seed)).labels == 1
    assert ndimage.label(labels, EIGHT_NEIGHBOURS)[1] == 4
    assert iou(labels, VESSELS) > 0.97


@pytest.mark.parametrize("seed", range(3))
def test_a_small_ball_in_noise_stays(seed):
    ball = np.linalg.norm(np.indices((40, 40, 40)) - 20, axis=0) <= 6
    labels = refine_labels(np.where(ball, 0.99, 0.01), 2 * ball + noise(ball.shape, seed)).labels
    assert iou(labels == 1, ball) > 0.9


def test_a_coarse_border_moves_while_a_thin_line_beside_it_stays():
    line = abs(Y - 80) < 1
    labels = refine_labels(np.where(line, 1, ROUGH), photo_of(np.where(line, 1, TRUTH))).labels
    assert (labels[line] == 1).all()
    assert np.sum(labels[~line] != TRUTH[~line]) < 0.25 * np.sum(ROUGH != TRUTH)


def test_labels_that_are_right_stay():
    assert_array_equal(refine_labels(TRUTH, PHOTO).labels, TRUTH)


@pytest.mark.parametrize("model", ["gated_crf", "plain_crf"])
def test_padding_round_a_scan_does_not_hide_an_organ(model):
    organ, rough = (np.hypot(Y - 45, X - 60 - shift) < 14 for shift in (0, 2))
    scan = 40 + 60 * organ + 5 * noise(organ.shape, 0)
    result = refine_labels(rough, np.where(np.hypot(Y - 45, X - 60) < 44, scan, -3024), model=model)
    assert iou(result.labels, organ) > max(
        iou(refine_labels(rough, scan, model=model).labels, organ) - 0.02, 0.93
    )
    assert "The guide's value -3024 is padding." in result.summary.assumptions


@pytest.mark.parametrize(("model", "factor"), [(None, 4), ("gated_crf", 3)])
def test_a_large_photo_has_its_large_errors_mended(model, factor):
    y, x = np.indices((1000, 1300))
    truth, rough = (np.hypot(y - 500, x - 600 - shift) < 300 for shift in (0, 10))
    result = refine_labels(rough, photo_of(truth.astype(int)), model=model)
    assert result.summary.figures["coarse_factor"] == factor
    assert np.sum(result.labels != truth) < 0.2 * np.sum(rough != truth)


@pytest.mark.parametrize("model", [None, "plain_crf"])
def test_a_setting_at_the_models_own_value_changes_nothing(model):
    own = {"depth_width": mendfield.label_settings_of(model)["depth_width"]}
    for refine in refine_labels, mendfield.refine_masks:
        unset, given = (refine(ROUGH == 1, PHOTO, model=model, **settings) for settings in ({}, own))
        assert_array_equal(given.probabilities, unset.probabilities)
    trained = train_labels([(ROUGH, PHOTO, TRUTH)], model=model, steps=0, rounds=0, folds=0, **own)
    assert trained.shapes == mendfield.load_model(model or "border_net").shapes
    assert mendfield.label_settings_of(trained) == mendfield.label_settings_of(model)


def test_a_setting_changes_the_model_in_use(cli):
    assert mendfield.label_settings_of() == mendfield.label_settings_of("gated_crf")
    assert np.sum(refine_labels(ROUGH, PHOTO, color_weight=0).labels != TRUTH) > 0.5 * np.sum(ROUGH != TRUTH)
    expected = refine_labels(ROUGH, PHOTO, model="gated_crf", color_weight=12)
    assert_mended(expected.labels)
    np.save("rough.npy", ROUGH)
    np.save("photo.npy", PHOTO)
    outputs = "-o", "out.npy", "--probabilities", "shares.npy"
    cli("labels", "rough.npy", "--color", "photo.npy", "--color-weight", 12, *outputs)
    assert_array_equal(np.load("shares.npy"), expected.probabilities)


def overeager_examples(count, seed):
    """The true borders are where the probability is 0.8, and the photo does not show them."""
    fields = [ndimage.gaussian_filter(noise((48, 64), 100 * seed + i), 3) for i in range(count)]
    return [(1 / (1 + np.exp(-3 * f / f.std()) / 4), noise(f.shape, 7), f > 0) for f in fields]


@pytest.mark.parametrize("seed", range(3))
def test_training_learns_a_networks_bias(seed):
    *examples, (scores, photo, truth) = overeager_examples(4, seed)
    model = train_labels(examples, model="gated_crf", steps=50, rounds=0, seed=seed)
    figures = model.summary.figures
    assert figures["folds"] == 3
    assert figures["miou"] > max(figures["input_miou"], figures["start_miou"]) + 0.1
    stored = mendfield.Model.from_bytes(model.to_bytes())
    assert stored.shapes["class_costs"] == (2, 2)
    wrong = np.sum(refine_labels(scores, photo, model=stored).labels != truth)
    assert wrong < 0.3 * np.sum((scores > 0.5) != truth)


@pytest.mark.parametrize("model", [None, "gated_crf"])
def test_training_does_not_depend_on_the_threads(model):
    models = [
        train_labels(overeager_examples(2, 0), model=model, steps=5, folds=0, rounds=0, threads=n)
        for n in (1, 2)
    ]
    assert models[0].to_bytes() == models[1].to_bytes()


def test_where_refining_can_only_harm_the_model_changes_nothing():
    model = train_labels([(ROUGH, photo_of(TRUTH, seed), ROUGH) for seed in range(2)], steps=2, rounds=0)
    assert model.summary.figures["miou"] == 1 > model.summary.figures["fitted_miou"]
    assert_array_equal(refine_labels(discs(2), PHOTO, model=model).labels, discs(2))


def test_examples_that_contradict_each_other_leave_the_start():
    (scores, photo, truth), (other, _, _) = overeager_examples(2, 0)
    examples = [(scores, photo, truth), (other, photo, other > 0.2), (ROUGH, PHOTO, TRUTH)]
    figures = train_labels(examples, model="gated_crf", steps=40, rounds=0).summary.figures
    assert figures["miou"] == max(figures["input_miou"], figures["start_miou"]) > figures["fitted_miou"]


def test_a_new_gate_learns_to_spare_what_the_plain_crf_erases():
    examples = [(VESSELS, 2 * VESSELS + noise(X.shape, 0), VESSELS), (ROUGH, PHOTO, TRUTH)]
    model = train_labels(examples, new_gate=True, steps=60, folds=0)
    scan = 2 * VESSELS + noise(X.shape, 1)
    assert iou(refine_labels(VESSELS, scan, model="plain_crf").labels, VESSELS) < 0.5
    assert iou(refine_labels(VESSELS, scan, model=model).labels, VESSELS) > 0.9
    assert_mended(refine_labels(ROUGH, photo_of(TRUTH, 1), model=model).labels)
