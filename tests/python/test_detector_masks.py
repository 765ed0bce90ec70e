"""Masks as detectors give them: in boxes, with padding, as instance maps, and in any type."""

import pickle
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from label_scenes import PHOTO, ROUGH, SOFT, TRUTH, X, Y, assert_mended, iou, photo_of
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import mendfield
from mendfield import refine_labels, refine_masks

BOXES = np.array([[8.5, 13.5, 62.5, 67.5], [65, 27, 112, 74]])
PADDINGS = ["none", "end", "centre"]


def resized(plane, height, width):
    return np.array(Image.fromarray(np.float32(plane)).resize((width, height), Image.Resampling.BOX))


def in_boxes():
    crops = [
        Image.fromarray(np.float32(number == TRUTH)).resize((28, 28), Image.Resampling.BILINEAR, tuple(box))
        for number, box in enumerate(BOXES, 1)
    ]
    return np.stack(crops)[:, None]


def square_logits(mask, padding, side=40):
    spare = np.max(mask.shape) - mask.shape
    pads = {"none": (0, 0), "end": [(0, n) for n in spare], "centre": [(n // 2, n - n // 2) for n in spare]}
    return 12 * resized(np.pad(mask, pads[padding]), side, side) - 6


def cells(count, shift=0):
    """Discs in a square grid, numbered from 1."""
    y, x = np.indices((20 * count, 20 * count))
    inside = np.hypot(y % 20 - 9.5, x % 20 - 9.5 - shift) < 7
    return inside * (y // 20 * count + x // 20 + 1)


@pytest.mark.parametrize("form", ["probabilities", "logits", "labels"])
def test_masks_cover_their_boxes(form):
    masks = {"probabilities": in_boxes(), "logits": 12 * in_boxes() - 6, "labels": in_boxes() > 0.5}[form]
    result = refine_masks(masks, PHOTO, boxes=BOXES, scores_are=form)
    assert min(iou(result.masks[i], i + 1 == TRUTH) for i in range(2)) > 0.98
    assert_array_equal(
        refine_masks(masks[0, 0], PHOTO, boxes=BOXES[0], scores_are=form).masks, result.masks[0]
    )


def test_boxes_may_leave_the_photo_be_empty_or_be_smaller_than_their_masks():
    masks = in_boxes()[[0, 0, 0]]
    boxes = [BOXES[0] - [30, 0, 30, 0], [500, 500, 1e12, 1e12], [7, 7, 7, 7]]
    result = refine_masks(masks, PHOTO[:, 30:], boxes=boxes)
    assert iou(result.masks[0], TRUTH[:, 30:] == 1) > 0.98
    assert not result.masks[1:].any()
    small = refine_masks(in_boxes()[0, 0], PHOTO[1::3, 1::3], boxes=BOXES[0] / 3)
    assert iou(small.masks, TRUTH[1::3, 1::3] == 1) > 0.9
    assert refine_masks(masks[:0], PHOTO, boxes=[]).masks.shape == (0, 90, 120)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"boxes": BOXES[:1]}, "1 boxes for 2 masks"),
        ({"boxes": BOXES[:, :3]}, "must be N x 4"),
        ({"boxes": [[8, 13, 54, 54], [65, 27, 47, 47]]}, r"box 1 is \(65, 27, 47, 47\)"),
        ({"boxes": BOXES * [1, 1, np.nan, 1]}, "box 0"),
        ({"boxes": BOXES / 120}, "must be in pixels"),
        ({"boxes": BOXES, "padding": "end"}, "no padding"),
        ({"padding": "left"}, "none, end, centre"),
    ],
)
def test_bad_boxes_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        refine_masks(in_boxes(), PHOTO, **options)


def test_masks_that_are_pasted_already_are_not_squeezed_into_their_boxes():
    with pytest.raises(ValueError, match="leave out the boxes"):
        refine_masks(SOFT[1:], PHOTO, boxes=BOXES)


@pytest.mark.parametrize("padding", PADDINGS)
@pytest.mark.parametrize("side", [40, 256])
@pytest.mark.parametrize("upright", [False, True])
def test_the_photos_edges_show_the_padding(padding, side, upright):
    truth, photo = (TRUTH.T == 1, PHOTO.transpose(1, 0, 2)) if upright else (TRUTH == 1, PHOTO)
    logits = square_logits(truth, padding, side)
    for refine, field in (refine_masks, "masks"), (refine_labels, "labels"):
        found = refine(logits, photo, scores_are="logits")
        assert any(f"padding is '{padding}'" in sentence for sentence in found.summary.assumptions)
        assert iou(getattr(found, field) > 0, truth) > 0.98
        told = refine(logits, photo, scores_are="logits", padding=padding)
        assert_array_equal(told.probabilities, found.probabilities)


