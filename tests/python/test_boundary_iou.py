"""Boundary IoU against its definition by erosion."""

import json

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from mendfield import evaluate_labels


def by_erosion(result, truth, band):
    square = np.ones((1,) * (truth.ndim - 2) + (2 * band + 1,) * 2, bool)
    found, wanted = (mask & ~ndimage.binary_erosion(mask, square) for mask in (result, truth))
    return np.sum(found & wanted) / np.sum(found | wanted)


def blobs(shape):
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=shape), 6)
    truth = np.digitize(noise / noise.std(), [-0.5, 0.5]).astype(np.uint8)
    return np.roll(truth, 1, -1), truth


@pytest.mark.parametrize(("shape", "band"), [((40, 50), 1), ((480, 640), 4)])
def test_it_is_the_mean_over_the_classes_but_the_background(shape, band):
    result, truth = blobs(shape)
    each = [by_erosion(result == label, truth == label, band) for label in (1, 2)]
    assert evaluate_labels(result, truth).scores["boundary_iou"] == pytest.approx(np.mean(each))
    assert evaluate_labels(result == 1, truth == 1).scores["boundary_iou"] == pytest.approx(each[0])


def test_pixels_that_are_not_scored_belong_to_neither_mask():
    result, truth = blobs((200, 300))
    scores = evaluate_labels(result > 0, truth, invalid=2).scores
    assert scores["boundary_iou"] == pytest.approx(by_erosion((result > 0) & (truth != 2), truth == 1, 2))


def test_empty_masks():
    _, truth = blobs((40, 50))
    assert evaluate_labels(0 * truth, 0 * truth).scores["boundary_iou"] == 1
    assert evaluate_labels(0 * truth, truth).scores["boundary_iou"] == 0


def test_the_command_gives_it(cli):
    result, truth = (labels == 1 for labels in blobs((200, 300)))
    Image.fromarray(result).save("result.png")
    Image.fromarray(truth).save("truth.png")
    report = json.loads(cli("evaluate", "result.png", "truth.png", "--task", "labels", "--json").stdout)
    assert report["mean"]["boundary_iou"] == pytest.approx(by_erosion(result, truth, 2))


def test_each_mask_of_a_stack_has_its_own_rim(cli):
    result, truth = (labels == 1 for labels in blobs((8, 100, 120)))
    np.save("result.npy", result)
    np.save("truth.npy", truth)
    report = json.loads(cli("evaluate", "result.npy", "truth.npy", "--task", "labels", "--json").stdout)
    assert report["mean"]["boundary_iou"] == pytest.approx(by_erosion(result, truth, 1))
