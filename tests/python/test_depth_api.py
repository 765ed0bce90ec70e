"""What the Python layer adds to the depth jobs: arrays, errors, threads and pickling."""

import multiprocessing
import pickle
import signal
import threading

import numpy as np
import pytest
import safetensors.numpy
import scene
from numpy.testing import assert_allclose, assert_array_equal

import mendfield

ROOM = scene.render(48, 64)
DEPTH = ROOM.depth // 32  # Exact in every dtype but int8.


def field_of_records(array):
    records = np.zeros(array.shape, [("pad", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def read_only(array):
    return np.broadcast_to(array, array.shape)


@pytest.mark.parametrize(
    "change",
    [
        *[
            lambda a, dtype=dtype: a.astype(dtype)
            for dtype in ("u1", "i2", "u4", "i8", "f2", ">f4", "f8", "g")
        ],
        np.asfortranarray,
        lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
        lambda a: np.repeat(a, 2, axis=1)[:, ::2],
        lambda a: a[..., None],
        lambda a: np.ma.masked_equal(np.where(a == 0, 77777, a.astype("i4")), 77777),
        np.ndarray.tolist,
        field_of_records,
        read_only,
    ],
)
def test_any_dtype_and_layout_gives_the_same_result(change):
    given = change(DEPTH.copy())
    result = mendfield.complete_depth(given, np.asfortranarray(ROOM.color))
    assert_array_equal(result.depth, mendfield.complete_depth(DEPTH, ROOM.color).depth, strict=True)
    assert_array_equal(result.filled, (DEPTH == 0) & np.isfinite(result.depth), strict=True)
    assert_array_equal(given, change(DEPTH.copy()))


@pytest.mark.parametrize("stored", [lambda rgb: rgb[..., ::-1], lambda rgb: rgb[..., [2, 1, 0, 0]]])
def test_a_view_of_a_bgr_or_bgra_photo_gives_the_same_result(stored):
    view = np.ascontiguousarray(stored(ROOM.color))[..., 2::-1]
    assert_array_equal(
        mendfield.complete_depth(DEPTH, view).depth, mendfield.complete_depth(DEPTH, ROOM.color).depth
    )


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"depth": "depth.png"}, TypeError, "depth must be an array of real numbers, not str"),
        ({"depth": DEPTH * 1j}, TypeError, "not complex128"),
        ({"depth": DEPTH[0]}, ValueError, r"shape \(64,\)"),
        ({"depth": DEPTH[:0]}, ValueError, "empty"),
        ({"depth": None}, ValueError, "depth"),
        ({"kind": "range"}, ValueError, "one of depth, disparity"),
        ({"noise": "low"}, TypeError, "noise cannot be 'low'"),
        ({"noise": -1}, ValueError, "noise"),
        ({"max_hole": 2.5}, TypeError, "max_hole"),
        ({"model": 3}, TypeError, "a model is"),
        ({"model": "jiont"}, ValueError, "built-in"),
        ({"model": "none.safetensors"}, FileNotFoundError, "none.safetensors"),
        ({"method": "mean"}, ValueError, "mean"),
        ({"region": np.ones((3, 3), bool)}, ValueError, "3x3"),
        ({"seed": -1}, ValueError, "seed"),
        ({"device": "cuda"}, ValueError, "CUDA"),
    ],
)
def test_bad_input_names_the_cause(arguments, error, words):
    with pytest.raises(error, match=words):
        mendfield.complete_depth(**{"depth": DEPTH} | arguments)


def test_invalid_confidence_region_and_max_hole_reach_the_solver():
    depth = np.full((20, 30), 5.0)
    depth[2, 2], depth[8:12, 8:12] = 9, 0
    assert mendfield.complete_depth(depth, invalid=[0, 9]).filled.sum() == 17
    assert mendfield.complete_depth(depth, invalid=9, kind="disparity").filled.sum() == 1
    assert mendfield.complete_depth(depth, confidence=depth < 9).filled.sum() == 17
    assert np.isnan(mendfield.complete_depth(depth, max_hole=np.int64(15)).depth).sum() == 16
    assert mendfield.complete_depth(depth, region=np.indices(depth.shape)[0] < 9).filled.sum() == 4