@pytest.mark.parametrize("refine", [refine_masks, refine_labels])
def test_padding_that_the_photo_does_not_show_is_refused(refine):
    mask = square_logits(TRUTH == 1, "end") > 0
    for photo in photo_of(0 * TRUTH), np.zeros_like(PHOTO):
        with pytest.raises(
            ValueError, match=r"40x40 pixels .* 120x90.*set padding .*'end'.*'centre'.*'none'"
        ):
            refine(mask, photo)
    assert refine(mask & False, PHOTO).summary.stop_reason == "completed"


def test_what_lies_in_the_padding_does_not_count():
    padded = np.pad(ROUGH, ((19, 19), (0, 0)), constant_values=114)
    found = refine_labels(padded, PHOTO, padding="centre")
    assert_array_equal(found.probabilities, refine_labels(ROUGH, PHOTO).probabilities)
    assert_array_equal(refine_labels(padded, PHOTO).labels, found.labels)
    with pytest.raises(ValueError, match="padding is for an image"):
        refine_labels(np.stack([ROUGH] * 5), np.stack([PHOTO] * 5), padding="end")


def test_a_networks_stride_is_no_padding():
    blank = np.zeros_like(PHOTO)
    for shape in (6, 8), (11, 15), (12, 15), (23, 30), (89, 120):
        assert refine_masks(resized(TRUTH == 1, *shape), blank).masks.any()


def test_a_large_disc_in_a_small_square_mask():
    y, x = np.indices((240, 320))
    disc = np.hypot(y - 120, x - 160) < 90
    assert iou(refine_masks(resized(disc, 32, 32), photo_of(disc.astype(int))).masks, disc) > 0.98


@pytest.mark.parametrize(("dtype", "ids"), [(np.uint8, [1, 2]), (np.int64, [1, 2]), (np.int32, [7, 26001])])
def test_an_instance_map_gives_its_masks(dtype, ids):
    values = np.array([0, *ids], dtype)
    result = refine_masks(values[ROUGH], PHOTO)
    assert [crop.id for crop in result.crops] == ids
    assert_array_equal(result.masks, refine_masks([ROUGH == 1, ROUGH == 2], PHOTO).masks)
    assert_mended(result.labels, values[TRUTH], values[ROUGH])
    assert_array_equal(refine_masks(1.0 * values[ROUGH], PHOTO, scores_are="labels").labels, result.labels)
    assert_array_equal(pickle.loads(pickle.dumps(result)).labels, result.labels)


@pytest.mark.parametrize(
    ("dtype", "full"), [("u1", 255), ("i4", 255), ("i8", 255), ("u2", 65535), ("i8", 65535)]
)
@pytest.mark.parametrize("form", [None, "probabilities"])
def test_soft_masks_in_whole_numbers(dtype, full, form):
    masks = np.rint(full * SOFT[1:] * [[[1]], [[0.1]]]).astype(dtype)
    found = refine_masks(masks, PHOTO, scores_are=form).masks
    assert_mended(found[0], TRUTH == 1, ROUGH == 1)
    assert not found[1].any()
    assert_array_equal(refine_masks(masks[0], PHOTO, scores_are=form).masks, found[0])
    assert_mended(refine_labels(masks[0], PHOTO, scores_are="probabilities").labels, TRUTH == 1, ROUGH == 1)
    assert_mended(refine_masks(ROUGH == 1, PHOTO, scores_are=form).masks, TRUTH == 1, ROUGH == 1)


@pytest.mark.parametrize(
    "masks",
    [
        np.stack([ROUGH, ROUGH]),
        np.uint8([0, 128, 255])[ROUGH],
        np.int8(20 * SOFT[1] - 10),
        np.uint8(100 * SOFT[1]),
        np.int16(255 * SOFT[1]),
    ],
    ids=["two maps", "three greys", "logits", "percent", "int16"],
)
def test_whole_numbers_that_could_be_either_are_refused(masks):
    with pytest.raises(ValueError, match=r"scores_are.*(probabilities.*labels|labels.*probabilities)"):
        refine_masks(masks, PHOTO)


def test_bfloat16():
    bfloat16 = pytest.importorskip("ml_dtypes").bfloat16
    assert_mended(refine_masks(SOFT[1:].astype(bfloat16), PHOTO.astype(bfloat16)).labels)
    assert_mended(refine_labels(SOFT.astype(bfloat16), PHOTO).labels)


