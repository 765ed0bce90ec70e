"""Shape completion from Python and the command line, on rings."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import mendfield

FIXTURE = Path(__file__).parents[1] / "fixtures/shapes.safetensors"


def ring(radius, side=64):
    return abs(np.hypot(*np.indices((side, side)) - side / 2) - radius) < 4


def box(top, left, side):
    hole = np.zeros((64, 64), bool)
    hole[top : top + side, left : left + side] = True
    return hole


TRUTH, HOLE = ring(21), box(6, 10, 22)


@pytest.fixture(scope="module")
def model():
    return mendfield.train_shapes([ring(radius) for radius in range(14, 28, 2)], steps=40, holes=16)


def test_the_default_beats_the_paper_which_beats_the_nearest_pixel(model):
    given = TRUTH & ~HOLE
    nearest = given[tuple(ndimage.distance_transform_edt(HOLE, return_distances=False, return_indices=True))]
    paper = mendfield.complete_shape(given, HOLE, model, method="paper").labels
    votes = mendfield.complete_shape(given, HOLE, model).labels
    with_crf = mendfield.complete_shape(given, HOLE, model, weight=1).labels
    wrong = [np.sum(labels != TRUTH) for labels in (votes, with_crf, paper, nearest)]
    assert max(wrong[:2]) < wrong[2] < wrong[3]


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.int64, np.float16])
def test_results_keep_the_dtype_and_pickle(model, dtype):
    result = pickle.loads(pickle.dumps(mendfield.complete_shape(TRUTH.astype(dtype).T, HOLE, model)))
    assert result.labels.dtype == result.classes.dtype == (np.float32 if dtype == np.float16 else dtype)
    assert_array_equal(result.labels[~HOLE], TRUTH.T[~HOLE])
    assert_array_equal(result.classes[result.probabilities.argmax(0)], result.labels)
    assert_allclose(result.probabilities.sum(0), 1, atol=1e-5)


def test_nothing_missing_changes_nothing(model):
    assert_array_equal(mendfield.complete_shape(TRUTH, np.zeros_like(HOLE), model).labels, TRUTH)


def test_the_dictionary_holds_each_patchs_own_surroundings(model):
    dictionary = mendfield.dictionary_of(model, 5)
    assert (dictionary.classes, dictionary.background, len(dictionary.entries)) == ([0, 1], 0, 5)
    for patch, _, surroundings in dictionary.entries:
        assert_allclose(surroundings[1, 27:34, 27:34], patch, atol=1e-6)


def test_a_saved_model_of_the_first_format_gives_the_same_results():
    """The fixture is `train_shapes([ring(14, 40), ring(22)], steps=40, holes=8)`."""
    probabilities = mendfield.complete_shape(TRUTH, HOLE, FIXTURE).probabilities[1]
    assert_allclose(probabilities[8:28:6, 12:32:6], np.loadtxt(FIXTURE.with_suffix(".txt")), atol=2e-3)


def test_the_commands_train_fill_grey_pixels_and_draw(cli):
    Path("masks").mkdir()
    for radius in 18, 20, 22:
        Image.fromarray(ring(radius)).save(f"masks/{radius}.png")
    Image.fromarray(np.where(HOLE, 128, 255 * TRUTH).astype(np.uint8)).convert("RGB").save("grey.png")
    Image.fromarray(HOLE).save("hole.png")
    cli("train", "shapes", "masks", "-o", "rings.safetensors", "--steps", 20, "--holes", 8)
    fill = "shape", "grey.png", "--model", "rings.safetensors"
    summary = cli(
        *fill, "-o", "a.png", "--probabilities", "p.npy", "--preview", "preview.png", "--json"
    ).stdout
    cli(*fill, "--missing", "hole.png", "-o", "b.png", "--probabilities", "p.png")
    cli("inspect", "rings.safetensors", "-o", "dictionary.png")

    labels = np.array(Image.open("a.png"))
    assert json.loads(summary)["figures"]["filled_pixels"] == HOLE.sum()
    assert np.mean(labels[HOLE] == 255 * TRUTH[HOLE]) > 0.9
    assert_array_equal(np.array(Image.open("b.png")), labels)
    assert_array_equal(255 * np.load("p.npy").argmax(0), labels)
    second = np.array(Image.open("p.png"))
    assert_allclose(second / second.max(), np.load("p.npy")[1], atol=0.005)
    assert min(np.array(Image.open(name)).std() for name in ("preview.png", "dictionary.png")) > 20


def test_a_folder_of_masks_pairs_with_a_folder_of_holes(cli):
    holes = {"a.png": HOLE, "b.png": box(30, 40, 16)}
    for name, hole in holes.items():
        for folder, mask in ("given", TRUTH & ~hole), ("holes", hole):
            Path(folder).mkdir(exist_ok=True)
            Image.fromarray(mask.astype(np.uint8)).save(Path(folder, name))
    cli("shape", "given", "--missing", "holes", "--model", FIXTURE, "-o", "out")
    for name, hole in holes.items():
        expected = mendfield.complete_shape(TRUTH, hole, FIXTURE).labels
        assert_array_equal(np.array(Image.open(Path("out", name))), expected)


def test_the_commands_name_what_is_wrong(refusal):
    Path("masks").mkdir()
    assert "holds no masks" in refusal("train", "shapes", "masks", "-o", "m.safetensors")
    Image.fromarray(np.arange(256, dtype=np.uint8).reshape(16, 16)).save("masks/photo.png")
    Image.new("L", (8, 8), 128).save("hidden.png")
    assert "photo.png is not a label image" in refusal("train", "shapes", "masks", "-o", "m.safetensors")
    assert "not a label image" in refusal("shape", "masks/photo.png", "--model", FIXTURE, "-o", "o.png")
    assert "every pixel" in refusal("shape", "hidden.png", "--model", FIXTURE, "-o", "o.png")
    assert "kind 'shapes'" in refusal("shape", "hidden.png", "--model", "gated", "-o", "o.png")
