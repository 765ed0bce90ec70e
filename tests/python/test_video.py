"""`temporal`: steady holes, no ghosts, fresh starts, poses, and folders that resume."""

import pickle
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import scene
from numpy.testing import assert_array_equal
from scipy import ndimage

import mendfield

HEIGHT, WIDTH = 120, 160


def panning(step, noise=0, count=8):
    """A window that slides over one view. Each frame has a hole at the same place in the scene, with a rim
    that flickers, and holes of its own."""
    color, _, truth, _ = scene.render(HEIGHT + 40, WIDTH + 80)
    rng = np.random.default_rng(0)
    texture = ndimage.gaussian_filter(rng.normal(0, 60, truth.shape), 2)[..., None]
    color = (0.3 * color + 90 + texture).clip(0, 255)
    edges = ndimage.morphological_gradient(truth, 3) > 100
    distance = ndimage.distance_transform_edt(~edges)
    for index in range(count):
        window = np.s_[20 : 20 + HEIGHT, index * step : index * step + WIDTH]
        rim = 4 + ndimage.gaussian_filter(rng.normal(0, 25, truth.shape), 4)
        depth = np.where((distance < rim) | (distance < 2), 0, truth + rng.normal(0, noise, truth.shape))
        photo = (color + rng.normal(0, 3, color.shape)).clip(0, 255).astype(np.uint8)
        yield depth[window], photo[window], truth[window]


def flicker_and_error(frames, step, with_photo=True, **options):
    completer = mendfield.DepthCompleter(max_risk=1, **options)
    results = [completer.complete(depth, photo if with_photo else None).depth for depth, photo, _ in frames]
    changes = [np.abs(b[:, : WIDTH - step] - a[:, step:]).mean() for a, b in pairwise(results[2:])]
    return np.array([np.mean(changes), np.abs(np.array(results) - [frame[2] for frame in frames]).mean()])


@pytest.mark.parametrize(("step", "with_photo"), [(0, True), (7, True), (3, False)])
def test_holes_are_steadier_and_no_worse(step, with_photo):
    frames = list(panning(step))
    alone, steadied = (flicker_and_error(frames, step, with_photo, temporal=t) for t in (False, True))
    assert (steadied / alone < [0.5 if with_photo else 0.7, 1]).all()


def test_pixels_do_not_blink_between_known_and_unknown():
    frames = list(panning(0, noise=8, count=10))
    always_missing = np.all([depth == 0 for depth, _, _ in frames], axis=0)
    blinks = {}
    for temporal in False, True:
        completer = mendfield.DepthCompleter(temporal=temporal, uncertainty=True)
        results = [completer.complete(depth, photo) for depth, photo, _ in frames]
        assert all(np.array_equal(np.isnan(r.depth), r.risk > 0.2) for r in results)
        blinks[temporal] = sum((a.filled != b.filled)[always_missing].sum() for a, b in pairwise(results[2:]))
    assert blinks[True] < 0.3 * blinks[False]


def test_a_frame_without_a_measurement_stays_unknown_and_the_video_goes_on():
    depth, photo, _ = next(panning(0))
    completer = mendfield.DepthCompleter(temporal=True, uncertainty=True)
    completer.complete(depth, photo)
    empty = completer.complete(0 * depth, photo)
    assert np.isnan([empty.depth, empty.stddev]).all()
    assert (empty.risk == 1).all()
    assert not empty.filled.any()
    assert completer.complete(depth, photo).summary.figures["steadied"] == 1


def test_out_serves_frames_of_another_size_too():
    completer = mendfield.DepthCompleter(uncertainty=True)
    first = completer.complete(scene.render(24, 32).depth)
    assert completer.complete(scene.render(24, 32, 1).depth, out=first).risk is first.risk
    assert completer.complete(scene.render(30, 40).depth, out=first).depth.shape == (30, 40)


def test_noise_lets_it_steady_the_measurements_too():
    frames = [
        (truth + np.random.default_rng(i).normal(0, 40, truth.shape), photo, truth)
        for i, (_, photo, truth) in enumerate(panning(2))
    ]
    alone, steadied = (flicker_and_error(frames, 2, noise=40, temporal=t) for t in (False, True))
    assert (steadied / alone < [0.7, 1]).all()