@pytest.mark.parametrize("refine", [refine_masks, refine_labels])
def test_hundreds_of_cells_cost_what_their_pixels_do(refine):
    truth, rough = cells(15), cells(15, 2)
    photo = photo_of(np.sign(truth))
    tracemalloc.start()
    result = refine(rough, photo)
    labels, peak = result.labels, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 30 * rough.size
    assert np.sum(labels != truth) < 0.1 * np.sum(rough != truth)
    assert_array_equal(np.unique(labels), np.unique(truth))
    figures = result.summary.figures
    assert (
        figures["solved_pixels"] < 8 * rough.size
        if refine is refine_masks
        else figures["shared_channels"] < 20
    )


@pytest.mark.parametrize("step", [1, 2])
def test_labels_that_share_channels_get_their_own_probabilities(step):
    truth = cells(9)
    rough = np.where(np.indices(truth.shape)[0] == 50, 999, cells(9, 2))[::step, ::step]
    photo = photo_of(np.sign(truth))
    refine = partial(refine_labels, rough, photo, ignore=999, model="plain_crf")
    result = refine()
    assert "shared_channels" in result.summary.figures
    assert np.mean(result.labels != truth) < 0.03
    assert_array_equal(result.classes[result.probabilities.argmax(0)], result.labels)
    assert_allclose(result.probabilities.sum(0), 1, atol=1e-5)
    assert_array_equal(refine(probabilities=False).labels, result.labels)


def test_the_cells_of_a_volume_share_channels():
    z, y, x = np.indices((24, 64, 64))
    truth = z // 8 * 64 + y // 8 * 8 + x // 8
    result = refine_labels(truth, (z // 8 + y // 8 + x // 8) % 2, probabilities=False)
    assert result.summary.figures["shared_channels"] < 64
    assert np.mean(result.labels == truth) > 0.99


@pytest.mark.parametrize("slices", [1, 4])
def test_nan_round_a_scan_is_padding(slices):
    inside = np.hypot((Y - 45) / 44, (X - 60) / 59) < 1
    scan = np.squeeze([np.where(inside, PHOTO[..., 0], np.nan)] * slices)
    rough, truth = (np.squeeze([labels] * slices) for labels in (ROUGH, TRUTH))
    result = refine_labels(rough, scan)
    assert_mended(result.labels, truth, rough)
    assert "The guide's NaN is padding." in result.summary.assumptions
    assert np.isfinite(refine_labels(rough, scan * np.nan).probabilities).all()


def test_the_command_takes_boxes_and_padding(cli, refusal):
    Image.fromarray(PHOTO).save("photo.png")
    np.savez("found.npz", masks=in_boxes(), boxes=BOXES)
    cli("masks", "found.npz", "--boxes", "found.npz", "--color", "photo.png", "-o", "out.npy")
    assert_array_equal(np.load("out.npy"), 255 * refine_masks(in_boxes(), PHOTO, boxes=BOXES).masks)
    np.save("logits.npy", square_logits(TRUTH == 1, "centre"))
    Image.fromarray(0 * PHOTO).save("black.png")
    for command in "masks", "labels":
        given = command, "logits.npy", "--scores-are", "logits", "-o", f"{command}.png"
        assert "--padding" in refusal(*given, "--color", "black.png")
        cli(*given, "--color", "black.png", "--padding", "centre")
        assert iou(np.array(Image.open(f"{command}.png")) > 0, TRUTH == 1) > 0.9


def test_the_command_takes_folders_with_frames_that_have_no_mask(cli):
    for folder in "masks", "boxes", "images":
        Path(folder).mkdir()
    for count in 0, 2:
        np.save(f"masks/{count}.npy", in_boxes()[:count])
        np.save(f"boxes/{count}.npy", BOXES[:count])
        Image.fromarray(PHOTO).save(f"images/{count}.png")
    cli("masks", "masks", "--boxes", "boxes", "--color", "images", "-o", "out")
    assert [np.load(f"out/{count}.npy").shape for count in (0, 2)] == [(0, 90, 120), (2, 90, 120)]
    np.savez_compressed("none.npz", masks=np.zeros((0, 90, 120), bool))
    cli("masks", "none.npz", "--color", "images/0.png", "-o", "none.npy")
    assert np.load("none.npy").shape == (0, 90, 120)


def test_the_command_returns_an_instance_map_for_one(cli):
    rough = np.uint16(cells(9, 2) * 10)
    photo = photo_of(np.sign(cells(9)))
    Image.fromarray(rough).save("cells.png")
    Image.fromarray(photo).save("photo.png")
    cli("masks", "cells.png", "--color", "photo.png", "-o", "out.png")
    assert_array_equal(mendfield.read_labels("out.png")[0], refine_masks(rough, photo).labels)
    cli("labels", "cells.png", "--color", "photo.png", "-o", "all.png", "--probabilities", "shares.npy")
    assert_allclose(np.load("shares.npy"), refine_labels(rough, photo).probabilities)
