"""`mendfield.networks`, on tiny models with random weights that load as the real ones do."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image, ImageOps

import mendfield
from mendfield.networks import DepthNetwork, _prior_kind_of, main

PHOTO = np.array(
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)).resize((80, 60))
)
DECODER = {"neck_hidden_sizes": [8, 8, 8, 8], "fusion_hidden_size": 16}
ENCODER = {
    "hidden_size": 16,
    "num_hidden_layers": 4,
    "num_attention_heads": 2,
    "image_size": 56,
    "patch_size": 14,
}
BACKBONE = transformers.Dinov2Config(**ENCODER, out_indices=[1, 2, 3, 4], reshape_hidden_states=False)


def save_model(folder, model):
    torch.manual_seed(0)
    for weights in model.parameters():
        if weights.ndim > 1:
            torch.nn.init.kaiming_normal_(weights)
    model.save_pretrained(folder)
    size = {"height": 56, "width": 56}
    transformers.DPTImageProcessor(size=size, keep_aspect_ratio=True, ensure_multiple_of=14).save_pretrained(
        folder
    )
    return folder


def save_depth_anything(folder, kind):
    config = transformers.DepthAnythingConfig(
        backbone_config=BACKBONE, reassemble_hidden_size=16, depth_estimation_type=kind, **DECODER
    )
    model = transformers.DepthAnythingForDepthEstimation(config)
    # Keeps the last layer's output clear of the flat ends of its ReLU or sigmoid.
    model.head.conv3.register_forward_hook(lambda layer, inputs, output: setattr(layer, "seen", output))
    save_model(folder, model)
    with torch.no_grad():
        model(torch.randn(1, 3, 56, 56))
        model.head.conv3.weight /= 4 * model.head.conv3.seen.abs().max()
        model.head.conv3.bias.fill_(1)
    model.save_pretrained(folder)
    return folder


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    return {kind: save_depth_anything(tmp_path_factory.mktemp(kind), kind) for kind in ("relative", "metric")}


@pytest.fixture(scope="module")
def network(models):
    return DepthNetwork(models["relative"])


@pytest.fixture
def run(models, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("photos/more").mkdir(parents=True)
    mendfield.write_image("photos/a.png", PHOTO)
    mendfield.write_image("photos/more/b.JPG", PHOTO[::-1])

    def command(*words, kind="relative", status=0):
        assert main([*(words or ("photos", "-o", "priors")), "--model", str(models[kind])]) == status
        return capsys.readouterr().err

    return command


def likeness(a, b):
    return np.corrcoef(np.ravel(a), np.ravel(b))[0, 1]


def test_the_guess_is_that_of_the_pipeline(models, network):
    expected = transformers.pipeline("depth-estimation", str(models["relative"]))(Image.fromarray(PHOTO))
    guess = network(PHOTO)
    assert (guess.shape, guess.dtype, network.prior_kind) == ((60, 80), np.float32, "disparity")
    assert guess.std() > 0.01
    np.testing.assert_allclose(guess, expected["predicted_depth"], atol=1e-5)


def test_every_form_of_a_photo_gives_one_guess(network):
    guess, rgba = network(PHOTO), np.dstack([PHOTO, PHOTO[..., 0]])
    for form in PHOTO / 255, PHOTO.astype(np.uint16) * 257, rgba, Image.fromarray(PHOTO), torch.tensor(PHOTO):
        np.testing.assert_array_equal(network(form), guess)
    np.testing.assert_array_equal(network(PHOTO[..., 0]), network(PHOTO[..., [0, 0, 0]]))
    assert network(np.tile(PHOTO, (25, 25, 1))).shape == (1500, 2000)
    with pytest.raises(ValueError, match="channels last"):
        network(PHOTO.transpose(2, 0, 1))


@pytest.mark.parametrize(
    ("config", "kind"),
    [
        (transformers.DPTConfig(), "disparity"),
        (transformers.DPTConfig(is_hybrid=True), "disparity"),
        (transformers.DPTConfig(backbone_config=transformers.BeitConfig()), "disparity"),
        (transformers.DPTConfig(backbone_config=BACKBONE), "depth"),
        (transformers.GLPNConfig(), "depth"),
        (transformers.ZoeDepthConfig(), "depth"),
        (transformers.DepthProConfig(), "depth"),
        (transformers.PromptDepthAnythingConfig(), None),
    ],
)
def test_each_architecture_has_its_kind(config, kind):
    assert _prior_kind_of(config) == kind


@pytest.mark.parametrize(
    ("config", "processor"),
    [
        (
            transformers.GLPNConfig(hidden_sizes=[8] * 4, num_attention_heads=[1] * 4, decoder_hidden_size=8),
            transformers.GLPNImageProcessor(),
        ),
        (
            transformers.DPTConfig(backbone_config=BACKBONE, **DECODER),
            transformers.DPTImageProcessor(do_resize=False, do_pad=True, size_divisor=14),
        ),
        (
            transformers.ZoeDepthConfig(backbone_config=BACKBONE, bottleneck_features=16, **DECODER),
            transformers.ZoeDepthImageProcessor(size={"height": 56, "width": 56}, ensure_multiple_of=14),
        ),
    ],
)
def test_processors_that_pad_or_crop_give_the_photo_s_size(config, processor, tmp_path):
    transformers.AutoModelForDepthEstimation.from_config(config).save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    guess = DepthNetwork(tmp_path)(PHOTO)
    assert guess.shape == (60, 80)
    assert np.isfinite(guess).all()


def test_what_is_no_depth_model_is_refused(models, tmp_path):
    with pytest.raises(FileNotFoundError, match="no such folder"):
        DepthNetwork(tmp_path / "absent")
    with pytest.raises(ValueError, match="does not estimate depth"):
        DepthNetwork(save_model(tmp_path / "encoder", transformers.Dinov2Model(BACKBONE)))
    config = transformers.DPTConfig(
        **ENCODER, **DECODER, intermediate_size=16, backbone_out_indices=[0, 1, 2, 3]
    )
    with pytest.raises(ValueError, match="no weights for estimating depth"):
        DepthNetwork(save_model(tmp_path / "segmenter", transformers.DPTForSemanticSegmentation(config)))
    with pytest.raises(ValueError, match="cannot use the device"):
        DepthNetwork(models["metric"], device="gpu")


def test_files_hold_disparity_whatever_the_network_gives(run, models, network):
    run()
    assert likeness(mendfield.read_depth("priors/a.png"), network(PHOTO)) > 0.9999
    run("photos/a.png", "-o", "metric.png", kind="metric")
    metric = DepthNetwork(models["metric"])
    assert metric.prior_kind == "depth"
    assert likeness(mendfield.read_depth("metric.png"), 1 / metric(PHOTO)) > 0.9999


@pytest.mark.parametrize("orientation", range(1, 9))
def test_the_command_reads_them_in_the_frame_of_its_depth_maps(run, network, orientation):
    tags = Image.Exif()
    tags[274] = orientation
    Image.fromarray(PHOTO).save("photos/a.png", exif=tags)
    run()
    upright = network(ImageOps.exif_transpose(Image.open("photos/a.png")))
    assert likeness(mendfield.read_depth("priors/a.png"), upright) > 0.9999

    stored = np.array(Image.open("priors/a.png"))
    depth = np.where(np.random.default_rng(0).random(stored.shape) < 0.02, 1e5 / stored, 0).astype(np.float32)
    Path("depth").mkdir()
    mendfield.write_image("depth/a.npy", depth)
    options = ["--color", "photos", "--photo-frame", "stored", "--prior", "priors", "--max-risk", "1"]
    subprocess.run(["mendfield", "depth", "depth", *options, "-o", "filled"], check=True)
    expected = mendfield.complete_depth(depth, PHOTO, prior=stored, max_risk=1).depth
    assert not np.array_equal(expected, mendfield.complete_depth(depth, PHOTO, max_risk=1).depth)
    np.testing.assert_array_equal(np.load("filled/a.npy"), expected)


def test_a_folder_goes_past_a_bad_file_and_resumes(run):
    Path("photos/c.png").write_text("not a photo")
    assert "c.png" in run(status=1)
    assert Path("priors/more/b.png").exists()
    mendfield.write_image("photos/c.png", PHOTO)
    assert "1 images done; 2 were done before" in run()
    assert "--overwrite" in run(kind="metric", status=1)
    assert "3 images done" in run("photos", "-o", "priors", "--overwrite", kind="metric")


def test_no_file_is_lost(run):
    assert "holds inputs" in run("photos", "-o", "photos", status=1)
    assert "never overwritten" in run("photos/a.png", "-o", "photos", status=1)
    mendfield.write_image("photos/a.jpg", PHOTO)
    assert "name of another output" in run(status=1)
    assert not Path("priors/a.png").exists()


def test_it_runs_as_a_module(run, models):
    command = [sys.executable, "-m", "mendfield.networks", "photos", "-o", "photos/priors", "--quiet"]
    result = subprocess.run([*command, "--model", models["relative"]], capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    assert "0 images done; 2 were done before" in run("photos", "-o", "photos/priors")