def test_measurements_and_unknowns_stay_as_they_are():
    completer = mendfield.DepthCompleter(temporal=True, max_hole=300)
    for depth, photo, _ in panning(3, noise=5, count=3):
        result, alone = completer.complete(depth, photo), mendfield.complete_depth(depth, photo, max_hole=300)
        assert result.stddev is None
        assert_array_equal(result.filled, alone.filled)
        assert_array_equal(result.depth[~result.filled], alone.depth[~result.filled])
    assert result.summary.figures["steadied"] == 1


@pytest.mark.parametrize("speed", [2, 9, 40])
@pytest.mark.parametrize("contrast", [100, 25, None])
def test_a_moving_thing_leaves_no_ghost_and_no_flying_pixels(speed, contrast):
    completer = mendfield.DepthCompleter(temporal=True, max_risk=1)
    wall = ndimage.gaussian_filter(np.random.default_rng(0).normal(120, 60, (HEIGHT, WIDTH)), 2)
    for left in range(5, 5 + 4 * speed, speed):
        truth, photo = np.full((HEIGHT, WIDTH), 3000.0), wall.copy()
        truth[40:80, left : left + 30] = 1000
        photo[40:80, left : left + 30] += contrast or 0
        depth = truth.copy()
        depth[35:85, max(left - 45, 0) : max(left - 4, 0)] = 0  # Where the thing has just been.
        depth[50:70, left + 8 : left + 22] = 0  # Where the wall has just been.
        views = depth, None if contrast is None else photo.astype(np.uint8)
        alone = np.abs(mendfield.complete_depth(*views, max_risk=1).depth - truth)
        assert np.max(np.abs(completer.complete(*views).depth - truth) - alone) < 60


@pytest.mark.parametrize("change", ["cut", "nearer", "size", "no photo", "reset"])
def test_it_starts_afresh(change):
    completer = mendfield.DepthCompleter(temporal=True, uncertainty=True)
    *earlier, (depth, photo, _) = panning(1, count=3)
    for frame in earlier:
        completer.complete(*frame[:2])
    views = {
        "cut": (depth[::-1, ::-1], photo[::-1, ::-1]),
        "nearer": (depth / 2, photo),
        "size": (depth[:100], photo[:100]),
        "no photo": (depth,),
        "reset": (depth, photo),
    }[change]
    if change == "reset":
        completer.reset()
    result, alone = completer.complete(*views), mendfield.complete_depth(*views, uncertainty=True)
    assert result.summary.figures["steadied"] == 0
    assert_array_equal(result.depth, alone.depth)
    assert_array_equal(result.stddev, alone.stddev)


def test_the_result_does_not_depend_on_threads_or_the_photos_layout():
    def last(convert, threads):
        completer = mendfield.DepthCompleter(temporal=True, threads=threads)
        return [completer.complete(depth, convert(photo)).depth for depth, photo, _ in panning(3, count=3)][
            -1
        ]

    assert_array_equal(last(np.asarray, 1), last(np.asarray, 3))
    assert np.mean(np.abs(last(np.asarray, 1) - last(np.float32, 1)) > 1) < 1e-3


def posed_frames():
    """Two views of a dark room. The second has only a few measurements."""
    for index in 0, 4:
        frame = scene.render(HEIGHT, WIDTH, index)
        pose = np.eye(4)
        pose[0, 3] = 0.3 * np.sin(index / 10)
        depth = frame.truth * (
            np.random.default_rng(0).uniform(size=(HEIGHT, WIDTH)) < (0.01 if index else 1)
        )
        yield depth, np.zeros_like(frame.color), pose, frame


