"""Label refinement, with the inputs that trip up users of other tools."""

import json
import multiprocessing
import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from label_scenes import PHOTO, ROUGH, SOFT, TRUTH, X, Y, assert_mended, discs, photo_of
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import mendfield
from mendfield import refine_labels

FIXTURE = Path(__file__).parents[1] / "fixtures/labels.safetensors"


def test_labels_probabilities_and_logits_all_snap_to_the_photo():
    from_probabilities = refine_labels(SOFT, PHOTO)
    assert_mended(from_probabilities.labels)
    assert_mended(refine_labels(ROUGH, PHOTO).labels)
    with np.errstate(divide="ignore"):
        logits = np.log(SOFT).transpose(1, 2, 0) + 50
    from_logits = refine_labels(logits, PHOTO, scores_are="logits", label_axis=-1)
    assert_allclose(from_logits.probabilities.transpose(2, 0, 1), from_probabilities.probabilities, atol=1e-3)
    assert_allclose(from_probabilities.probabilities.sum(0), 1, atol=1e-5)


def test_transposed_reversed_read_only_and_half_precision_arrays():
    expected = refine_labels(SOFT, PHOTO).probabilities
    scores = np.asfortranarray(SOFT[:, ::-1], np.float64)[:, ::-1]
    scores.flags.writeable = False
    assert_array_equal(refine_labels(scores, np.asfortranarray(PHOTO), threads=1).probabilities, expected)
    assert_mended(refine_labels(SOFT.astype(np.float16), PHOTO).labels)


@pytest.mark.parametrize(
    "guide",
    [
        PHOTO[..., 0],
        np.dstack([PHOTO, np.full(TRUTH.shape, 255, np.uint8)]),
        np.dstack([PHOTO, PHOTO[..., :1]]),
        PHOTO / 255,
        PHOTO.astype(np.uint16) * 257,
        PHOTO[..., 0] * 10.0 - 3000,
        PHOTO @ np.random.default_rng(1).normal(size=(3, 40)),
    ],
    ids=["grey", "alpha", "four", "float", "16-bit", "any-unit", "forty"],
)
def test_a_guide_of_any_channels_and_type(guide):
    assert_mended(refine_labels(ROUGH, guide).labels)


def test_swapped_axes_raise_with_both_shapes():
    with pytest.raises(ValueError, match=r"\(120, 90, 3\).*\(3, 90, 120\)"):
        refine_labels(SOFT, PHOTO.transpose(1, 0, 2))
    with pytest.raises(ValueError, match=r"\(90, 120, 3\).*\(90, 120, 3\) with labels on axis 0"):
        refine_labels(SOFT.transpose(1, 2, 0), PHOTO)


def test_one_sigmoid_channel_is_two_labels():
    for scores, form in (SOFT[1], None), (SOFT[1:2], None), (8 * SOFT[1] - 4, "logits"):
        result = refine_labels(scores, PHOTO, scores_are=form)
        assert result.probabilities.shape == (2, 90, 120)
        assert_mended(result.labels, TRUTH == 1, ROUGH == 1)


def test_bad_values_raise_and_name_the_pixel():
    scores, guide = SOFT.copy(), PHOTO.astype(float)
    scores[2, 70, 5], guide[3, 4, 1] = np.nan, np.inf
    with pytest.raises(ValueError, match="label 2 is nan at row 70, column 5"):
        refine_labels(scores, PHOTO)
    with pytest.raises(ValueError, match="color is inf at row 3, column 4"):
        refine_labels(SOFT, guide)
    with pytest.raises(ValueError, match="logits"):
        refine_labels(5 * SOFT, PHOTO)


def test_probabilities_of_zero_and_labels_that_cannot_win():
    scores = np.zeros((150, *TRUTH.shape), np.float32)
    scores[[7, 8, 140]] = np.eye(3)[ROUGH].transpose(2, 0, 1)
    scores[:, 0, 0] = 0
    result = refine_labels(scores, PHOTO)
    assert result.summary.figures["contending_labels"] == 3
    assert_mended(result.labels, np.array([7, 8, 140])[TRUTH], scores.argmax(0))
    assert_array_equal(result.classes[result.probabilities.argmax(0)], result.labels)


@pytest.mark.parametrize("width", [0, 1e-10, np.nan])
@pytest.mark.parametrize("name", ["color_width", "position_width", "smooth_width"])
def test_a_width_of_nothing_raises(name, width):
    with pytest.raises(ValueError, match=name):
        refine_labels(ROUGH, PHOTO, **{name: width})


