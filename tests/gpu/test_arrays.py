"""The Python interface on the GPU. CTest runs it on the emulated one, and scripts/gpu-check on a real one."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import mendfield
from mendfield import GpuArray

RANDOM = np.random.default_rng(0)


class Foreign:
    """An array of some other library, which offers DLPack and nothing else."""

    def __init__(self, array):
        self.array, self.shape, self.streams = array, array.shape, []

    def __dlpack__(self, *, stream=None):
        self.streams.append(stream)
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def solved(unary, guide, device, label_axis=0):
    crf = mendfield.DenseCrf(unary, label_axis=label_axis, device=device)
    crf.add_kernel(position_width=2)
    crf.add_kernel(guide, position_width=4, feature_width=40, weight=3, method="lattice")
    return crf, crf.infer(iterations=4, tolerance=0)


@pytest.mark.parametrize(("points", "label_axis"), [((30,), 1), ((9, 11), 0), ((9, 11), 1), ((4, 5, 6), -1)])
def test_gpu_arrays_come_back_on_the_gpu_in_their_layout(points, label_axis):
    unary = np.moveaxis(3 * RANDOM.random((5, *points)), 0, label_axis)
    guide = RANDOM.integers(0, 256, (*points, 3), np.uint8)
    cpu, expected = solved(unary, guide, "cpu", label_axis)
    gpu, found = solved(GpuArray.from_numpy(unary), GpuArray.from_numpy(guide), "cuda", label_axis)
    assert_allclose(found.probabilities.numpy(), expected.probabilities, atol=1e-4)
    assert_array_equal(found.labels.numpy(), expected.labels)
    assert_allclose(gpu.free_energy(found.probabilities), cpu.free_energy(expected.probabilities), rtol=1e-4)
    by_gpu, by_cpu = gpu.gradient(GpuArray.from_numpy(unary)), cpu.gradient(unary)
    assert_allclose(by_gpu.unary.numpy(), by_cpu.unary, atol=1e-4)
    assert_allclose(by_gpu.weights, by_cpu.weights, atol=1e-3)


def test_host_arrays_come_back_on_the_host():
    unary, guide = RANDOM.random((3, 8, 20))[:, ::-1, ::2], RANDOM.random((8, 10))
    found, expected = (solved(unary, guide, device)[1] for device in ("cuda", "cpu"))
    assert_allclose(found.probabilities, expected.probabilities, atol=1e-4)


def test_another_librarys_array_is_read_in_place_on_the_jobs_stream():
    planes = RANDOM.random((2, 7, 9), np.float32)
    values = Foreign(GpuArray.from_numpy(planes).transpose([1, 2, 0]))
    found = mendfield.gaussian_filter(values, position_width=2, device="cuda").values
    assert values.streams == [1]
    del values
    gc.collect()
    expected = mendfield.gaussian_filter(planes.transpose(1, 2, 0), position_width=2).values
    assert_allclose(found.numpy(), expected, atol=1e-5)


@pytest.mark.parametrize("model", ["border_net", "gated_crf", "plain_crf"])
@pytest.mark.parametrize("labels", [2, 4])
def test_refined_labels_equal_the_cpus(model, labels):
    truth = np.indices((70, 96))[1] * labels // 96
    photo = 50.0 * truth[..., None] + RANDOM.normal(0, 5, (*truth.shape, 3))
    given = np.roll(truth, 3, 1)
    found, expected = (
        mendfield.refine_labels(given, photo, model=model, device=device) for device in ("cuda", "cpu")
    )
    assert np.any(expected.labels != given)
    assert_allclose(found.probabilities, expected.probabilities, atol=1e-4)
    assert any("GPU" in sentence for sentence in found.summary.assumptions)


def test_nothing_moves_to_the_cpu_in_silence():
    unary = GpuArray.from_numpy(np.zeros((2, 4, 4), np.float32))
    with pytest.raises(ValueError, match="the unary is in GPU memory"):
        mendfield.DenseCrf(unary)
    with pytest.raises(ValueError, match="made for cuda"):
        mendfield.DenseCrf(unary, device="cuda").infer(device="cpu")
    with pytest.raises(ValueError, match="restore_image has no CUDA path"):
        mendfield.restore_image(np.zeros((8, 8), np.uint8), noise=5, device="cuda")
    with pytest.raises(TypeError, match="in GPU memory"):
        np.asarray(unary)
    with pytest.raises(ValueError, match="make it contiguous"):
        mendfield.DenseCrf(GpuArray.from_numpy(np.zeros((2, 3, 4, 5))).transpose([0, 2, 1, 3]), device="cuda")


def test_full_memory_is_an_error_that_does_no_harm():
    with pytest.raises(RuntimeError, match="memory is full"):
        GpuArray.empty([2**40], np.float32)
    mendfield.release_gpu_memory()
    assert_array_equal(GpuArray.from_numpy([True, False]).numpy(), [True, False])