def test_a_pose_gives_the_motion_where_the_photo_shows_none():
    errors = {}
    for uses_pose in False, True:
        completer = mendfield.DepthCompleter(
            temporal=True, max_risk=1, intrinsics=scene.render(HEIGHT, WIDTH).intrinsics
        )
        for depth, photo, pose, frame in posed_frames():
            result = completer.complete(depth, photo, pose=pose if uses_pose else None)
            errors[uses_pose] = np.abs(result.depth - frame.truth).mean()
    assert errors[True] < 0.8 * errors[False]
    with pytest.raises(ValueError, match="not rigid"):
        completer.complete(depth, pose=2 * pose)
    with pytest.raises(ValueError, match="intrinsics"):
        mendfield.DepthCompleter(temporal=True).complete(depth, pose=pose)


def save(path, pixels):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    mendfield.write_image(path, pixels)


@pytest.mark.parametrize("rig", [False, True])
def test_a_completer_pickles_with_its_options_but_not_with_a_past(tmp_path, rig):
    depth, photo, _, frame = next(iter(posed_frames()))
    model, camera = tmp_path / "m.safetensors", tmp_path / "camera.txt"
    mendfield.load_model("pyramid").save(model)
    camera.write_text(" ".join(map(str, frame.intrinsics)))
    options = {"model": model, "noise": 20, "temporal": True}
    if rig:
        completer = mendfield.RigCompleter(camera, camera, np.c_[np.eye(3), [0.05, 0, 0]], **options)
    else:
        completer = mendfield.DepthCompleter(intrinsics=camera, **options)
    model.unlink()
    camera.unlink()
    copy = pickle.loads(pickle.dumps(completer))
    assert_array_equal(copy.complete(depth, photo).depth, completer.complete(depth, photo).depth)
    with pytest.raises(TypeError, match="past frames"):
        pickle.dumps(completer)
    completer.reset()
    assert type(pickle.loads(pickle.dumps(completer))) is type(completer)


def test_the_command_takes_poses(cli):
    for index, (depth, photo, pose, frame) in enumerate(posed_frames()):
        save(f"in/frame-{index}.depth.tif", depth.astype(np.float32))
        save(f"in/frame-{index}.color.png", photo)
        np.savetxt(f"in/frame-{index}.pose.txt", pose)
        if index == 0:
            completer = mendfield.DepthCompleter(temporal=True, intrinsics=frame.intrinsics)
        wanted = completer.complete(depth, photo, pose=pose).depth
    camera = ",".join(map(str, frame.intrinsics))
    cli("depth", "in", "-o", "out", "--temporal", "--poses", "in", "--intrinsics", camera)
    assert_array_equal(mendfield.read_depth("out/frame-1.depth.tif"), wanted)


def test_a_folder_runs_in_natural_order_resumes_and_shards_by_sequence(cli, refusal):
    wanted = {}
    for sequence, names in ("a", [8, 9, 10, 11]), ("b", ["1305031102.05", "1305031102.1", "1305031102.15"]):
        completer = mendfield.DepthCompleter(temporal=True)
        for name, (depth, photo, _) in zip(names, panning(2), strict=False):
            save(f"in/{sequence}/depth/{name}.tif", depth.astype(np.float32))
            save(f"in/{sequence}/color/{name}.png", photo)
            wanted[f"out/{sequence}/depth/{name}.tif"] = completer.complete(depth, photo).depth

    def check(*flags):
        cli("depth", "in", "-o", "out", "--temporal", *flags)
        for path in Path("out").rglob("*.tif"):
            assert_array_equal(mendfield.read_depth(path), wanted[str(path)])
        return sorted({path.parts[1] for path in Path("out").rglob("*.tif")}), len(
            list(Path("out").rglob("*.tif"))
        )

    assert check() == (["a", "b"], 7)
    Path("out/a/depth/10.tif").unlink()
    untouched = Path("out/a/depth/9.tif").stat().st_ino
    assert check() == (["a", "b"], 7)
    assert Path("out/a/depth/9.tif").stat().st_ino == untouched
    shutil.rmtree("out")
    assert check("--shard", "1/2") == (["b"], 3)
    assert "one sequence" in refusal(
        "depth", "in/a", "-o", "c", "--temporal", "--shard", "0/2", "-q", status=2
    )
