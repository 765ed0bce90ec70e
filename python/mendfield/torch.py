"""The dense CRF for PyTorch: a layer that refines a network's logits, and a loss for weak supervision.

Both take scores of N x L x H x W, or N x L x D x H x W for volumes, beside guides that differ only in their
channels. They compute in float32 in the C++ engine, and return the scores' dtype and device. Tensors on
an NVIDIA GPU stay there, which needs a CUDA build. The guide gets no gradient.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable

from . import _crf
from ._crf import FilterMethod

__all__ = ["DenseCrf", "DenseCrfLoss"]

# Keeps the logarithm of a probability finite, and its derivative within float32.
_LEAST_PROBABILITY = 1e-30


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


@dataclass(frozen=True)
class _Kernels:
    """All that a mean field has besides its tensors."""

    iterations: int
    smooth_width: float | Sequence[float]
    position_width: float | Sequence[float]
    color_width: float
    method: FilterMethod | None

    def field(self, logits: Tensor, guide: Tensor, weights: Tensor, costs: Tensor | None) -> _crf.DenseCrf:
        smooth_weight, color_weight = weights.tolist()
        compatibility = None if costs is None else _array(costs.cpu())
        field = _crf.DenseCrf(-_array(logits), **_where(logits))
        field.add_kernel(position_width=self.smooth_width, weight=smooth_weight, compatibility=compatibility)
        field.add_kernel(
            _color_features(guide),
            position_width=self.position_width,
            feature_width=self.color_width,
            weight=color_weight,
            compatibility=compatibility,
            method=self.method,
        )
        return field


class _MeanField(torch.autograd.Function):
    """From logits to probabilities. The backward pass runs mean field again, which saves memory."""

    @staticmethod
    def forward(
        ctx: Any, logits: Tensor, guides: Tensor, weights: Tensor, costs: Tensor | None, kernels: _Kernels
    ) -> Tensor:
        fields = [kernels.field(*item, weights, costs) for item in zip(logits, guides, strict=True)]
        ctx.fields, ctx.iterations = fields, kernels.iterations
        ctx.save_for_backward(weights, costs)
        results = [field.infer(iterations=kernels.iterations, tolerance=0) for field in fields]
        return _tensor([result.probabilities for result in results], logits)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, by_probabilities: Tensor) -> tuple[Tensor | None, ...]:
        weights, costs = ctx.saved_tensors
        items = [
            field.gradient(_array(item), iterations=ctx.iterations)
            for field, item in zip(ctx.fields, by_probabilities, strict=True)
        ]
        by_logits = -_tensor([item.unary for item in items], by_probabilities)
        by_weights = _tensor([item.weights for item in items], weights).sum(0)
        parts = [part for item in items for part in item.compatibilities]
        by_costs = None if costs is None else _tensor(parts, costs).sum(0)
        return by_logits, None, by_weights, by_costs, None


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
        self.kernels = _Kernels(iterations, smooth_width, position_width, color_width, method)
        self.weights = nn.Parameter(torch.tensor([float(smooth_weight), float(color_weight)]))
        self.compatibility = None if labels is None else nn.Parameter(-torch.eye(max(labels, 2)))

    def forward(self, logits: Tensor, color: Tensor) -> Tensor:
        _check_batch("logits", logits, color)
        wide = _at_least_single(logits)
        sigmoid = logits.shape[1] == 1
        if sigmoid:
            wide = torch.cat([torch.zeros_like(wide), wide], 1)
        with torch.cuda.device_of(wide):
            probabilities = _MeanField.apply(wide, color, self.weights, self.compatibility, self.kernels)
        refined = probabilities.clamp_min(_LEAST_PROBABILITY).log()
        return (refined[:, 1:] - refined[:, :1] if sigmoid else refined).to(logits.dtype)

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

    def forward(self, probabilities: Tensor, color: Tensor, mask: Tensor | None = None) -> Tensor:
        """`mask` has no axis of channels. Pixels where it is 0, such as a batch's padding, take no part."""
        _check_batch("probabilities", probabilities, color)
        shares = _at_least_single(probabilities)
        if not (shares.min() >= 0 and shares.max() <= 1):
            raise ValueError("probabilities must be from 0 to 1; take the softmax of logits first")
        if shares.shape[1] == 1:
            shares = torch.cat([1 - shares, shares], 1)
        trust = torch.ones_like(shares[:, 0]) if mask is None else (mask != 0).to(shares)
        with_ones = torch.cat([torch.ones_like(shares[:, :1]), shares], 1)
        with torch.cuda.device_of(shares):
            filtered = _tensor(
                [self._filter(*item) for item in zip(with_ones, color, trust, strict=True)], shares
            )
        row_sums, pulls = filtered[:, :1], filtered[:, 1:]
        # S G S has the derivative 2 G S, since G is symmetric. So the pulls can be constants.
        disagreement = shares * row_sums - (2 * shares - shares.detach()) * pulls
        return (disagreement.sum() / trust.sum().clamp_min(1)).to(probabilities.dtype)

    def _filter(self, values: Tensor, guide: Tensor, trust: Tensor) -> Tensor:
        result = _crf.gaussian_filter(
            _array(values.movedim(0, -1)),
            _color_features(guide),
            position_width=self.position_width,
            feature_width=self.color_width,
            method=self.method,
            trust=_array(trust),
            **_where(values),
        )
        return torch.as_tensor(result.values).movedim(-1, 0)
