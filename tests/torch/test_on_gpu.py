"""PyTorch's tensors on a real GPU. scripts/gpu-check runs these."""

import pytest
import torch
from torch.testing import assert_close

import mendfield
from mendfield.torch import DenseCrf, DenseCrfLoss

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def loss_and_gradients(device, dtype, shape):
    torch.manual_seed(0)
    logits = torch.randn(2, 5, *shape).to(device, dtype).requires_grad_()
    guide = torch.randint(0, 256, (2, 3, *shape), dtype=torch.uint8).to(device)
    crf = DenseCrf(5, color_weight=2).to(device)
    refined = crf(logits, guide).float()
    loss = refined[:, 0].mean() + DenseCrfLoss()(refined.softmax(1), guide)
    return loss, *torch.autograd.grad(loss, [logits, *crf.parameters()])


@pytest.mark.parametrize("shape", [(70, 90), (6, 7, 8)])
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-4), (torch.bfloat16, 2e-2)])
def test_the_layer_and_the_loss_equal_the_cpus(shape, dtype, tolerance):
    found, expected = (loss_and_gradients(device, dtype, shape) for device in ("cuda", "cpu"))
    for ours, theirs in zip(found, expected, strict=True):
        assert ours.is_cuda
        assert_close(ours.cpu(), theirs, rtol=0, atol=tolerance * theirs.abs().max().item())


def test_a_job_waits_for_earlier_work_on_the_callers_stream():
    source = torch.rand(4, 60, 80, device="cuda").half()
    expected = mendfield.DenseCrf(source.cpu().numpy()).infer().probabilities
    unary = torch.full_like(source, torch.nan, dtype=torch.float32)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(200_000_000)
        unary.copy_(source)
        results = [mendfield.DenseCrf(given, device="cuda").infer() for given in (unary, source)]
    for result in results:
        assert result.labels.is_cuda
        assert_close(result.probabilities.cpu(), torch.from_numpy(expected), atol=1e-4, rtol=0)


def test_cupy_arrays_come_back_as_such():
    cupy = pytest.importorskip("cupy")
    values = cupy.ones((8, 9, 2), cupy.float32)
    found = mendfield.gaussian_filter(values, position_width=2, normalization="after", device="cuda").values
    assert isinstance(found, cupy.ndarray)
    assert abs(found.get() - 1).max() < 1e-5
