"""Shape completion without training, and at other sizes than a model learned."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import mendfield
from mendfield import complete_shape


def places(zoom):
    return (np.indices((round(64 * zoom),) * 2) + 0.5) / zoom


def ring(radius=21, zoom=1):
    return abs(np.hypot(*places(zoom) - 32) - radius) < 4


def box(top=6, left=10, side=22, zoom=1):
    y, x = places(zoom)
    return (top < y) & (y < top + side) & (left < x) & (x < left + side)


def wrong(labels, truth, hole):
    assert_array_equal(labels[~hole], truth[~hole])
    return np.mean(labels[hole] != truth[hole])


def wrong_by_nearest(truth, hole):
    return wrong(truth[tuple(ndimage.distance_transform_edt(hole, None, False, True))], truth, hole)


@pytest.fixture(scope="module")
def rings():
    return mendfield.train_shapes([ring(radius) for radius in range(14, 28, 2)], steps=40, holes=16)


@pytest.mark.parametrize("zoom", [1, 4, 10])
@pytest.mark.parametrize("inverted", [False, True])
def test_the_built_in_model_continues_a_ring_of_any_size(zoom, inverted):
    truth, hole = ring(zoom=zoom) ^ inverted, box(zoom=zoom)
    labels = complete_shape(truth & ~hole, hole).labels
    assert labels.dtype == bool
    assert wrong(labels, truth, hole) < 0.5 * wrong_by_nearest(truth, hole)


@pytest.mark.parametrize("method", ["votes", "paper"])
def test_the_built_in_model_takes_any_classes(method):
    truth, hole = np.select([ring(), np.hypot(*places(1) - 32) < 21], [300, -5], 7), box()
    result = complete_shape(np.where(hole, 99, truth), hole, method=method)
    assert_array_equal(result.classes, [-5, 7, 300])
    assert wrong(result.labels, truth, hole) < (0.4 if method == "votes" else 1.1) * wrong_by_nearest(
        truth, hole
    )
    assert_allclose(result.probabilities.sum(0), 1, atol=1e-5)
    assert_array_equal(result.classes[result.probabilities.argmax(0)], result.labels)
    assert_array_equal(
        complete_shape(truth, hole, method=method, threads=1).probabilities, result.probabilities
    )


def test_holes_are_grey_or_nan_unless_they_are_given():
    expected = complete_shape(ring(), box()).labels
    assert_array_equal(complete_shape(np.where(box(), 128, 255 * ring())).labels, 255 * expected)
    assert_array_equal(complete_shape(np.where(box(), np.nan, ring())).labels, expected)
    for unclear in np.where(box(), 255, ring()), np.where(box(), 2, ring()), 128 * ring():
        with pytest.raises(ValueError, match="say where its holes are"):
            complete_shape(unclear)
    with pytest.raises(ValueError, match="more than 64 different values"):
        complete_shape(np.arange(64 * 64).reshape(64, 64), box())
    with pytest.raises(ValueError, match="every pixel of the mask is missing"):
        complete_shape(ring(), np.ones((64, 64)))
    assert_array_equal(complete_shape(np.full((64, 64), 3), box()).labels, 3)


@pytest.mark.parametrize("seed", range(10))
def test_any_holes_keep_known_pixels_and_get_probabilities(seed):
    random = np.random.default_rng(seed)
    shape = random.integers(1, [4, 30, 120][seed % 3], 2)
    truth = np.digitize(ndimage.gaussian_filter(random.normal(size=shape), 4), [-0.03, 0.03])
    hole = random.random(shape) < [0.02, 0.5, 0.999][seed // 3 % 3]
    hole[shape[0] // 3 :, shape[1] // 2 :] = True
    hole[0, 0] = False
    result = complete_shape(truth, hole, scale=[None, None, 0.5, 64][seed % 4])
    assert_array_equal(result.labels[~hole], truth[~hole])
    assert_allclose(result.probabilities.sum(0), 1, atol=1e-5)


def test_a_small_hole_beside_a_wide_one_keeps_its_detail():
    truth, wide = np.pad(ring(zoom=6), ((0, 0), (0, 64))), np.pad(box(zoom=6), ((0, 0), (0, 64)))
    truth[:64, -64:] = abs(np.subtract(*places(1))) < 2
    small = np.zeros_like(wide)
    small[:64, -64:] = box(24, 24, 16)
    labels = complete_shape(truth, wide | small).labels
    assert_array_equal(labels[small], complete_shape(truth, small).labels[small])
    assert np.mean(labels[wide] != truth[wide]) < 0.4 * wrong_by_nearest(truth, wide)


@pytest.mark.parametrize("zoom", [0.5, 2, 4])
def test_a_trained_model_finds_the_scale_of_a_mask(rings, zoom):
    truth, hole = ring(zoom=zoom), box(zoom=zoom)
    result = complete_shape(truth & ~hole, hole, rings)
    assert 1 / 1.6 < result.summary.figures["scale"] / zoom < 1.6
    assert wrong(result.labels, truth, hole) < 0.6 * wrong_by_nearest(truth, hole)


def test_a_mask_of_the_learned_size_needs_no_trials(rings):
    result = complete_shape(ring(), box(), rings)
    assert "trials" not in result.summary.times
    assert_array_equal(result.probabilities, complete_shape(ring(), box(), rings, scale=1).probabilities)
    with pytest.raises(ValueError, match="scale is 0"):
        complete_shape(ring(), box(), rings, scale=0)


def test_a_model_that_suits_no_scale_gives_way_to_the_nearest_pixel():
    stripes = mendfield.train_shapes([np.indices((64, 64))[1] // 2 % 2 == 0], steps=20, holes=8)
    truth, hole = places(1)[0] > 30, box(20, 20)
    result = complete_shape(truth, hole, stripes)
    assert wrong(result.labels, truth, hole) <= wrong_by_nearest(truth, hole) + 0.01
    assert wrong(complete_shape(truth, hole, stripes, scale=1).labels, truth, hole) > 0.1


def test_the_commands_need_no_model_and_train_a_general_one(cli, refusal):
    Path("masks").mkdir()
    Image.fromarray(ring()).save("masks/ring.png")
    Image.fromarray(np.uint8(np.where(box(), 128, 255 * ring()))).save("grey.png")
    cli("shape", "grey.png", "-o", "out.png", "--preview", "preview.png", "--scale", 1.5)
    assert_array_equal(np.array(Image.open("out.png")), 255 * complete_shape(ring(), box(), scale=1.5).labels)
    train = "train", "shapes", "masks", "--general", "--steps", 2, "--holes", 1, "-o"
    cli(*train, "general.safetensors")
    assert_array_equal(complete_shape(3 + ring(), box(), "general.safetensors").classes, [3, 4])
    Image.open("grey.png").save("masks/three.png")
    assert "masks of two" in refusal(*train, "other.safetensors")
