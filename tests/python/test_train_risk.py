"""Both fronts of the trainer of the judge of risk."""

import json

import numpy as np
import pytest

import mendfield

SMALL = {"steps": 2, "batch": 2, "frames": 4, "frame_size": 32, "learning_rate": 0.01, "generated": 0.5}


def test_the_command_and_python_train_the_same_judge(cli, tmp_path):
    depth = (1000 + 5 * np.indices((40, 50)).sum(0)).astype(np.uint16)
    (tmp_path / "frames").mkdir()
    mendfield.write_depth("frames/depth.png", depth)
    flags = [part for name, value in SMALL.items() for part in ("--" + name.replace("_", "-"), value)]
    cli("train", "risk", "frames", *flags, "-o", "risk.safetensors")
    stored = mendfield.load_model("risk.safetensors")
    assert stored.kind == "risk"
    assert json.loads(stored.settings["layers"])[-1]["outputs"] == 5
    assert {name: stored.settings[name] for name in SMALL} == {
        name: str(value) for name, value in SMALL.items()
    }

    mendfield.train_risk([(None, depth)], **SMALL).save("again.safetensors")
    assert (tmp_path / "again.safetensors").read_bytes() == (tmp_path / "risk.safetensors").read_bytes()


def test_training_goes_on_from_a_start():
    examples = [(None, 1000 + 5.0 * np.indices((40, 50)).sum(0))]
    continued, fresh = (
        mendfield.train_risk(examples, start=start, **SMALL | {"frames": 240}).summary.figures["error_before"]
        for start in ("risk", None)
    )
    assert continued < fresh
    with pytest.raises(ValueError, match="of kind 'gated'"):
        mendfield.train_risk(examples, start="cascade", **SMALL)


def test_a_judge_is_no_depth_model():
    with pytest.raises(ValueError, match="of kind 'risk'"):
        mendfield.complete_depth(np.ones((4, 4)), model="risk")
