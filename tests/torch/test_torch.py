"""mendfield.torch against the same mathematics in plain PyTorch. scripts/test-torch runs these."""

import copy
import subprocess
import sys

import pytest
import torch
from torch.func import functional_call
from torch.testing import assert_close
from torch_scribbles import train

from mendfield.torch import DenseCrf, DenseCrfLoss

WIDTHS = {"position_width": 3.0, "color_width": 0.3}
# The engine computes in float32, so differences need a long step.
FLOAT32_STEP = {"eps": 1e-2, "atol": 2e-3, "rtol": 1e-2}


def batch(*shape, labels=3, seed=0):
    torch.manual_seed(seed)
    logits = torch.randn(2, labels, *shape, dtype=torch.float64, requires_grad=True)
    return logits, torch.rand(2, 3, *shape, dtype=torch.float64)


def kernel_matrix(guide, position_width, color_width=None):
    features = torch.cartesian_prod(*map(torch.arange, guide.shape[1:])).double() / position_width
    if color_width:
        colors = guide.flatten(1).T
        features = torch.cat([features, colors / (colors - colors.amin(0)).max() / color_width], 1)
    kernel = torch.exp(-0.5 * torch.cdist(features, features) ** 2)
    scale = kernel.sum(0) ** -0.5
    return scale[:, None] * kernel * scale


def plain_mean_field(logits, guide, crf):
    matrix = crf.weights[0] * kernel_matrix(guide, 3) + crf.weights[1] * kernel_matrix(guide, **WIDTHS)
    costs = -torch.eye(len(logits)).double() if crf.compatibility is None else crf.compatibility
    refined = logits.flatten(1)
    for _ in range(5):
        refined = logits.flatten(1) - costs @ refined.softmax(0) @ matrix
    return refined.log_softmax(0).reshape(logits.shape)


@pytest.mark.parametrize("shape", [(5, 7), (3, 4, 5)])
@pytest.mark.parametrize(("labels", "learned"), [(2, False), (3, True), (9, False), (9, True)])
def test_results_and_gradients_equal_those_of_dense_matrices(shape, labels, learned):
    logits, guides = batch(*shape, labels=labels)
    crf = DenseCrf(labels if learned else None, **WIDTHS).double()
    if learned:
        crf.compatibility.data += 0.3 * torch.randn(labels, labels)
    found = crf(logits, guides)
    expected = torch.stack([plain_mean_field(*item, crf) for item in zip(logits, guides, strict=True)])
    assert_close(found, expected, atol=1e-3, rtol=0)
    direction, inputs = torch.randn_like(found), [logits, *crf.parameters()]
    gradients = [torch.autograd.grad(result, inputs, direction) for result in (found, expected)]
    assert_close(*gradients, atol=2e-3, rtol=2e-3)


@pytest.mark.parametrize("labels", [1, 3])
def test_gradcheck(labels):
    logits, guides = batch(3, 4, labels=labels)
    crf = DenseCrf(labels, iterations=3, color_weight=2, **WIDTHS).double()

    def refine(logits, weights, compatibility):
        return functional_call(crf, {"weights": weights, "compatibility": compatibility}, (logits, guides))

    assert torch.autograd.gradcheck(refine, (logits, crf.weights, crf.compatibility), **FLOAT32_STEP)
    loss = DenseCrfLoss(**WIDTHS)
    assert torch.autograd.gradcheck(lambda x: 24 * loss(x.sigmoid(), guides), logits, **FLOAT32_STEP)


def test_the_lattices_gradient_is_close_to_its_own_differences():
    logits, guides = batch(70, 80)
    crf = DenseCrf(position_width=10, color_width=0.3, color_weight=2, method="lattice").double()
    weights = torch.randn_like(logits)
    (gradient,) = torch.autograd.grad(crf(logits, guides), logits, weights)
    step = 1e-2 * gradient.sign()
    change = (weights * (crf(logits + step, guides) - crf(logits - step, guides))).sum() / 2
    assert change.item() == pytest.approx((gradient * step).sum().item(), rel=0.01)


