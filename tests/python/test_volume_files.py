"""Where NIfTI files lie, what their scaled values mean, and that `evaluate` reads what the commands write."""

import gzip
import json
import pickle
import struct
from pathlib import Path

import nibabel
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import mendfield

Z, Y, X = np.indices((6, 24, 28))
LABELS = ((X > 8).astype(np.uint8) + (X > 18) * (1 + (Y > 12))).astype(np.uint8)
SCAN = 60 * LABELS.astype(np.int16)
COS, SIN = np.cos(0.5), np.sin(0.5)
AFFINE = np.array([[COS, 0, SIN, 30], [0, 1, 0, -20], [-SIN, 0, COS, 7], [0, 0, 0, 1]]) * [0.5, 0.5, 5, 1]


def moved(*voxels):
    return AFFINE @ nibabel.affines.from_matvec(np.eye(3), voxels)


def save(name, voxels, sform=AFFINE, qform=None, sform_code=1, dtype=None):
    image = nibabel.Nifti1Image(voxels.T, None, dtype=dtype)
    image.set_qform(sform if qform is None else qform, 1)
    image.set_sform(sform, sform_code)
    Path(name).parent.mkdir(exist_ok=True)
    nibabel.save(image, name)


def accuracy(cli, *arguments):
    return json.loads(cli("evaluate", *arguments, "--task", "labels", "--json").stdout)["mean"]["accuracy"]


@pytest.mark.parametrize("axis", range(3))
def test_labels_must_lie_within_half_a_voxel_on_each_axis(cli, refusal, axis):
    save("scan.nii", SCAN)
    save("truth.nii", LABELS)
    save("near.nii", LABELS, moved(*0.45 * np.eye(3)[axis]))
    save("far.nii", LABELS, moved(*-0.55 * np.eye(3)[axis]))
    cli("labels", "near.nii", "--color", "scan.nii", "-o", "a.nii")
    assert "affines differ" in refusal("labels", "far.nii", "--color", "scan.nii", "-o", "b.nii")
    assert "affines differ" in cli("evaluate", "far.nii", "truth.nii", "--task", "labels", status=1).stderr


def test_coarse_labels_may_be_off_by_half_of_their_own_voxel(cli):
    save("scan.nii", SCAN)
    save("coarse.nii", LABELS[:, ::4, ::4], AFFINE * [4, 4, 1, 1])
    cli("labels", "coarse.nii", "--color", "scan.nii", "-o", "a.nii")


@pytest.mark.parametrize("sform_code", [1, 2, 4])
def test_labels_may_follow_either_transform_of_their_scan(cli, refusal, sform_code):
    save("scan.nii", SCAN, moved(40, 0, 0), AFFINE, sform_code)
    for place in AFFINE, moved(40, 0, 0):
        save("labels.nii", LABELS, place)
        cli("labels", "labels.nii", "--color", "scan.nii", "-o", "a.nii")
        assert accuracy(cli, "a.nii", "labels.nii") > 0.95
    # Neither nibabel nor ITK looks at the qform of these.
    save("stale.nii", LABELS, moved(20, 0, 0), AFFINE)
    assert "affines differ" in refusal("labels", "stale.nii", "--color", "scan.nii", "-o", "b.nii")


def test_itk_turns_microns_into_millimetres(cli):
    scan = nibabel.Nifti1Image(SCAN.T, np.diag([1000, 1000, 1000, 1]) @ AFFINE)
    scan.header.set_xyzt_units("micron")
    nibabel.save(scan, "scan.nii")
    save("labels.nii", LABELS)
    cli("labels", "labels.nii", "--color", "scan.nii", "-o", "a.nii")


@pytest.mark.parametrize("dtype", [np.uint8, np.int16])
@pytest.mark.parametrize("labels", [LABELS > 0, LABELS, LABELS + 4 * (Y > 20)])
def test_labels_that_the_header_scales_are_labels(cli, dtype, labels):
    save("scaled.nii", labels.astype(float), dtype=dtype)
    assert nibabel.load("scaled.nii").dataobj.slope != 1
    save("plain.nii", labels.astype(np.uint8))
    for name in "scaled", "plain":
        cli("labels", f"{name}.nii", "-o", f"{name}-out.nii")
    assert Path("scaled-out.nii").read_bytes() == Path("plain-out.nii").read_bytes()