def test_a_huge_image_and_a_misspelt_option_are_refused():
    with pytest.raises(ValueError, match="the limit is"):
        refine_labels(
            np.broadcast_to(np.uint8(0), (30000, 30000)), np.broadcast_to(np.uint8(0), (30000, 30000, 3))
        )
    with pytest.raises(TypeError, match="colour_width"):
        refine_labels(ROUGH, PHOTO, colour_width=1)


@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1), (1, 1, 3), (2, 2, 2)])
@pytest.mark.parametrize("geodesic", [0, 1])
def test_tiny_inputs(shape, geodesic):
    ramp = np.arange(np.prod(shape)).reshape(shape)
    halves = ramp >= ramp.size / 2
    result = refine_labels(halves, halves, geodesic=geodesic)
    assert_array_equal(result.labels, halves)
    assert_array_equal(refine_labels(halves, halves, model="plain_crf", geodesic=geodesic).labels, halves)


def test_spacing_decides_how_far_slices_pull_on_each_other():
    volume = np.zeros((9, 30, 30), np.uint8)
    volume[4] = 1
    refine = partial(refine_labels, model="plain_crf", balance=0)
    assert not refine(volume, spacing=(1, 1, 1)).labels.any()
    assert_array_equal(refine(volume, spacing=(2, 0.1, 0.1)).labels, volume)
    assert not refine(volume.astype(float), np.zeros(volume.shape)).labels.any()


@pytest.mark.parametrize(
    "values", [np.uint8([0, 1]), np.uint8([0, 255]), np.int64([-7, 10**6]), np.array([False, True])]
)
def test_the_same_values_come_back(values):
    result = refine_labels(values[(ROUGH == 1).astype(int)], PHOTO)
    assert result.labels.dtype == values.dtype
    assert_array_equal(result.classes, values)
    assert_mended(result.labels == values[1], TRUTH == 1, ROUGH == 1)


def test_a_thin_part_survives():
    truth = (abs(X - 60) < 25) & (Y > 50) | (abs(Y - X / 2 - 5) < 1.2)
    assert_array_equal(refine_labels(truth, photo_of(truth.astype(int))).labels, truth)


def test_scribbles_spread_to_the_whole_image_and_stay():
    scribbles = np.full(TRUTH.shape, 255, np.uint8)
    scribbles[2, :5], scribbles[40, 30:36], scribbles[50, 88] = 0, 1, 2
    assert_array_equal(refine_labels(scribbles, PHOTO, ignore=255).labels, TRUTH)
    scribbles[41, 33] = 2
    assert refine_labels(scribbles, PHOTO, ignore=255).labels[41, 33] == 2


def test_depth_with_holes_separates_what_colour_cannot():
    depth = np.array([3000, 1000, 1500], np.uint16)[TRUTH]
    depth[np.random.default_rng(2).random(depth.shape) < 0.1] = 0
    flat = photo_of(0 * TRUTH)
    result = refine_labels(ROUGH, flat, depth=depth)
    assert np.sum(result.labels != TRUTH) < 0.3 * np.sum(refine_labels(ROUGH, flat).labels != TRUTH)
    assert any("depth map was completed" in sentence for sentence in result.summary.assumptions)


def test_the_geodesic_kernel_keeps_labels_from_leaking_across_a_wall():
    distance = np.hypot(Y - 45, X - 60)
    guide = np.where(abs(distance - 8) < 1.5, 255, 0)
    island, inside = distance < 8, distance < 6
    assert not refine_labels(island, guide, model="plain_crf", smooth_weight=0).labels[inside].any()
    assert refine_labels(island, guide, model="plain_crf", smooth_weight=0, geodesic=1).labels[inside].all()


def shifted_examples(count):
    """Their borders are further off than the default settings mend."""
    return [(discs(7 + seed % 2), photo_of(TRUTH, seed), TRUTH) for seed in range(count)]


def test_training_gains_on_examples_left_out():
    examples = shifted_examples(4)
    model = mendfield.train_labels(examples, model="plain_crf", rounds=1, color_weight=2)
    figures = model.summary.figures
    assert (figures["fitted_examples"], figures["left_out_examples"]) == (3, 1)
    assert figures["input_miou"] < figures["start_miou"] < figures["miou"] - 0.03
    settings = mendfield.label_settings_of(model)
    scores, photo, _ = examples[0]
    assert_array_equal(
        refine_labels(scores, photo, model=model).labels,
        refine_labels(scores, photo, model="plain_crf", **settings).labels,
    )
    with pytest.raises(ValueError, match="kind 'labels'"):
        refine_labels(scores, photo, model="gated")


