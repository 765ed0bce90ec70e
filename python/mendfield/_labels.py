"""Label refinement: moves a segmentation's borders onto the edges of a photo, a scan or a depth map."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import choice, configure, real_array, values_of, view_of
from ._depth import DepthKind
from ._grids import Points, labels_last
from ._model import Model, ModelLike, optional_model, trained_model
from ._run import Device, ProgressCallback, Summary, run_options, summary_of

ScoresAre: TypeAlias = Literal["labels", "probabilities", "logits"]

_ITERATIONS = _core.LabelOptions().iterations
_ROUNDS = _core.LabelTrainingOptions().rounds


@dataclass(frozen=True, eq=False)
class LabelResult:
    """A refined segmentation."""

    labels: NDArray[Any]
    """A label map's own values in its own dtype, or else the labels' numbers."""
    probabilities: NDArray[np.float32]
    """With the classes on `label_axis`. 0 for labels that cannot win."""
    classes: NDArray[Any]
    """The label values, in the order of `probabilities`."""
    summary: Summary


class _Input(NamedTuple):
    points: Points
    scores: _core.ImageView
    color: _core.ImageView
    options: _core.LabelInputOptions
    dtype: np.dtype[Any]


@dataclass(frozen=True)
class _Reading:
    """How to read scores and their guide."""

    scores_are: ScoresAre | None
    label_axis: int
    ignore: int | None
    scribbles: bool | None
    spacing: ArrayLike | None
    kind: DepthKind

    def read(self, scores: ArrayLike, color: ArrayLike | None) -> _Input:
        dtype = np.asarray(scores).dtype
        is_map = self.scores_are == "labels" or (self.scores_are is None and dtype.kind != "f")
        spacing = values_of("spacing", self.spacing) or []
        shape = np.shape(scores)
        if not 2 <= len(shape) <= 4:
            raise ValueError(f"scores has shape {shape}, and must span an image or a volume")
        if is_map or len(shape) == 2 or (len(shape) == 3 and self._is_one_volume(shape, color, spacing)):
            points = Points(f"scores, of shape {shape},", shape)
            array = real_array("scores", scores)
        else:
            array, points = labels_last("scores", scores, self.label_axis)
        options = configure(
            _core.LabelInputOptions(),
            scores_are=None
            if self.scores_are is None
            else choice("scores_are", _core.ScoresAre, self.scores_are),
            ignore=self.ignore,
            scribbles=self.scribbles,
            kind=choice("kind", _core.DepthKind, self.kind),
            slices=points.shape[0] if len(points.shape) == 3 else 1,
            spacing=spacing,
        )
        if spacing and len(spacing) != len(points.shape):
            raise ValueError(f"spacing has {len(spacing)} values, but {points.name} spans {points.shape}")
        if dtype.kind == "b" and not is_map:
            array = array.astype(np.float32)
        views = points.view("scores", array), points.view("color", color)
        return _Input(points, *views, options, dtype if is_map else np.dtype(np.int32))

    def _is_one_volume(self, shape: tuple[int, ...], color: ArrayLike | None, spacing: list[float]) -> bool:
        """Whether three axes of scores are one sigmoid channel over a volume, not labels over an image."""
        if spacing or color is None:
            return len(spacing) == 3
        guide = np.shape(color)
        return shape == guide[:3] and (len(guide) == 4 or (self.label_axis == 0 and shape[-1] > 4))


def _settings(model: ModelLike | None, changes: Mapping[str, float]) -> _core.LabelSettings:
    settings = label_settings_of(model)
    for name, value in changes.items():
        if name not in settings:
            raise TypeError(f"{name!r} is no option and none of the settings {', '.join(settings)}")
        settings[name] = float(value)
    return _core.LabelSettings.from_names(settings)


def label_settings_of(model: ModelLike | None = None) -> dict[str, float]:
    """The kernels' widths and weights in a model from `train_labels`, or the default ones."""
    return _core.label_settings(optional_model(model))


def refine_labels(
    scores: ArrayLike,
    color: ArrayLike | None = None,
    *,
    scores_are: ScoresAre | None = None,
    label_axis: int = 0,
    depth: ArrayLike | None = None,
    kind: DepthKind = "depth",
    ignore: int | None = None,
    scribbles: bool | None = None,
    spacing: ArrayLike | None = None,
    model: ModelLike | None = None,
    iterations: int = _ITERATIONS,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
    **settings: float,
) -> LabelResult:
    """Refines a segmentation of an image or a volume.

    Args:
        scores: A label map; probabilities or logits with an axis of labels; or one sigmoid channel.
        color: The guide: the scores' height and width (and slices), with or without a last axis of channels.
        scores_are: By default "labels" for integers and booleans, and "probabilities" for floats.
        depth: A registered depth map of this `kind`. It may have holes, and be smaller than the guide.
        ignore: In a label map, the value of pixels that have no label yet. They are inferred.
        scribbles: Whether the labelled pixels are certain, and stay. By default if most are `ignore`.
        spacing: Between pixels along each axis, in any one unit.
        model: From `train_labels`.
        settings: Replace the model's or the default ones, such as `color_width=0.05` or `geodesic=1`.
            `label_settings_of` lists them.
    """
    given = _Reading(scores_are, label_axis, ignore, scribbles, spacing, kind).read(scores, color)
    shape = given.points.shape
    if not -len(shape) - 1 <= label_axis <= len(shape):
        raise ValueError(f"label_axis is {label_axis}, but the probabilities have {len(shape) + 1} axes")
    options = configure(
        _core.LabelOptions(),
        input=given.options,
        depth=view_of("depth", depth),
        settings=_settings(model, settings),
        iterations=iterations,
        run=run_options(threads, device, seed, progress),
    )
    labels, probabilities, classes, summary = _core.refine_labels(given.scores, given.color, options)
    return LabelResult(
        labels.reshape(shape).astype(given.dtype, copy=False),
        np.moveaxis(probabilities.reshape(*shape, len(classes)), -1, label_axis),
        np.array(classes).astype(given.dtype),
        summary_of(summary),
    )


def train_labels(
    examples: Iterable[Sequence[Any]],
    *,
    scores_are: ScoresAre | None = None,
    label_axis: int = 0,
    kind: DepthKind = "depth",
    ignore: int | None = None,
    scribbles: bool | None = None,
    spacing: ArrayLike | None = None,
    rounds: int = _ROUNDS,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
    **settings: float,
) -> Model:
    """Fits the settings of `refine_labels` to three quarters of the examples.

    The model's summary has the mean IoU on the others: of the scores themselves ("input_miou"), under the
    starting settings ("start_miou") and under the model ("miou").

    Args:
        examples: (scores, color, truth) or (scores, color, truth, depth).
        ignore: Also marks pixels of the truth that are not scored.
        rounds: Passes over all settings, with ever smaller steps.
        settings: Where the search starts. A setting of 0 stays 0.
    """
    reading = _Reading(scores_are, label_axis, ignore, scribbles, spacing, kind)
    compiled = []
    for example in examples:
        if len(example) not in (3, 4):
            raise ValueError(
                f"an example is (scores, color, truth) and perhaps depth, not {len(example)} items"
            )
        scores, color, truth = example[:3]
        depth = example[3] if len(example) == 4 else None
        given = reading.read(scores, color)
        views = given.scores, given.color, given.points.view("truth", truth), view_of("depth", depth)
        compiled.append(_core.LabelExample(*views, given.options))
    run = run_options(threads, device, seed, progress)
    options = configure(_core.LabelTrainingOptions(), start=_settings(None, settings), rounds=rounds, run=run)
    return trained_model(_core.train_labels(compiled, options))
