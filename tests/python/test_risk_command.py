"""What `mendfield depth` says and writes about the pixels that it leaves unknown."""

import json
from pathlib import Path

import numpy as np
import pytest
import scene
from numpy.testing import assert_allclose, assert_array_equal

import mendfield

ROOM = scene.render(60, 80)
NEAR = ROOM.depth * (ROOM.depth < 2500)
# A limit that leaves about half of the holes unknown, whatever the judge says of them.
RISKS = mendfield.complete_depth(NEAR, ROOM.color, uncertainty=True, max_risk=1).risk
LIMIT = float(np.median(RISKS[NEAR == 0])) * 0.999
WANTED = mendfield.complete_depth(NEAR, ROOM.color, uncertainty=True, max_risk=LIMIT)
RISKY = np.isnan(WANTED.depth)


def put_frames(*depths):
    for part in "depth", "color":
        Path("in", part).mkdir(parents=True)
    for number, depth in enumerate(depths):
        mendfield.write_image(f"in/depth/{number}.png", depth)
        mendfield.write_image(f"in/color/{number}.png", ROOM.color)


def test_the_risk_the_estimates_and_the_count_are_the_librarys(cli):
    put_frames(NEAR)
    frame = "depth", "in/depth/0.png", "--color", "in/color/0.png", "-o", "a.png"
    outputs = "--risk", "risk.npy", "--filled", "filled.png", "--preview", "preview.png"
    said = cli(*frame, "--max-risk", LIMIT, *outputs).stderr
    assert RISKY.any()
    assert f"{RISKY.sum()} pixels stay unknown" in said
    assert (said.count("--max-risk 1 fills them"), said.count("max_risk")) == (1, 0)
    assert_array_equal(mendfield.read_depth("a.png") == 0, RISKY)
    assert_array_equal(np.load("risk.npy"), WANTED.risk)
    assert_array_equal(mendfield.read_mask("filled.png"), WANTED.filled)
    pink = (mendfield.read_photo("preview.png") == (255, 120, 255)).all(-1)
    assert pink.sum() == 4 * 4 * RISKY.sum()

    assert "stay unknown" not in cli(*frame, "--max-risk", 1, "--risk", "risk.png").stderr
    assert mendfield.read_depth("a.png").all()
    assert_allclose(mendfield.read_depth("risk.png") / 65535, RISKS, atol=1e-5)


def test_a_folder_counts_once_resumes_and_remembers_the_limit(cli, refusal):
    put_frames(NEAR, NEAR)
    run = "depth", "in/depth", "--color", "in/color", "-o", "out", "--filled", "filled", "--max-risk"
    said = cli(*run, LIMIT).stderr
    assert said.count("stay unknown") == said.count(f"{2 * RISKY.sum()} pixels stay unknown") == 1
    assert json.loads(cli(*run, LIMIT, "--json").stdout)["skipped"] == 2
    assert json.loads(cli(*run, LIMIT, "--risk", "risk", "--json").stdout)["done"] == 2
    assert_array_equal(mendfield.read_mask("filled/1.png"), WANTED.filled)
    assert "not --max-risk 1" in refusal(*run, 1, "--quiet")


@pytest.mark.parametrize("temporal", [[], ["--temporal"]], ids=["alone", "video"])
@pytest.mark.parametrize("registers", [False, True])
def test_a_run_goes_on_over_a_frame_with_no_measurement(cli, refusal, temporal, registers):
    coarse = ROOM.truth[::2, ::2]
    put_frames(coarse, 0 * coarse, coarse)
    np.savetxt("pose.txt", np.eye(4))
    flags = ["--intrinsics", "66,66,39.5,29.5"]
    flags += ["--depth-intrinsics", "33,33,19.5,14.5", "--pose", "pose.txt"] * registers
    outputs = "--cloud", "clouds", "--preview", "previews", "--uncertainty", "stddev", "--filled", "filled"
    assert (
        "no measurement"
        in cli("depth", "in/depth", "--color", "in/color", "-o", "out", *flags, *temporal, *outputs).stderr
    )
    known = [mendfield.read_depth(f"out/{number}.png") > 0 for number in range(3)]
    assert [(mask.shape, mask.mean()) for mask in known] == [((60, 80), share) for share in (1, 0, 1)]
    assert not mendfield.read_mask("filled/1.png").any()
    assert "no measured pixel" in refusal("depth", "in/depth/1.png", "-o", "a.png")


def test_an_estimate_beyond_the_type_is_unknown_and_not_marked_as_filled(cli):
    ramp = np.tile(np.linspace(60000, 67000, 64), (32, 1))
    mendfield.write_image("ramp.png", np.where(ramp < 65400, ramp, 0).astype(np.uint16))
    run = "depth", "ramp.png", "--max-risk", 1, "-o"
    cli(*run, "floats.npy", "--type", "float32")
    figures = json.loads(cli(*run, "a.png", "--filled", "filled.png", "--json").stdout)["figures"]
    beyond = np.rint(np.load("floats.npy")) > 65535
    assert figures["out_of_range_pixels"] == beyond.sum() > 0
    assert_array_equal(mendfield.read_depth("a.png") == 0, beyond)
    assert_array_equal(mendfield.read_mask("filled.png"), (ramp >= 65400) & ~beyond)
