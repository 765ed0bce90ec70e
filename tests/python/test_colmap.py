"""`mendfield.colmap` on a generated capture, read back as nerfstudio and the splatting code read it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import capture
import cv2
import numpy as np
import pycolmap
import pytest
from PIL import Image

import mendfield
from mendfield.colmap import Capture
from mendfield.colmap.__main__ import main

STEMS = ["0000", "0001", "0002"]


@pytest.fixture(scope="module")
def generated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("capture")
    capture.write_capture(folder, len(STEMS), width=200, points=400)
    return folder


@pytest.fixture
def scene(generated, tmp_path, monkeypatch):
    """A copy, as the current folder."""
    shutil.copytree(generated, tmp_path / "scene")
    monkeypatch.chdir(tmp_path / "scene")


@pytest.fixture
def run(scene, capsys):
    def command(*words, status=0, output="out"):
        assert main(["sparse", "images", "-o", output, *words]) == status
        return capsys.readouterr().err

    return command


def edit_model(change):
    model = pycolmap.Reconstruction("sparse/0")
    change(model)
    model.write("sparse/0")


def truth_of(stem):
    return np.load(f"truth/{stem}.npy")


def as_nerfstudio(stem, folder="out"):
    unit = float(Path(folder, "depth_unit.txt").read_text())
    return cv2.imread(f"{folder}/depths/{stem}.png", cv2.IMREAD_ANYDEPTH) * unit


def as_splatting(stem):
    """The inverse depth that the loss sees, or None if the image is left out."""
    entries = json.loads(Path("out/inverse_depths/depth_params.json").read_text())
    positive = [entry["scale"] for entry in entries.values() if entry["scale"] > 0]
    median, own = np.median(positive or 0), entries[stem]
    if not 0.2 * median <= own["scale"] <= 5 * median:
        return None
    return cv2.imread(f"out/inverse_depths/{stem}.png", -1) / 2**16 * own["scale"] + own["offset"]


def require_right(depth, truth, known=0.6):
    error = abs(depth / truth - 1)[depth > 0]
    assert error.size > known * truth.size
    assert np.median(error) < 0.02
    assert (error > 0.1).mean() < 0.05


def test_both_trainers_read_the_true_depth(scene):
    command = [sys.executable, "-m", "mendfield.colmap", "sparse/0", "images", "-o", "out"]
    assert "--depth-unit-scale-factor 0.001" in subprocess.run(command, capture_output=True, text=True).stderr
    for stem in STEMS:
        require_right(as_nerfstudio(stem), truth_of(stem))
        require_right(1 / as_splatting(stem), truth_of(stem), known=0.999)


def test_false_matches_are_repaired(scene):
    view, truth = Capture("sparse", "images").view("0001.jpg"), truth_of("0001")
    wrong = (view.depth > 0) & (abs(view.depth / truth - 1) > 0.15)
    assert wrong.sum() > 10
    assert (abs(view.complete(max_risk=1).depth / truth - 1)[wrong] < 0.1).mean() > 0.6


def test_an_image_uses_only_its_own_tracks(scene):
    model = pycolmap.Reconstruction("sparse/0")
    assert len(Capture("sparse", "images").depths("0000.jpg")) == model.images[1].num_points3D
    assert model.images[1].num_points3D < model.num_points3D()


def test_the_confidence_follows_the_errors(scene):
    view, truth = Capture("sparse", "images").view("0001.jpg"), truth_of("0001")
    error, confidence = abs(view.depth / truth - 1)[view.depth > 0], view.confidence[view.depth > 0]
    low, high = np.quantile(confidence, [0.25, 0.75])
    assert np.median(error[confidence < low]) > 1.5 * np.median(error[confidence > high])

    def raise_errors(model):
        for point in model.points3D.values():
            point.error = 5

    edit_model(raise_errors)
    assert (Capture("sparse", "images").view("0001.jpg").confidence[view.depth > 0] < confidence).all()


def test_a_distorted_capture_gets_distorted_maps_and_nothing_for_splatting(run):
    shutil.rmtree("sparse")
    capture.write_capture(Path(), len(STEMS), width=200, points=400, radial=0.4)
    assert "needs an undistorted model" in run()
    require_right(as_nerfstudio("0001"), truth_of("0001"))
    assert not Path("out/inverse_depths").exists()
    view = Capture("sparse", "images").view("0001.jpg")
    corners = np.hypot(*(np.indices(view.depth.shape).T - (75, 100)).T) > 100
    edit_model(lambda model: model.cameras[1].set_params_from_string("164, 100, 75, 0"))
    without_lens, seen = Capture("sparse", "images").view("0001.jpg"), corners & (view.depth > 0)
    assert np.median(view.confidence[seen]) > 5 * np.median(without_lens.confidence[seen])


@pytest.mark.parametrize("factor", [0.001, 300])
def test_any_scale_of_the_model_fits_into_16_bits(run, factor):
    edit_model(lambda model: model.transform(pycolmap.Sim3d(factor, pycolmap.Rotation3d(), np.ones(3))))
    run()
    require_right(as_nerfstudio("0001"), factor * truth_of("0001"))
    require_right(1 / as_splatting("0001"), factor * truth_of("0001"))


def drop_points(model, keep):
    for number in [number for number, point in model.points3D.items() if not keep(point)]:
        model.delete_point3D(number)


def test_what_no_point_touches_is_unknown_or_left_out(run):
    edit_model(lambda model: drop_points(model, lambda point: point.xyz[0] < -1.3))
    assert "pass over the depth of 3 of 3" in run()
    assert (as_nerfstudio("0001")[:, 140:] == 0).mean() > 0.9
    assert [as_splatting(stem) for stem in STEMS] == [None] * 3
    run("--max-risk", "1", "--overwrite")
    assert as_nerfstudio("0001").all()
    assert as_splatting("0001").all()


def test_an_image_without_points_is_all_unknown(run):
    edit_model(lambda model: drop_points(model, lambda p: all(e.image_id != 3 for e in p.track.elements)))
    run("--max-risk", "1")
    assert not as_nerfstudio("0002").any()
    assert as_splatting("0002") is None
    assert as_splatting("0001") is not None


def write_priors(turn=lambda guess: guess):
    Path("priors").mkdir()
    for stem in STEMS:
        np.save(f"priors/{stem}.npy", turn(3 / truth_of(stem)[::2, ::2] + 1))


def test_a_prior_helps(run):
    edit_model(lambda model: drop_points(model, lambda point: point.xyz[0] * 1e4 % 1 < 0.1))
    write_priors()
    run("--max-risk", "1", output="plain")
    run("--max-risk", "1", "--prior", "priors")
    errors = [np.mean([abs(as_nerfstudio(s, out) - truth_of(s)) for s in STEMS]) for out in ("out", "plain")]
    assert errors[0] < 0.8 * errors[1]


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, -1), (8, 1)])
def test_photos_lie_as_stored_and_priors_follow(scene, orientation, turns):
    plain = Capture("sparse", "images").view("0001.jpg")
    tags = Image.Exif()
    tags[274] = orientation
    Image.fromarray(plain.color).save("images/0001.jpg", "PNG", exif=tags)
    view = Capture("sparse", "images").view("0001.jpg")
    assert np.array_equal(view.color, plain.color)
    np.save("upright.npy", np.rot90(truth_of("0001"), turns))
    assert np.array_equal(view.read_prior("upright.npy"), truth_of("0001"))
    Image.fromarray(plain.color[..., 0]).save("tagged.png", exif=tags)
    assert np.array_equal(view.read_prior("tagged.png"), plain.color[..., 0])


def test_large_photos_are_shrunk_and_nerfstudio_finds_its_folder(run):
    def enlarge(model):
        model.cameras[1].rescale(4000, 3000)
        for image in model.images.values():
            for keypoint in image.points2D:
                keypoint.xy = 20 * keypoint.xy

    edit_model(enlarge)
    run("--max-size", "100", "--max-risk", "1")
    assert Path("out/depths_4/0001.png").read_bytes() == Path("out/depths/0001.png").read_bytes()
    assert np.median(abs(as_nerfstudio("0001") / truth_of("0001")[::2, ::2] - 1)) < 0.03


def test_a_text_model_with_subfolders_and_dots(run):
    model = pycolmap.Reconstruction("sparse/0")
    model.images[1].name = "left/é.1.JPG"
    shutil.rmtree("sparse/0")
    model.write_text("sparse")
    Path("images/left").mkdir()
    Path("images/0000.jpg").rename("images/left/é.1.JPG")
    run()
    require_right(1 / as_splatting("left/é.1"), truth_of("0000"))


def test_it_goes_past_a_bad_photo_and_resumes(run):
    photo = Path("images/0001.jpg").read_bytes()
    mendfield.write_image("images/0001.jpg", np.zeros((150, 190, 3), np.uint8))
    assert "0001.jpg: it is 190x150, but its camera is 200x150" in run(status=1)
    first = Path("out/depths/0000.png").stat().st_mtime_ns
    Path("images/0001.jpg").write_bytes(photo)
    Path("out/depths/.0001.png.0badf00d.mendfield-partial").touch()
    assert "1 images done; 2 were done before" in run()
    assert Path("out/depths/0000.png").stat().st_mtime_ns == first
    assert not list(Path("out").rglob("*partial"))
    assert all(as_splatting(stem) is not None for stem in STEMS)

    assert "--max-risk 0.5" in run("--max-risk", "0.5", status=1)
    edit_model(lambda model: model.delete_point3D(1))
    assert "model with checksum" in run(status=1)


def test_files_of_the_user_are_never_replaced(run):
    Path("depths").mkdir()
    Path("depths/0001.png").write_text("mine")
    assert "no record of the options" in run(output=".", status=1)
    assert Path("depths/0001.png").read_text() == "mine"
    assert "holds inputs" in run("--prior", "depths", "--overwrite", output=".", status=1)


def test_only_a_copy_of_the_parameters_is_kept_current(run):
    own, beside = Path("out/inverse_depths/depth_params.json"), Path("sparse/0/depth_params.json")
    beside.write_text("{}")
    run()
    run()
    assert beside.read_text() == "{}"
    earlier = shutil.copy(own, beside).read_text()
    run("--max-risk", "0", "--overwrite")
    assert beside.read_text() == own.read_text() != earlier


def test_a_missing_package_says_what_to_install():
    code = "import sys; sys.modules['pycolmap'] = None; import mendfield.colmap"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert result.stderr.endswith('needs pycolmap: pip install "mendfield[colmap]"\n')


def test_bad_models_are_named(run):
    edit_model(lambda model: setattr(model.images[1], "name", "../0000.jpg"))
    assert "not inside the folder of images" in run(status=1)
    edit_model(lambda model: drop_points(model, lambda point: False))
    assert "point_triangulator" in run(status=1)
    Path("sparse/0/images.bin").unlink()
    assert "COLMAP cannot read this model" in run(status=1)
    shutil.copytree("sparse/0", "sparse/1")
    assert "several models" in run(status=1)
    assert not Path("out").exists()