def test_the_loss_is_its_formula_and_leaves_masked_pixels_out():
    logits, guides = batch(5, 7)
    shares, loss = logits.softmax(1), DenseCrfLoss(**WIDTHS)
    parts = [
        item.flatten(1) @ kernel_matrix(guide, **WIDTHS) * (1 - item.flatten(1))
        for item, guide in zip(shares, guides, strict=True)
    ]
    assert_close(loss(shares, guides), torch.stack(parts).sum(1).mean(), atol=1e-5, rtol=0)
    padded = [torch.cat([values, values], -1) for values in (shares, guides)]
    mask = (torch.arange(14) < 7).expand(2, 5, 14)
    assert_close(loss(*padded, mask), loss(shares, guides), atol=1e-5, rtol=0)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_and_any_layout(dtype):
    logits, guides = batch(6, 8)
    narrow = logits.detach().to(dtype).contiguous(memory_format=torch.channels_last).requires_grad_()
    photos = (255 * guides).to(torch.uint8)
    crf = DenseCrf(3, **WIDTHS)
    wide = narrow.detach().float().requires_grad_()
    found, expected = copy.deepcopy(crf).to(dtype)(narrow, photos), crf(wide, photos / 255)
    assert_close(found, expected.to(dtype))
    (found[:, 0].sum() + expected[:, 0].sum()).backward()
    assert_close(narrow.grad, wide.grad.to(dtype))
    with torch.autocast("cpu", torch.bfloat16):
        assert DenseCrfLoss()(narrow.softmax(1), photos).isfinite()


@pytest.mark.parametrize("labels", [1, 3])
def test_a_compiled_model_gives_the_eager_result(labels):
    logits, guides = batch(5, 7, labels=labels)
    crf, loss = DenseCrf(labels, **WIDTHS).double(), DenseCrfLoss(**WIDTHS)

    def model(logits):
        return crf(2 * logits, guides).square().mean() + loss(logits.sigmoid(), guides)

    results = [run(logits) for run in (torch.compile(model, backend="aot_eager"), model)]
    assert_close(*results)
    assert_close(*(torch.autograd.grad(result, [logits, *crf.parameters()]) for result in results))


@pytest.mark.parametrize("iterations", [0, 1, 5])
@pytest.mark.parametrize(("lead", "weight"), [(70, 4), (1000, 4), (1, 300)])
@pytest.mark.parametrize("labels", [1, 3])
def test_a_confident_mistake_keeps_its_gradient(labels, lead, weight, iterations):
    logits = torch.zeros(1, labels, 5, 7)
    logits[:, 0] = lead
    logits.requires_grad_()
    refined = DenseCrf(color_weight=weight, iterations=iterations)(logits, torch.ones(1, 3, 5, 7))
    # Every pixel is truly of the class that loses.
    loss = torch.nn.functional.softplus(refined).sum() if labels == 1 else -refined[:, 1].sum()
    assert loss >= 35 * lead
    assert torch.autograd.grad(loss, logits)[0][:, 0].min() > (0.99 if lead > 1 else 0.5)


def test_the_losss_second_derivative_is_that_of_its_formula():
    logits, guides = batch(4, 5)
    matrices = torch.stack([kernel_matrix(guide, **WIDTHS) for guide in guides])
    direction = torch.randn_like(logits)

    def curvature(loss):
        (gradient,) = torch.autograd.grad(40 * loss(logits.softmax(1)), logits, create_graph=True)
        return torch.autograd.grad(gradient, logits, direction)

    assert_close(
        curvature(lambda shares: DenseCrfLoss(**WIDTHS)(shares, guides)),
        curvature(lambda shares: (shares.flatten(2) @ matrices * (1 - shares.flatten(2))).sum(1).mean()),
        atol=1e-4,
        rtol=0,
    )


def test_the_layers_second_derivative_is_an_error():
    logits, guides = batch(4, 5)
    crf = DenseCrf(**WIDTHS)
    (gradient,) = torch.autograd.grad(crf(logits, guides)[:, 0].sum(), logits, create_graph=True)
    for wanted in logits, crf.weights:
        with pytest.raises(RuntimeError, match="no second derivative"):
            torch.autograd.grad(gradient.square().sum(), wanted, retain_graph=True)


def test_bad_input_is_named():
    logits, guides = batch(4, 6)
    with pytest.raises(ValueError, match=r"\(2, 4, 6, 3\).*\(2, 3, 4, 6\)"):
        DenseCrf()(logits, guides.permute(0, 2, 3, 1))
    with pytest.raises(ValueError, match="softmax"):
        DenseCrfLoss()(logits, guides)
    with pytest.raises(ValueError, match="must be 3 x 3"):
        DenseCrf(5)(logits, guides)


@pytest.mark.parametrize("seed", range(2))
def test_the_example_learns_and_its_crf_mends_the_borders(seed):
    before, after = train(seed=seed)
    assert before < 0.05
    assert after < before / 2


def test_the_package_itself_does_not_import_torch():
    subprocess.run(
        [sys.executable, "-c", "import sys, mendfield; assert 'torch' not in sys.modules"], check=True
    )
