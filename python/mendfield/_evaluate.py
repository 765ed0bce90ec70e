"""Scores of a result against the truth. `mask` picks the pixels to score."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import configure, values_of, view_of
from ._run import by_name

_Evaluator: TypeAlias = Callable[
    [_core.ImageView, _core.ImageView, _core.EvaluationOptions],
    tuple[int, list[_core.NamedValue], NDArray[np.float32]],
]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """The scores over `pixels` pixels."""

    pixels: int
    scores: dict[str, float]
    error: NDArray[np.float32]
    """Absolute, or 1 for a wrong label. NaN where not scored."""


def _evaluate(
    evaluator: _Evaluator, result: ArrayLike, truth: ArrayLike, mask: ArrayLike | None, **fields: object
) -> Evaluation:
    options = configure(_core.EvaluationOptions(), mask=view_of("mask", mask), **fields)
    pixels, scores, error = evaluator(view_of("result", result), view_of("truth", truth), options)
    return Evaluation(pixels, by_name(scores), error)


def evaluate_depth(
    result: ArrayLike,
    truth: ArrayLike,
    *,
    mask: ArrayLike | None = None,
    given: ArrayLike | None = None,
    stddev: ArrayLike | None = None,
    invalid: ArrayLike | None = None,
) -> Evaluation:
    """Scores "mae", "rmse", "rel", "delta1" and "missing".

    Args:
        given: The map before completion. Only its unknown pixels are scored.
        stddev: The result's standard deviation, which adds "coverage_90".
        invalid: As in `complete_depth`.
    """
    views = {"given": view_of("given", given), "stddev": view_of("stddev", stddev)}
    return _evaluate(
        _core.evaluate_depth, result, truth, mask, invalid=values_of("invalid", invalid), **views
    )


def evaluate_image(
    result: ArrayLike, truth: ArrayLike, *, mask: ArrayLike | None = None, white: float | None = None
) -> Evaluation:
    """Scores "mae", "rmse" and "psnr".

    Args:
        white: By default 255 for a uint8 truth and 65535 for uint16; for floats, the first of 1, 255 and
            65535 that the truth fits.
    """
    return _evaluate(_core.evaluate_image, result, truth, mask, white=white)


def evaluate_labels(
    result: ArrayLike, truth: ArrayLike, *, mask: ArrayLike | None = None, invalid: ArrayLike | None = None
) -> Evaluation:
    """Scores "accuracy", "miou" and "boundary_iou", apart from pixels whose true label is among `invalid`.

    Boundary IoU is the IoU of the pixels within 0.5% of the diagonal of their class's outline. It is a mean
    over the classes other than 0.
    """
    return _evaluate(_core.evaluate_labels, result, truth, mask, invalid=values_of("invalid", invalid))
