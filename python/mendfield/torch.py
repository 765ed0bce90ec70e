"""The dense CRF for PyTorch: a layer that refines a network's logits, and a loss for weak supervision.

Both take scores of N x L x H x W, or N x L x D x H x W for volumes, beside guides that differ only in their
channels. They compute in float32 in the C++ engine, and return the scores' dtype and device. Tensors on
an NVIDIA GPU stay there, which needs a CUDA build. The guide gets no gradient. `torch.compile` leaves both
out of its graph, and runs them as they are.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from . import _crf
from ._crf import FilterMethod

__all__ = ["DenseCrf", "DenseCrfLoss"]


def _array(tensor: Tensor) -> Any:
    """As the engine takes it: a tensor on a GPU, and otherwise a NumPy array."""
    single = tensor.detach().float()
    return single.contiguous() if single.is_cuda else single.cpu().numpy()


def _tensor(arrays: Sequence[Any], like: Tensor) -> Tensor:
    return torch.stack([torch.as_tensor(array) for array in arrays]).to(like.device, like.dtype)


def _where(tensor: Tensor) -> dict[str, Any]:
    """The options that run a job where the tensor is."""
    return {"threads": torch.get_num_threads(), "device": "cuda" if tensor.is_cuda else "cpu"}


def _at_least_single(tensor: Tensor) -> Tensor:
    return tensor.to(torch.promote_types(tensor.dtype, torch.float32))


def _check_batch(name: str, scores: Tensor, guide: Tensor) -> None:
    if not scores.is_floating_point():
        raise TypeError(f"{name} must be floats, not {scores.dtype}")
    if scores.ndim not in (4, 5) or len(scores) == 0:
        raise ValueError(f"{name} has shape {tuple(scores.shape)}, and must be N x L x (D x) H x W")
    if guide.shape[:1] != scores.shape[:1] or guide.shape[2:] != scores.shape[2:]:
        raise ValueError(
            f"color has shape {tuple(guide.shape)}, and beside {name} of shape {tuple(scores.shape)} it must "
            "differ only in axis 1, its channels; torch.nn.functional.interpolate changes a size"
        )


def _color_features(guide: Tensor) -> Any:
    """One item's channels on the last axis, in units of the widest one's range."""
    values = guide.detach().float().movedim(0, -1)
    values = values - values.amin(tuple(range(values.ndim - 1)))
    widest = values.max()
    return _array(values / widest.where(widest != 0, 1))


@contextmanager
def _full_precision_beside(tensor: Tensor) -> Iterator[None]:
    with torch.cuda.device_of(tensor), torch.autocast(_where(tensor)["device"], enabled=False):
        yield


@dataclass(frozen=True, eq=False)
class _Gaussian:
    """G, the symmetrically normalised filter of each item. Without guides, position alone counts."""

    position_width: float | Sequence[float]
    guides: Tensor | None = None
    color_width: float = 1.0
    method: FilterMethod | None = None
    trust: Tensor | None = None

    def options(self, item: int) -> dict[str, Any]:
        return {
            "features": None if self.guides is None else _color_features(self.guides[item]),
            "position_width": self.position_width,
            "feature_width": self.color_width,
            "method": self.method,
            "trust": None if self.trust is None else _array(self.trust[item]),
        }

    def __call__(self, values: Tensor) -> Tensor:
        results = [
            _crf.gaussian_filter(_array(planes.movedim(0, -1)), **self.options(item), **_where(values))
            for item, planes in enumerate(values)
        ]
        return _tensor([result.values for result in results], values).movedim(-1, 1)


class _Filter(torch.autograd.Function):
    """G is linear and symmetric, so it is its own backward pass, to any order."""

    @staticmethod
    def forward(ctx: Any, values: Tensor, gaussian: _Gaussian, known: Tensor | None) -> Tensor:
        """`known` is the result, if the caller has it already."""
        ctx.gaussian = gaussian
        return gaussian(values) if known is None else known.clone()

    @staticmethod
    def backward(ctx: Any, by_filtered: Tensor) -> tuple[Tensor | None, ...]:
        return _Filter.apply(by_filtered, ctx.gaussian, None), None, None


class _Disagreement(torch.autograd.Function):
    """The sum of S G (1 - S). Its derivative, G 1 - 2 G S, needs no more filtering."""

    @staticmethod
    def forward(ctx: Any, shares: Tensor, gaussian: _Gaussian) -> Tensor:
        filtered = gaussian(torch.cat([torch.ones_like(shares[:, :1]), shares], 1))
        ctx.gaussian = gaussian
        ctx.save_for_backward(shares, filtered)
        return (shares * (filtered[:, :1] - filtered[:, 1:])).sum()

    @staticmethod
    def backward(ctx: Any, by_sum: Tensor) -> tuple[Tensor | None, ...]:
        shares, filtered = ctx.saved_tensors
        return by_sum * (filtered[:, :1] - 2 * _Filter.apply(shares, ctx.gaussian, filtered[:, 1:])), None


class _MeanField(torch.autograd.Function):
    """From logits to probabilities. The backward pass runs mean field again, which saves memory."""

    @staticmethod
    def forward(
        ctx: Any,
        logits: Tensor,
        weights: Tensor,
        costs: Tensor | None,
        gaussians: Sequence[_Gaussian],
        iterations: int,
    ) -> Tensor:
        fields = [_crf.DenseCrf(-_array(item), **_where(logits)) for item in logits]
        compatibility = None if costs is None else _array(costs.cpu())
        for item, field in enumerate(fields):
            for gaussian, weight in zip(gaussians, weights.tolist(), strict=True):
                field.add_kernel(**gaussian.options(item), weight=weight, compatibility=compatibility)
        ctx.fields, ctx.iterations = fields, iterations
        ctx.save_for_backward(logits, weights, costs)
        results = [field.infer(iterations=iterations, tolerance=0) for field in fields]
        return _tensor([result.probabilities for result in results], logits)

    @staticmethod
    def backward(ctx: Any, by_probabilities: Tensor) -> tuple[Tensor | None, ...]:
        gradients = _MeanFieldGradient.apply(by_probabilities, *ctx.saved_tensors, ctx.fields, ctx.iterations)
        return *gradients, None, None


class _MeanFieldGradient(torch.autograd.Function):
    """It takes every tensor that it depends on, so that any second derivative meets its error.

    `once_differentiable` does not, and `torch.autograd.grad` then leaves this part out in silence.
    """

    @staticmethod
    def forward(
        ctx: Any,
        by_probabilities: Tensor,
        logits: Tensor,
        weights: Tensor,
        costs: Tensor | None,
        fields: Sequence[_crf.DenseCrf],
        iterations: int,
    ) -> tuple[Tensor | None, ...]:
        items = [
            field.gradient(_array(item), iterations=iterations)
            for field, item in zip(fields, by_probabilities, strict=True)
        ]
        by_logits = -_tensor([item.unary for item in items], logits)
        by_weights = _tensor([item.weights for item in items], weights).sum(0)
        parts = [part for item in items for part in item.compatibilities]
        return by_logits, by_weights, None if costs is None else _tensor(parts, costs).sum(0)

    @staticmethod
    def backward(ctx: Any, *by_gradients: Tensor) -> None:
        raise RuntimeError("mendfield.torch.DenseCrf has no second derivative")


@dataclass(frozen=True)
class _Kernels:
    """All that a mean field has besides its tensors."""

    iterations: int
    smooth_width: float | Sequence[float]
    position_width: float | Sequence[float]
    color_width: float
    method: FilterMethod | None

    def gaussians(self, guides: Tensor) -> list[_Gaussian]:
        return [
            _Gaussian(self.smooth_width),
            _Gaussian(self.position_width, guides, self.color_width, self.method),
        ]


class DenseCrf(nn.Module):
    """Mean field in a dense CRF with a kernel on position, and one on position and colour.

    It returns log-probabilities, which serve as logits: pass them to `cross_entropy`, or take their `argmax`.
    One channel of logits is a sigmoid's, and one such channel comes back.

    Args:
        labels: Their number, if their compatibility is to be learned. By default it is the Potts model.
        smooth_width, position_width: Standard deviations in pixels, for all axes or for each.
        color_width: A standard deviation, as a share of each guide's range, so its unit does not matter.
        smooth_weight, color_weight: Where the parameter `weights` starts.
        method: How to filter by colour, as in `mendfield.gaussian_filter`.
    """

    def __init__(
        self,
        labels: int | None = None,
        *,
        iterations: int = 5,
        smooth_width: float | Sequence[float] = 3.0,
        smooth_weight: float = 1.0,
        position_width: float | Sequence[float] = 25.0,
        color_width: float = 0.04,
        color_weight: float = 4.0,
        method: FilterMethod | None = None,
    ) -> None:
        super().__init__()
        if iterations < 0:
            raise ValueError(f"iterations is {iterations}, and must not be negative")
        self.kernels = _Kernels(iterations, smooth_width, position_width, color_width, method)
        self.weights = nn.Parameter(torch.tensor([float(smooth_weight), float(color_weight)]))
        self.compatibility = None if labels is None else nn.Parameter(-torch.eye(max(labels, 2)))

    @torch.compiler.disable
    def forward(self, logits: Tensor, color: Tensor) -> Tensor:
        _check_batch("logits", logits, color)
        wide = _at_least_single(logits)
        sigmoid = logits.shape[1] == 1
        if sigmoid:
            wide = torch.cat([torch.zeros_like(wide), wide], 1)
        with _full_precision_beside(wide):
            refined = wide + self._last_pull(wide, color) if self.kernels.iterations > 0 else wide
        return (refined[:, 1:] - refined[:, :1] if sigmoid else refined.log_softmax(1)).to(logits.dtype)

    def _last_pull(self, logits: Tensor, color: Tensor) -> Tensor:
        """What the last update adds to the logits:  -mu sum over kernels of  weight G Q.

        The engine gives only probabilities, and one that underflows has lost its logarithm and its gradient.
        """
        # The backward pass reads the guide again, and by then a loader may have reused its memory.
        gaussians, costs = self.kernels.gaussians(color.detach().clone()), self.compatibility
        shares = _MeanField.apply(logits, self.weights, costs, gaussians, self.kernels.iterations - 1)
        smooth, alike = (_Filter.apply(shares, gaussian, None) for gaussian in gaussians)
        smooth_weight, color_weight = self.weights.to(logits)
        messages = smooth_weight * smooth + color_weight * alike
        return messages if costs is None else -torch.einsum("lk,nk...->nl...", costs.to(logits), messages)

    def extra_repr(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in vars(self.kernels).items())


class DenseCrfLoss(nn.Module):
    """How much pixels that look alike disagree: the mean over pixels of  sum over labels of  S G (1 - S).

    S is the probabilities, and G the symmetrically normalised kernel on position and colour. Added to a loss
    on a few labelled pixels, it spreads their labels. It is about 0 for labels that follow the guide, and at
    most about 1. One channel is a sigmoid's. The arguments are those of `DenseCrf`.
    """

    def __init__(
        self,
        *,
        position_width: float | Sequence[float] = 50.0,
        color_width: float = 0.06,
        method: FilterMethod | None = None,
    ) -> None:
        super().__init__()
        self.position_width = position_width
        self.color_width = color_width
        self.method = method

    @torch.compiler.disable
    def forward(self, probabilities: Tensor, color: Tensor, mask: Tensor | None = None) -> Tensor:
        """`mask` has no axis of channels. Pixels where it is 0, such as a batch's padding, take no part."""
        _check_batch("probabilities", probabilities, color)
        shares = _at_least_single(probabilities)
        if not (shares.min() >= 0 and shares.max() <= 1):
            raise ValueError("probabilities must be from 0 to 1; take the softmax of logits first")
        if shares.shape[1] == 1:
            shares = torch.cat([1 - shares, shares], 1)
        trust = torch.ones_like(shares[:, 0]) if mask is None else (mask != 0).to(shares)
        gaussian = _Gaussian(self.position_width, color, self.color_width, self.method, trust)
        with _full_precision_beside(shares):
            total = _Disagreement.apply(shares, gaussian)
        return (total / trust.sum().clamp_min(1)).to(probabilities.dtype)
