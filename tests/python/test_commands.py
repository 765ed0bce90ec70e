"""The commands on single files."""

import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
import scene
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import mendfield

ROOM = scene.render(60, 80)


@pytest.fixture(autouse=True)
def room(tmp_path):
    (tmp_path / "room").mkdir()
    for part in "color", "depth", "truth":
        mendfield.write_image(tmp_path / f"room/{part}.png", getattr(ROOM, part))


def test_version_and_help(cli):
    assert cli("--version").stdout == f"mendfield {mendfield.__version__}\n"
    assert "--max-hole" in cli("depth", "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("", 2, "mendfield --help"),
        ("depth room/depth.png", 2, "--output is required"),
        ("depth room/depth.png -o a.png --colour room/color.png", 2, "'--colour' is not understood"),
        ("depth room/depth.png -o a.png --noise much", 2, "--noise: 'much' is not a valid number"),
        ("depth room/depth.png -o a.png --cloud a.ply", 2, "--intrinsics"),
        ("depth room -o out --shard 3/2", 2, "--shard"),
        ("depth none.png -o a.png", 1, "none.png: cannot read"),
        ("depth room/depth.png -o a.bmp", 1, "a.bmp: the extension picks the format"),
        ("depth room/depth.png -o a.jpg", 1, "a.jpg: JPEG would change"),
        ("depth room/depth.png -o none/a.png", 1, "none/a.png: cannot write"),
        ("depth room/depth.png -o a.png --type uint8", 1, "does not fit uint8"),
        ("depth room/depth.png -o a.png --model room/color.png", 1, "room/color.png: not a mendfield model"),
        ("depth room/depth.png -o a.png --cloud a.ply --intrinsics 500,500,320,240", 1, "--intrinsics-size"),
        ("depth room -o a.png --quiet", 1, "must be a folder"),
        ("train field none -o m.safetensors", 1, "none: cannot list"),
        ("train field room -o room/color.png", 1, "names an image"),
        ("sample gated -o a.png", 1, "kind 'field'"),
    ],
)
def test_mistakes_get_one_line(refusal, arguments, status, words):
    assert words in refusal(*arguments.split(), status=status)


def test_the_command_and_python_agree(cli):
    confidence = 1 + np.indices(ROOM.depth.shape)[0] % 2
    np.save("confidence.npy", confidence)
    options = {"noise": 5, "kind": "disparity", "model": "joint", "chains": 2, "sweeps": 3, "seed": 7}
    flags = [f"--{name}={value}" for name, value in options.items()]
    files = "--color room/color.png --confidence confidence.npy -o a.exr --uncertainty s.png --scale 2"
    summary = json.loads(cli("depth", "room/depth.png", *files.split(), *flags, "--json").stdout)
    wanted = mendfield.complete_depth(
        ROOM.depth, ROOM.color, confidence=confidence, uncertainty=True, **options
    )
    assert_array_equal(mendfield.read_depth("a.exr"), 2 * wanted.depth)
    assert_array_equal(mendfield.read_depth("s.png"), np.nan_to_num(np.rint(2 * wanted.stddev)))
    assert summary["figures"] == wanted.summary.figures
    assert summary.keys() == vars(wanted.summary).keys()


def test_the_preview_shows_holes_only_in_the_input(cli):
    outputs = "-o", "a.png", "--preview", "p.png"
    assert cli("depth", "room/depth.png", *outputs, "--max-risk", 1, "--quiet").stderr == ""
    black = np.array(Image.open("p.png")).max(axis=2) == 0
    zoom = 4
    assert [third.sum() for third in np.array_split(black, 3, axis=1)] == [
        zoom**2 * (ROOM.depth == 0).sum(),
        0,
        0,
    ]


def test_a_terminal_gets_a_bar_with_the_time_left(tmp_path):
    screen, terminal = pty.openpty()
    command = [
        "mendfield",
        "sample",
        "grey",
        "--size",
        "32x32",
        "--sweeps",
        "100000000",
        "-o",
        tmp_path / "a.png",
    ]
    with subprocess.Popen(command, stderr=terminal) as process:
        os.close(terminal)
        try:
            shown = b""
            while b" left" not in shown:
                shown += os.read(screen, 100)
        finally:
            process.terminate()
    os.close(screen)
    assert b"/100000000" in shown
    assert not (tmp_path / "a.png").exists()


def test_image_keeps_its_type_and_floats_become_a_png(cli):
    grey = ROOM.color[..., 1]
    mendfield.write_image("grey.png", np.dstack([grey] * 3))
    mendfield.write_image("grey.pfm", grey / np.float32(255))
    mendfield.write_image("missing.png", ROOM.depth == 0)
    flags = "--missing", "missing.png", "--method", "fast"
    cli("image", "grey.png", *flags, "-o", "a.png", "--preview", "p.png", "--uncertainty", "s.tif")
    cli("image", "grey.pfm", *flags, "-o", "b.png")
    assert_array_equal(mendfield.read_photo("a.png")[ROOM.depth > 0], grey[ROOM.depth > 0], strict=True)
    assert_allclose(mendfield.read_photo("b.png") / 257, mendfield.read_photo("a.png"), atol=1)


