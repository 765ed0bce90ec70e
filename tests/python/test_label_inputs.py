"""Scores as networks and their users give them."""

import gzip
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
import pytest
from label_scenes import PHOTO, ROUGH, SOFT, TRUTH, X, Y, assert_mended, discs, iou, photo_of
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

import mendfield
from mendfield import refine_labels, refine_masks

COLORS = np.uint8([[0, 0, 0], [255, 10, 0], [0, 128, 255]])
PLANAR = PHOTO.transpose(2, 0, 1)


def shrunk(planes, factor):
    *labels, height, width = planes.shape
    return planes.reshape(*labels, height // factor, factor, width // factor, factor).mean((-3, -1))


def test_small_logits_are_stretched_before_the_softmax():
    logits = 8 * shrunk(SOFT[:, :88], 8)
    stretched = ndimage.zoom(logits, (1, 8, 8), order=1, mode="nearest", grid_mode=True)
    # The balance follows the classes' shares, which are counted before the scores are stretched.
    refine = partial(refine_labels, color=PHOTO[:88], scores_are="logits")
    same = [refine(s, balance=0).probabilities for s in (logits, stretched)]
    assert_allclose(*same, atol=1e-4)
    found = refine(logits)
    assert np.sum(found.labels != TRUTH[:88]) < 0.3 * np.sum(stretched.argmax(0) != TRUTH[:88])


def test_a_small_label_map_and_a_small_volume():
    assert np.mean(refine_labels(TRUTH[1::3, 1::3], PHOTO).labels != TRUTH) < 0.002
    scan = np.stack([PHOTO[..., 0]] * 6)
    assert np.mean(refine_labels(np.stack([TRUTH[1::3, 1::3]] * 2), scan).labels != TRUTH) < 0.005
    with pytest.raises(ValueError, match="same view"):
        refine_labels(ROUGH[::2, ::2].T, PHOTO)


@pytest.mark.parametrize("scores", [ROUGH, SOFT, SOFT[1], SOFT[1:2]], ids=["map", "three", "sigmoid", "one"])
def test_a_photo_with_its_channels_first(scores):
    assert_array_equal(
        refine_labels(scores, PLANAR).probabilities, refine_labels(scores, PHOTO).probabilities
    )


def test_batches():
    two = np.stack([1 - SOFT[1], SOFT[1]])
    scores, photos = np.stack([two, two[:, ::-1]]), np.stack([PHOTO, PHOTO[::-1]])
    expected = np.stack([refine_labels(*item).probabilities for item in zip(scores, photos, strict=True)])
    assert_array_equal(refine_labels(scores, photos).probabilities, expected)
    assert_array_equal(refine_labels(scores, photos.transpose(0, 3, 1, 2)).probabilities, expected)
    assert_array_equal(refine_labels(scores[:1], PHOTO).probabilities, expected[:1])
    with pytest.raises(ValueError, match="a batch of images or labels over a volume"):
        refine_labels(scores, photos, scores_are="logits")
    assert refine_labels(scores, photos, scores_are="logits", batch=False).labels.shape == (2, 90, 120)


@pytest.mark.parametrize("label_axis", [0, -1])
def test_four_axes_that_nothing_settles_are_refused(label_axis):
    logits = np.random.default_rng(0).normal(size=(6, 7, 8, 5))
    refine = partial(refine_labels, logits, scores_are="logits", label_axis=label_axis)
    with pytest.raises(ValueError, match="a batch of images or labels over a volume"):
        refine()
    volume, batch = {0: [(7, 8, 5), (6, 8, 5)], -1: [(6, 7, 8)] * 2}[label_axis]
    assert refine(batch=True).labels.shape == batch
    assert refine(spacing=(1, 1, 1)).labels.shape == volume
    assert_array_equal(refine(batch=False).probabilities, refine(spacing=(1, 1, 1)).probabilities)


def test_a_batch_of_label_maps_has_all_their_classes():
    result = refine_labels(np.stack([ROUGH, 5 * (ROUGH == 1)]), np.stack([PHOTO] * 2), batch=True)
    assert_array_equal(result.classes, [0, 1, 2, 5])
    assert_array_equal(result.classes[result.probabilities.argmax(1)], result.labels)
    assert_mended(result.labels[1], 5 * (TRUTH == 1), 5 * (ROUGH == 1))


def test_each_colour_of_a_picture_is_a_class_and_comes_back(cli):
    result = refine_labels(COLORS[ROUGH], PHOTO)
    assert_array_equal(result.labels, COLORS[refine_labels(ROUGH, PHOTO).labels])
    assert_array_equal(result.classes, COLORS[[0, 2, 1]])
    translucent = np.hstack([COLORS, np.uint8([[0], [255], [90]])])
    assert_array_equal(refine_labels(translucent[TRUTH], PHOTO).labels, translucent[TRUTH])
    Image.fromarray(COLORS[ROUGH]).save("rough.png")
    Image.fromarray(PHOTO).save("photo.png")
    cli("labels", "rough.png", "--color", "photo.png", "-o", "out.png")
    assert_array_equal(np.array(Image.open("out.png")), result.labels)


@pytest.mark.parametrize("name", ["mask-75.jpg", "mask-95.jpg", "mask-100.jpg", "soft.png", "colors-90.jpg"])
def test_shades_are_not_taken_for_classes(cli, refusal, name):
    kind, _, quality = Path(name).stem.partition("-")
    arrays = {"mask": 255 * (ROUGH == 1), "soft": np.rint(255 * SOFT[1]), "colors": COLORS[ROUGH]}
    Image.fromarray(arrays[kind].astype(np.uint8)).save(name, quality=int(quality or 0))
    Image.fromarray(PHOTO).save("photo.png")
    if quality != "100":
        assert "scores_are" in refusal("labels", name, "--color", "photo.png", "-o", "out.png")
    if kind != "colors":
        cli("labels", name, "--color", "photo.png", "--scores-are", "probabilities", "-o", "out.png")
        assert_mended(np.array(Image.open("out.png")), TRUTH == 1, ROUGH == 1)


def test_many_true_classes_are_not_taken_for_shades():
    cells = (Y // 6 * 16 + X // 8).astype(np.uint8)
    speckled = np.random.default_rng(0).choice(np.uint8([*range(21), 255]), X.shape)
    for labels in cells, speckled:
        assert_array_equal(refine_labels(labels).classes, np.unique(labels))


def test_masks_may_overlap_be_empty_soft_or_small():
    rough = np.stack([ROUGH == 1, ROUGH > 0, ROUGH == 9])
    result = refine_masks(rough, PHOTO)
    for found, truth, given in zip(result.masks[:2], [TRUTH == 1, TRUTH > 0], rough, strict=False):
        assert_mended(found, truth, given)
    assert not result.masks[2].any()
    assert_array_equal(np.asarray(result), result.probabilities > 0.5)
    assert_array_equal(refine_masks(255 * rough[:, None].astype(np.uint8), PLANAR).masks, result.masks)
    assert_mended(refine_masks(SOFT[1], PHOTO).masks, TRUTH == 1, ROUGH == 1)
    assert (
        iou(refine_masks([20 * shrunk(SOFT[1], 3) - 10], PHOTO, scores_are="logits").masks[0], TRUTH == 1)
        > 0.96
    )
    assert refine_masks(rough[:0], PHOTO).masks.shape == (0, 90, 120)
    with pytest.raises(ValueError, match=r"mask 1: .*nan"):
        refine_masks([SOFT[1], np.where(X == 3, np.nan, SOFT[1])], PHOTO)


def test_a_masks_cost_follows_its_area(cli):
    pad = ((400, 400), (500, 500))
    mask, photo = np.pad(ROUGH == 1, pad), np.pad(PHOTO, (*pad, (0, 0)), mode="edge")
    result = refine_masks([mask], photo)
    assert result.summary.figures["solved_pixels"] < 8 * mask.sum()
    assert_mended(result.masks[0], np.pad(TRUTH == 1, pad), mask)
    np.savez_compressed("masks.npz", masks=mask[None], boxes=np.zeros(4))
    Image.fromarray(photo).save("photo.png")
    cli("masks", "masks.npz", "--color", "photo.png", "-o", "out.npy")
    assert_array_equal(np.load("out.npy"), 255 * result.masks)


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(cli, refusal, save):
    save("both.npz", image=PLANAR, probabilities=SOFT[None].astype(np.float16))
    cli("labels", "both.npz", "--color", "both.npz", "-o", "out.png")
    assert_mended(np.array(Image.open("out.png")))
    save("odd.npz", first=ROUGH, second=TRUTH)
    assert "first, second" in refusal("labels", "odd.npz", "-o", "o.png")
    cli("labels", "odd.npz", "--key", "second", "--color", "both.npz", "-o", "second.png")
    assert_array_equal(np.array(Image.open("second.png")), TRUTH)
    content = bytearray(Path("odd.npz").read_bytes())
    content[200] ^= 1
    Path("bad.npz").write_bytes(content)
    assert "bad.npz" in refusal("labels", "bad.npz", "--key", "first", "-o", "o.png")
    Path("bad.npz").write_bytes(content[:-30])
    assert "cut short" in refusal("labels", "bad.npz", "--key", "first", "-o", "o.png")


AFFINE = np.array([[0, -0.5, 0, 30], [0.5, 0, 0, -20], [0, 0, -2, 7], [0, 0, 0, 1]])
SCAN = np.stack([PHOTO[..., 0].astype(np.int16)] * 4)


def save_nifti(name, voxels, affine=AFFINE, kind=nibabel.Nifti1Image):
    image = kind(voxels.T, affine)
    image.set_qform(affine, 1)
    Path(name).parent.mkdir(exist_ok=True)
    nibabel.save(image, name)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_a_folder_of_nifti_keeps_its_spacing_and_affine(cli, dtype):
    save_nifti("pred/case.nii.gz", np.stack([ROUGH] * 4).astype(dtype))
    save_nifti("images/case.nii", SCAN, kind=nibabel.Nifti2Image)
    cli("labels", "pred", "--color", "images", "-o", "out", "--probabilities", "shares")
    expected = refine_labels(np.stack([ROUGH] * 4), SCAN, spacing=(2, 0.5, 0.5))
    result = nibabel.load("out/case.nii.gz")
    assert result.get_data_dtype() == dtype
    assert_array_equal(result.get_fdata().T, expected.labels)
    assert_array_equal(nibabel.load("shares/case.nii.gz").get_fdata().T, expected.probabilities)
    assert_allclose([result.get_sform(), result.get_qform()], [AFFINE] * 2, atol=1e-5)


def test_nifti_as_other_programs_write_it(refusal):
    image = nibabel.Nifti1Image(SCAN.T / 7, None, nibabel.Nifti1Header(endianness=">"))
    image.set_data_dtype(">i2")
    image.set_qform(AFFINE, 1)
    image.header.extensions.append(nibabel.nifti1.Nifti1Extension(6, b"a comment"))
    nibabel.save(image, "scaled.nii")
    content = Path("scaled.nii").read_bytes()
    Path("parts.nii.gz").write_bytes(gzip.compress(content[:999]) + gzip.compress(content[999:]))
    volume = mendfield.read_volume("parts.nii.gz")
    assert_allclose(volume.voxels, SCAN / 7, atol=1e-3)
    assert volume.spacing == (2, 0.5, 0.5)
    assert_allclose(volume.affine, AFFINE, atol=1e-5)
    for options in {"like": volume}, {"affine": AFFINE}:
        mendfield.write_volume("out.nii", SCAN, **options)
        assert_allclose(nibabel.load("out.nii").affine, AFFINE, atol=1e-5)
        assert_array_equal(nibabel.load("out.nii").get_fdata().T, SCAN)

    Path("short.nii.gz").write_bytes(gzip.compress(content)[:-4000])
    assert "cut short" in refusal("labels", "short.nii.gz", "-o", "o.nii")
    save_nifti("mirrored.nii", np.stack([discs(3).astype(np.uint8)] * 4), AFFINE * [-1, 1, 1, 1])
    assert "affines differ" in refusal("labels", "mirrored.nii", "--color", "scaled.nii", "-o", "o.nii")


def test_too_large_a_volume_is_refused_from_its_header(refusal):
    with open("huge.npy", "wb") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "|u1", "fortran_order": False, "shape": (512, 2048, 2048)}
        )
    assert "512x2048x2048 voxels, and the limit is" in refusal("labels", "huge.npy", "-o", "o.npy")


def test_without_probabilities_the_labels_are_the_same():
    result = refine_labels(ROUGH, photo_of(TRUTH), probabilities=False)
    assert result.probabilities.size == 0
    assert_array_equal(result.labels, refine_labels(ROUGH, PHOTO).labels)
