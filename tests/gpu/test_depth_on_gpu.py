"""Depth maps that go from GPU memory to GPU memory."""

import numpy as np
import pytest
import scene
from numpy.testing import assert_allclose, assert_array_equal

import mendfield
from mendfield import GpuArray

ROOM = scene.render(48, 64)


@pytest.mark.parametrize(
    ("depth", "options"),
    [
        (ROOM.depth, {"repair": True}),
        (ROOM.depth, {"noise": 5}),
        (ROOM.truth[::4, ::4], {}),
        (ROOM.depth[::2, ::2], {"max_hole": 30}),
    ],
)
def test_the_result_is_the_cpus(depth, options):
    options = {"edges": "soft", "uncertainty": True, "max_risk": 1, **options}
    wanted = mendfield.complete_depth(depth, ROOM.color, **options)
    found = mendfield.complete_depth(*map(GpuArray.from_numpy, (depth, ROOM.color)), device="cuda", **options)
    assert_allclose(found.depth.numpy(), wanted.depth, rtol=1e-3)
    assert_allclose(found.stddev.numpy(), wanted.stddev, rtol=1e-2)
    assert_allclose(found.risk.numpy(), wanted.risk, atol=1e-2)
    assert_array_equal(found.filled.numpy(), wanted.filled)
    assert_array_equal(found.rejected.numpy(), wanted.rejected)


def test_a_completer_keeps_its_frames_on_the_gpu():
    completer = mendfield.DepthCompleter(device="cuda")
    for index in 0, 1:
        frame = scene.render(48, 64, index)
        found = completer.complete(GpuArray.from_numpy(frame.depth), GpuArray.from_numpy(frame.color))
        assert_array_equal(
            found.depth.numpy(), mendfield.complete_depth(frame.depth, frame.color, device="cuda").depth
        )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"prior": ROOM.truth}, "prior has no CUDA path"),
        ({"model": "gated"}, "use the default model"),
        ({"device": "cpu"}, "runs on the CPU"),
        ({"color": GpuArray.from_numpy(np.float32(ROOM.color))}, "uint8"),
    ],
)
def test_what_has_no_gpu_path_is_refused(options, words):
    with pytest.raises(ValueError, match=words):
        mendfield.complete_depth(GpuArray.from_numpy(ROOM.depth), **{"device": "cuda"} | options)
