"""The default model on masks as detectors give them, its probabilities, and its alpha."""

import numpy as np
import pytest
from label_scenes import PHOTO, ROUGH, TRUTH, iou
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage, special

import mendfield
from mendfield import cut_out, refine_labels, refine_masks

RED, BLUE = np.array([200, 40, 40]), np.array([40, 60, 190])


def noise(shape, width=0, seed=0):
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), width)
    return values / values.std()


def depth_in_disc(zoom=1.0, shift=0):
    """In pixels of 640x480."""
    y, x = np.indices((round(480 * zoom), round(640 * zoom))) / zoom
    return 120 - np.hypot(y - 240, x - 260 - shift)


def photo_of(cover, grain=4):
    colors = cover[..., None] * RED + (1 - cover[..., None]) * BLUE
    return np.clip(colors + grain * noise(colors.shape), 0, 255).astype(np.uint8)


def pieces_and_holes(mask):
    return ndimage.label(mask)[1], ndimage.label(~mask)[1] - 1


@pytest.mark.parametrize("zoom", [0.5, 1, 2])
def test_a_patch_of_doubt_does_not_grow(zoom):
    truth = depth_in_disc(zoom) > 0
    logits = np.clip(depth_in_disc(0.25) / 2, -8, 8)
    logits[20:100, 110:150] = special.logit(0.38) + 0.4 * noise((80, 40), 1)
    given = ndimage.zoom(logits, 4 * zoom, order=1, mode="nearest", grid_mode=True)
    masks = refine_masks(given, photo_of(truth), scores_are="logits").masks
    assert np.sum(masks & ~truth) < 0.5 * np.sum((given > 0) & ~truth)


@pytest.mark.parametrize("seed", range(3))
def test_doubt_that_follows_the_texture_grows_no_specks_or_holes(seed):
    truth, texture = depth_in_disc(0.5) > 0, noise((240, 320), 4, seed)
    photo = np.clip(photo_of(truth) + 25 * texture[..., None], 0, 255).astype(np.uint8)
    leads = np.tanh(depth_in_disc(0.5, 3) / 4) * np.clip(0.5 + 0.17 * texture, 0.03, 1)
    masks = refine_masks(0.5 + leads / 2, photo).masks
    assert pieces_and_holes(masks) == (1, 0)
    assert iou(masks, truth) > 0.99


def test_faint_scores_keep_their_winner():
    truth = depth_in_disc(0.5) > 0
    cosines = 0.25 + 0.25 * special.expit(depth_in_disc(0.5, 4) / 4)
    for background in np.full(truth.shape, 0.3), 0.75 - cosines:
        labels = refine_labels(np.stack([background, cosines]), photo_of(truth), scores_are="logits").labels
        assert iou(labels == 1, truth) > 0.98


@pytest.mark.parametrize("zoom", [0.5, 1, 3])
def test_a_mask_that_is_twelve_pixels_off_is_mended_at_any_size(zoom):
    truth = depth_in_disc(zoom) > 0
    assert iou(refine_masks(depth_in_disc(zoom, 12) > 0, photo_of(truth)).masks, truth) > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_a_solid_mask_on_texture_stays_one_solid_piece(seed):
    texture = noise((480, 640, 3), (2, 2, 0), seed)
    photo = np.clip(128 + 40 * texture + 25 * (depth_in_disc() > 0)[..., None], 0, 255).astype(np.uint8)
    assert pieces_and_holes(refine_masks(depth_in_disc(shift=4) > 0, photo).masks) == (1, 0)


def test_a_mask_that_nearly_fills_the_photo_keeps_the_things_on_it():
    y, x = np.indices((240, 320))
    doubt = 0.55 * np.exp(-(((x - 100) / 6) ** 2) - ((y - 60) / 50) ** 2)
    assert refine_masks(1 - doubt, photo_of((x > 150) & (y > 140))).masks.mean() > 0.98


def test_wrong_pixels_are_seldom_called_certain():
    truth = depth_in_disc() > 0
    photo = 128 + 30 * noise((480, 640, 3), (2, 2, 0)) + 20 * truth[..., None]
    result = refine_masks(special.expit(depth_in_disc(shift=6) / 2), photo)
    wrong = result.probabilities[result.masks != truth]
    assert wrong.size > 100
    assert np.mean(abs(wrong - 0.5) > 0.49) < 0.1


def test_the_labels_numbers_do_not_matter():
    order = np.array([2, 0, 1])
    first, second = (refine_labels(labels, PHOTO) for labels in (ROUGH, order[ROUGH]))
    assert_array_equal(order[first.labels], second.labels)
    assert_allclose(first.probabilities, second.probabilities[order], atol=1e-6)
    assert_array_equal(refine_labels(ROUGH == 1, PHOTO).labels, ~refine_labels(ROUGH != 1, PHOTO).labels)