def test_the_completer_matches_single_calls_and_can_reuse_arrays():
    completer = mendfield.DepthCompleter(uncertainty=True, region=np.ones((48, 64), "f2"))
    first = completer.complete(ROOM.depth, ROOM.color)
    kept = first.depth.copy()
    color, depth, _, _ = scene.render(48, 64, index=5)
    second = completer.complete(depth, color)
    assert_array_equal(first.depth, kept)
    reused = completer.complete(depth, color, out=first)
    assert reused.depth is first.depth
    single = mendfield.complete_depth(depth, color, uncertainty=True)
    for result in second, reused:
        assert_array_equal(
            [result.depth, result.stddev, result.filled], [single.depth, single.stddev, single.filled]
        )


def test_progress_can_watch_cancel_and_raise():
    seen = []
    mendfield.complete_depth(DEPTH, progress=seen.append)
    assert seen
    assert all(step.stage and 0 <= step.done <= step.total for step in seen)
    with pytest.raises(mendfield.Cancelled):
        mendfield.complete_depth(DEPTH, progress=lambda step: False)
    with pytest.raises(ZeroDivisionError):
        mendfield.complete_depth(DEPTH, progress=lambda step: 1 / 0)


def test_other_threads_run_and_ctrl_c_stops_a_job():
    # A shell starts background jobs with SIGINT ignored, and Python then leaves it so.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        mendfield.sample_field("grey", (32, 32), sweeps=10**6)


def test_a_forked_pool_works_after_a_call_and_everything_pickles():
    options = {"model": mendfield.load_model("gated")}
    wanted = mendfield.complete_depth(ROOM.depth, ROOM.color, **options)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        found = pool.apply_async(mendfield.complete_depth, (ROOM.depth, ROOM.color), options).get(60)
    assert_array_equal(found.depth, wanted.depth)
    assert found.summary.figures == wanted.summary.figures


def test_a_trained_field_is_saved_loaded_and_sampled(tmp_path):
    pairs = ((frame.color, frame.depth) for frame in [scene.render(60, 80)])
    model = mendfield.train_field(pairs, filters=3, filter_size=2, steps=3, batch=2, patch_size=20)
    assert pickle.loads(pickle.dumps(model)).summary.iterations == 3
    model.save(tmp_path / "m.safetensors")
    assert {
        name: a.shape for name, a in safetensors.numpy.load_file(tmp_path / "m.safetensors").items()
    } == model.shapes
    assert [expert.depth_filter.shape for expert in mendfield.experts_of(model)] == [(2, 2)] * 3
    draws = [mendfield.sample_field(m, (9, 11), sweeps=2) for m in (model, tmp_path / "m.safetensors")]
    assert draws[0].intensity.shape == (9, 11)
    assert_array_equal(draws[0].depth, draws[1].depth)


def test_adapting_starts_from_the_given_model():
    color, depth, _, _ = scene.render(120, 160)
    adapted = mendfield.train_gated([(color, depth)], start="gated", steps=1, batch=2, learning_rate=1e-7)
    found, wanted = (mendfield.complete_depth(depth, color, model=m).depth for m in (adapted, "gated"))
    assert_allclose(found, wanted, rtol=0.01)


def test_restoring_removes_noise_and_fills_what_is_missing():
    clean = ROOM.color[..., 1]
    noisy = clean + np.random.default_rng(0).normal(0, 20, clean.shape)
    denoised = mendfield.restore_image(noisy, noise=20).image
    assert mendfield.evaluate_image(denoised, clean).scores["rmse"] < 12
    missing = np.indices(clean.shape)[0] % 8 == 4
    inpainted = mendfield.restore_image(clean * ~missing, missing=missing, depth=ROOM.depth).image
    assert mendfield.evaluate_image(inpainted, clean, mask=missing).scores["mae"] < 8