def test_a_saved_model_of_the_first_format_gives_the_same_results():
    """The fixture is `train_labels(shifted_examples(4), model="plain_crf", rounds=1, color_weight=2)`."""
    probabilities = refine_labels(SOFT, X + Y, model=FIXTURE).probabilities[1]
    assert_allclose(probabilities[38:42, 11:17], np.loadtxt(FIXTURE.with_suffix(".txt")), atol=2e-3)


def test_a_forked_pool_works_after_a_call_and_results_pickle():
    expected = refine_labels(ROUGH, PHOTO)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        results = pool.starmap_async(refine_labels, [(ROUGH, PHOTO)] * 2).get(60)
    assert_array_equal(results[1].probabilities, expected.probabilities)
    model = mendfield.load_model(FIXTURE)
    assert mendfield.label_settings_of(pickle.loads(pickle.dumps(model))) == mendfield.label_settings_of(
        model
    )


def test_a_palette_png_keeps_its_palette_and_loses_its_ignored_pixels(cli):
    palette = [0, 0, 0, 128, 0, 0, 0, 128, 0] + [224] * 253 * 3
    rough = Image.fromarray(np.where(ROUGH != TRUTH, 255, ROUGH).astype(np.uint8))
    rough.putpalette(palette)
    rough.save("rough.png")
    Image.fromarray(PHOTO).save("photo.png")
    cli(
        "labels",
        "rough.png",
        "--color",
        "photo.png",
        "--ignore",
        255,
        "-o",
        "out.png",
        "--preview",
        "preview.png",
    )
    assert Image.open("out.png").getpalette() == palette
    assert_mended(np.array(Image.open("out.png")))
    assert (
        len(np.unique(np.array(Image.open("preview.png")).reshape(-1, 3), axis=0)) > 1000
    )  # The photo's noise.


def test_the_command_reads_arrays_of_images_and_volumes(cli, refusal):
    np.save("soft.npy", SOFT)
    np.save("photo.npy", PHOTO)
    cli(
        "labels",
        "soft.npy",
        "--color",
        "photo.npy",
        "-o",
        "out.png",
        "--probabilities",
        "p.npy",
        "--contrast",
        0,
    )
    assert_array_equal(np.load("p.npy"), refine_labels(SOFT, PHOTO, contrast=0).probabilities)
    assert "(90, 120, 3)" in refusal(
        "labels", "soft.npy", "--label-axis", -1, "--color", "photo.npy", "-o", "o.png"
    )
    assert "lossy" in refusal("labels", "soft.npy", "-o", "out.jpg")

    np.save("volume.npy", np.stack([ROUGH] * 3))
    np.save("scan.npy", np.stack([PHOTO[..., 0]] * 3))
    cli(
        "labels",
        "volume.npy",
        "--color",
        "scan.npy",
        "--spacing",
        "4,1,1",
        "-o",
        "out.npy",
        "--preview",
        "v.png",
    )
    assert_mended(np.load("out.npy")[1])


def test_the_commands_train_on_a_folder_and_refine_one(cli, refusal):
    Path("set").mkdir()
    assert "holds no examples" in refusal("train", "labels", "set", "-o", "m.safetensors")
    for number, example in enumerate(shifted_examples(3)):
        for part, array in zip(("scores", "images", "truth"), example, strict=True):
            Path("set", part).mkdir(exist_ok=True)
            Image.fromarray(array.astype(np.uint8)).save(f"set/{part}/{number}.png")
    start = "--model", "plain_crf", "--color-weight", 2
    report = cli("train", "labels", "set", "-o", "m.safetensors", "--rounds", 1, *start, "--json")
    figures = json.loads(report.stdout)["figures"]
    assert figures["miou"] > figures["start_miou"]
    cli("labels", "set/scores", "--color", "set/images", "--model", "m.safetensors", "-o", "out")
    expected = refine_labels(*shifted_examples(3)[2][:2], model="m.safetensors").labels
    assert_array_equal(np.array(Image.open("out/2.png")), expected)
    assert "color_weight" in cli("inspect", "m.safetensors", "-o", "kernels.png").stdout