def test_a_slope_of_nearly_one_gives_labels_and_scaled_probabilities_stay(cli):
    save("a.nii", LABELS)
    with open("a.nii", "r+b") as file:
        file.seek(112)
        file.write(struct.pack("<2f", 1.000015, 0))
    assert_array_equal(mendfield.read_volume("a.nii").voxels, LABELS)
    save("b.nii", np.where(X == 9, 0.98, LABELS > 0), dtype=np.uint8)
    assert mendfield.read_volume("b.nii").voxels[0, 0, 9] == pytest.approx(0.98, abs=0.003)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_too_large_a_volume_is_refused_from_its_header(refusal, dtype):
    header = nibabel.Nifti1Header()
    header.set_data_shape((512, 512, 1200))
    header.set_data_dtype(dtype)
    Path("huge.nii.gz").write_bytes(gzip.compress(header.binaryblock))
    save("small.nii", LABELS)
    for files in ["huge.nii.gz"], ["small.nii", "--color", "huge.nii.gz"]:
        assert "1200x512x512 voxels, and the limit is" in refusal("labels", *files, "-o", "a.nii")


def test_nnu_nets_folders_pair_and_are_scored(cli):
    for case, labels in ("case_001", LABELS), ("case_002", LABELS[..., ::-1]):
        save(f"predicted/{case}.nii.gz", np.roll(labels, 1, 1))
        save(f"imagesTs/{case}_0000.nii.gz", 60 * labels.astype(np.int16))
        save(f"labelsTs/{case}.nii.gz", labels)
    cli("labels", "predicted", "--color", "imagesTs", "-o", "out")
    wanted = np.mean([
        nibabel.load(path).get_fdata() == nibabel.load(f"labelsTs/{path.name}").get_fdata()
        for path in Path("out").iterdir()
    ])  # fmt: skip
    assert accuracy(cli, "out", "labelsTs", "--sheet", "worst.png") == pytest.approx(wanted)
    assert wanted > 0.95


def test_evaluate_reads_volumes_and_stacks_in_any_format(cli):
    save("truth.nii", LABELS)
    save("lower.nii", (Z > 0).astype(np.uint8))
    np.savez("truth.npz", gt=LABELS, image=SCAN)
    np.save("result.npy", np.where(Z == 0, 9, LABELS)[None])
    assert accuracy(cli, "result.npy", "truth.nii") == pytest.approx(5 / 6)
    assert accuracy(cli, "result.npy", "truth.npz", "--mask", "lower.nii") == 1
    np.save("other.npy", LABELS.reshape(12, 12, 28))
    assert (
        "(12, 12, 28), but" in cli("evaluate", "other.npy", "truth.nii", "--task", "labels", status=1).stderr
    )


def test_evaluate_reads_the_masks_that_the_command_wrote(cli):
    np.save("masks.npy", np.stack([LABELS[0] == 1, LABELS[0] > 1]))
    mendfield.write_image("photo.png", SCAN[0].astype(np.uint8))
    cli("masks", "masks.npy", "--color", "photo.png", "-o", "out.npy")
    assert accuracy(cli, "out.npy", "masks.npy") == accuracy(cli, "masks.npy", "out.npy") > 0.95


def test_evaluate_reads_labels_that_are_colours(cli):
    palette = np.uint8([[0, 0, 0], [255, 0, 0], [0, 255, 0], [90, 90, 90]])
    mendfield.write_image("colors.png", palette[LABELS[0]])
    mendfield.write_image("indexed.png", LABELS[0], palette=palette)
    mendfield.write_image("black.png", palette[0 * LABELS[0]])
    mendfield.write_image("numbers.png", LABELS[0])
    cli("labels", "colors.png", "--color", "colors.png", "-o", "out.png")
    assert accuracy(cli, "out.png", "colors.png") == accuracy(cli, "out.png", "indexed.png") > 0.95
    assert accuracy(cli, "black.png", "colors.png") == pytest.approx(np.mean(LABELS == 0))
    assert "no palette" in cli("evaluate", "out.png", "numbers.png", "--task", "labels", status=1).stderr


def test_a_volume_pickles_with_both_transforms(cli):
    save("scan.nii", SCAN, moved(40, 0, 0), AFFINE, 4)
    scan = mendfield.read_volume("scan.nii")
    for name, like in ("a.nii", scan), ("b.nii", pickle.loads(pickle.dumps(scan))):
        mendfield.write_volume(name, like.voxels, like=like)
    assert Path("a.nii").read_bytes() == Path("b.nii").read_bytes()
    assert nibabel.load("b.nii").get_qform() == pytest.approx(AFFINE, abs=1e-5)