@pytest.mark.parametrize(
    ("files", "channels"),
    [
        ({"a/color.png": "color", "a/disp.png": "depth"}, (True, True)),
        ({"color/1.jpg": "color", "depth/1.png": "depth"}, (True, True)),
        ({"depth/1.png": "depth"}, (False, True)),
        ({"1.png": "color"}, (True, False)),
    ],
)
def test_a_field_has_the_channels_of_its_folder(cli, files, channels):
    for name, part in files.items():
        Path("set", name).parent.mkdir(parents=True, exist_ok=True)
        mendfield.write_image(Path("set", name), getattr(ROOM, part))
    cli(
        "train",
        "field",
        "set",
        "-o",
        "m.safetensors",
        "--steps",
        2,
        "--batch",
        2,
        "--filters",
        3,
        "--patch-size",
        20,
    )
    expert, _, _ = mendfield.experts_of("m.safetensors")
    assert (expert.intensity_filter is not None, expert.depth_filter is not None) == channels
    cli("sample", "m.safetensors", "--size", "12x10", "--sweeps", 2, "-o", "s.npy")
    assert np.atleast_3d(np.load("s.npy")).shape == (10, 12, sum(channels))


def test_training_shrinks_large_photos_and_leaves_bad_files_out(cli):
    mendfield.write_image("room/color.png", scene.render(120, 160).color)
    Path("room/bad.depth.png").write_text("damaged")
    result = cli(
        "train", "gated", "room", "--start", "gated", "--steps", 1, "--batch", 1, "-o", "m.safetensors"
    )
    assert [line.split(":")[0] for line in result.stderr.splitlines() if "Left out" in line] == [
        "Left out room/bad.depth.png"
    ]
    assert mendfield.load_model("m.safetensors").kind == "gated"


@pytest.mark.parametrize("name", ["gated", "joint", "grey"])
def test_inspect_describes_and_draws(cli, name):
    model = mendfield.load_model(name)
    assert f"kind: {model.kind}" in cli("inspect", name).stdout
    assert json.loads(cli("inspect", name, "--json", "-o", "m.png").stdout)["settings"] == model.settings
    assert len(Image.open("m.png").getcolors(1 << 24)) > 50


def test_evaluate_scores_what_was_filled():
    truth, given = np.array([[2.0, 4, 10, 10, 0, 7]]), np.array([[2.0, 0, 0, 0, 0, 0]])
    result, stddev = np.array([[2.0, 7, 11, 10, 5, np.nan]]), np.ones((1, 6))
    evaluation = mendfield.evaluate_depth(result, truth, given=given, stddev=stddev)
    wanted = {"mae": 4 / 3, "rmse": (10 / 3) ** 0.5, "rel": 0.85 / 3, "delta1": 2 / 3, "missing": 1 / 4}
    assert evaluation.scores == pytest.approx(wanted | {"coverage_90": 2 / 3})
    assert_array_equal(evaluation.error, [[np.nan, 3, 1, 0, np.nan, np.nan]])
    assert mendfield.evaluate_image([[0, 0]], [[25.5, -25.5]]).scores["psnr"] == pytest.approx(20)
    labels = mendfield.evaluate_labels([[0, 0, 1, 1, 1]], [[0, 1, 1, 1, 255]], invalid=255)
    assert labels.scores == pytest.approx(
        {"accuracy": 3 / 4, "miou": (1 / 2 + 2 / 3) / 2, "boundary_iou": 2 / 3}
    )


def test_evaluate_on_folders_gives_a_table_json_and_the_worst_cases(cli):
    for folder in "result", "truth":
        Path(folder).mkdir()
    for name, error in {"a": 1, "b": 30, "c": 5}.items():
        mendfield.write_image(f"result/{name}.png", ROOM.truth + error)
        mendfield.write_image(f"truth/{name.upper()}.tif", ROOM.truth)
    table = cli("evaluate", "result", "truth", "-o", "scores.json", "--sheet", "all.png", "--worst", 1).stdout
    assert [row.split()[1] for row in table.splitlines()[1:]] == ["1", "30", "5", "12"]
    scores = json.loads(Path("scores.json").read_text())
    assert (scores["mean"]["mae"], [frame["rmse"] for frame in scores["frames"]]) == (12, [1, 30, 5])
    cli("evaluate", "result/b.png", "--truth", "truth", "--sheet", "one.png")
    assert Path("all.png").read_bytes() == Path("one.png").read_bytes()