def test_a_volume_no_guide_and_a_changed_setting_go_to_the_gate():
    volume, scan = np.stack([ROUGH] * 5), np.stack([PHOTO[..., 0]] * 5)
    for inputs, settings in (
        ((volume, scan), {}),
        ((ROUGH, None), {}),
        ((ROUGH, PHOTO), {"color_width": 0.05}),
    ):
        found, expected = (refine_labels(*inputs, model=name, **settings) for name in (None, "gated_crf"))
        assert_array_equal(found.probabilities, expected.probabilities)
    assert any("in place of the network" in sentence for sentence in found.summary.assumptions)


COVER = np.clip(depth_in_disc(0.5) / 10 + 0.5, 0, 1)
RIM = (COVER > 0.2) & (COVER < 0.8)


def test_alpha_follows_a_soft_rim_and_changes_no_mask():
    masks = [depth_in_disc(0.5, 4) > 0, np.zeros(COVER.shape, bool)]
    plain, result = (refine_masks(masks, photo_of(COVER, 1), alpha=alpha) for alpha in (False, True))
    assert plain.alpha is None
    assert_array_equal(result.probabilities, plain.probabilities)
    assert abs(result.alpha[0] - COVER)[RIM].mean() < 0.5 * abs(result.masks[0] - COVER)[RIM].mean()
    assert abs(result.alpha[0] - COVER)[COVER.round() == COVER].mean() < 0.002
    assert not result.alpha[1].any()


def test_alpha_needs_a_network():
    with pytest.raises(ValueError, match="alpha comes from a network"):
        refine_masks(ROUGH == 1, PHOTO, model="gated_crf", alpha=True)


@pytest.mark.parametrize("unit", [np.uint8(1), np.uint16(257), 1 / 255, 1.0])
def test_a_cutout_has_the_objects_colour_in_its_rim(unit):
    photo = photo_of(COVER, 1)
    picture = cut_out(photo * unit, COVER)
    assert_array_equal(picture[COVER == 1, :3], photo[COVER == 1])
    assert abs(picture[RIM, :3] - RED).mean() < 4
    assert_allclose(picture[..., 3], 255 * COVER, atol=0.51)


def test_a_cutout_refuses_an_alpha_that_does_not_fit():
    for alpha, reason in (COVER[1:], "photo's 320x240 pixels"), (2 * COVER, "within 0 and 1"):
        with pytest.raises(ValueError, match=reason):
            cut_out(photo_of(COVER), alpha)


def test_the_command_writes_alpha_and_a_cutout(cli):
    photo, mask = photo_of(COVER), depth_in_disc(0.5, 4) > 0
    Image.fromarray(photo).save("photo.png")
    Image.fromarray(mask).save("mask.png")
    cli("masks", "mask.png", "--color", "photo.png", "-o", "out.png", "--alpha", "a.png", "--cutout", "c.png")
    alpha = refine_masks(mask, photo, alpha=True).alpha
    assert_allclose(np.array(Image.open("a.png")), 255 * alpha, atol=0.51)
    assert_array_equal(np.array(Image.open("c.png")), cut_out(photo, alpha))


def test_training_adapts_the_network_to_a_truth_that_lies_outside_the_edge():
    def example(shift):
        depth = depth_in_disc(0.25, shift)
        return depth > 0, photo_of(depth > 0), depth > -10

    model = mendfield.train_labels([example(0), example(30)], folds=0)
    scores, photo, truth = example(90)
    result = refine_labels(scores, photo, model=mendfield.Model.from_bytes(model.to_bytes()))
    assert "network_pixels" in result.summary.figures
    assert np.sum(result.labels != truth) < 0.5 * np.sum(refine_labels(scores, photo).labels != truth)


def test_python_trains_a_network_from_regions_and_from_scores():
    examples = [(None, PHOTO, TRUTH), (ROUGH, PHOTO, TRUTH)]
    first, second = (
        mendfield.train_masks(examples, start="border_net", steps=2, batch=2, weights=weights, pasted=0)
        for weights in ([1, 1e-9], [1e-9, 1])
    )
    assert first.shapes == mendfield.load_model("border_net").shapes
    assert first.to_bytes() != second.to_bytes()
    with pytest.raises(ValueError, match="1 weights for 2 examples"):
        mendfield.train_masks(examples, weights=[1])


def test_the_command_trains_a_network(cli, refusal, tmp_path):
    for part, image in ("images", photo_of(TRUTH > 0)), ("truth", TRUTH), ("probability", 255 * (ROUGH > 0)):
        (tmp_path / "real" / part).mkdir(parents=True)
        Image.fromarray(image.astype(np.uint8)).save(tmp_path / "real" / part / "0.png")
    cli("train", "masks", tmp_path / "real", "--steps", 2, "--batch", 1, "-o", "new.safetensors")
    assert mendfield.load_model("new.safetensors").shapes == mendfield.load_model("border_net").shapes
    assert "no examples" in refusal("train", "masks", tmp_path / "real/images", "-o", "none.safetensors")
