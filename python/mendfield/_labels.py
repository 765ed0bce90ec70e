"""Label refinement: moves a segmentation's borders onto the edges of a photo, a scan or a depth map."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import configure, example_weights, view_of
from ._depth import DepthKind
from ._label_arrays import LabelArrays, Padding, Reading, ScoresAre
from ._model import Model, ModelLike, optional_model, trained_model
from ._run import Device, ProgressCallback, Summary, run_options, summary_of

_ITERATIONS = _core.LabelOptions().iterations
_TRAINING = _core.LabelTrainingOptions()


@dataclass(frozen=True, eq=False)
class LabelResult:
    """A refined segmentation, or a batch of them on a first axis."""

    labels: NDArray[Any]
    """A label map's own values in its own dtype, a label picture's colours, or else the labels' numbers."""
    classes: NDArray[Any]
    """The label values, in the order of `probabilities`."""
    summary: Summary
    _make_probabilities: Callable[[], NDArray[np.float32]] = field(repr=False)

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        """With the classes on `label_axis`, and 0 for labels that cannot win. Made when it is first read."""
        return self._make_probabilities()


class _Shares(NamedTuple):
    """One item's probabilities: of all its `classes`, or of those at the places `likeliest`."""

    values: NDArray[np.float32] | None
    likeliest: NDArray[np.int16] | None
    classes: list[int]


def compiled_settings(changes: Mapping[str, float]) -> _core.LabelSettings:
    """Those that are not named stay as the model has them."""
    for name in changes:
        if name not in (known := label_settings_of()):
            raise TypeError(f"{name!r} is no option and none of the settings {', '.join(known)}")
    return _core.LabelSettings.from_names({name: float(value) for name, value in changes.items()})


def label_settings_of(model: ModelLike | None = None) -> dict[str, float]:
    """The kernels' widths and weights in a label model, or in the default one."""
    return _core.label_settings(optional_model(model))


def _stacked(items: Sequence[NDArray[Any]]) -> NDArray[Any]:
    return np.stack(items) if len(items) > 1 else items[0][None]


def _over_classes(shares: _Shares, classes: NDArray[np.int32]) -> NDArray[np.float32]:
    """Pixels x classes. The label maps of a batch each hold only some of its classes."""
    if shares.values is None:
        return np.empty((0, 0), np.float32)
    values = shares.values.reshape(shares.values.shape[0] * shares.values.shape[1], -1)
    if shares.likeliest is None and len(shares.classes) == len(classes):
        return values
    columns = np.searchsorted(classes, shares.classes)
    widened = np.zeros((len(values), len(classes)), np.float32)
    if shares.likeliest is None:
        widened[:, columns] = values
    else:
        for places, share in zip(shares.likeliest.reshape(values.shape).T, values.T, strict=True):
            widened[np.arange(len(values)), columns[places]] += share
    return widened


def _probabilities(
    items: Sequence[_Shares], classes: NDArray[np.int32], shape: Sequence[int], axis: int
) -> NDArray[np.float32]:
    stack = _stacked([_over_classes(item, classes) for item in items])
    return np.moveaxis(stack.reshape(*shape, stack.shape[-1]), -1, axis)


def _summary_of_batch(summaries: Sequence[Summary], assumptions: Sequence[str]) -> Summary:
    """Times add up, and a figure is the largest of the items'."""
    times: dict[str, float] = {}
    figures: dict[str, float] = {}
    for summary in summaries:
        times |= {name: times.get(name, 0) + value for name, value in summary.times.items()}
        figures |= {name: max(figures.get(name, value), value) for name, value in summary.figures.items()}
    sentences = [*assumptions, *(sentence for summary in summaries for sentence in summary.assumptions)]
    seconds = sum(summary.seconds for summary in summaries)
    return replace(
        summaries[0],
        seconds=seconds,
        times=times,
        figures=figures,
        assumptions=list(dict.fromkeys(sentences)),
    )


def refine_labels(
    scores: ArrayLike,
    color: ArrayLike | None = None,
    *,
    scores_are: ScoresAre | None = None,
    label_axis: int = 0,
    batch: bool | None = None,
    depth: ArrayLike | None = None,
    kind: DepthKind = "depth",
    ignore: int | None = None,
    scribbles: bool | None = None,
    spacing: ArrayLike | None = None,
    padding: Padding | None = None,
    model: ModelLike | None = None,
    iterations: int = _ITERATIONS,
    probabilities: bool = True,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
    **settings: float,
) -> LabelResult:
    """Refines a segmentation of an image or a volume, or a batch of them.

    Args:
        scores: A label map, perhaps of RGB colours; probabilities or logits with an axis of labels; or one
            sigmoid channel. They may be smaller than the guide, whose size the result has.
        color: The guide, with its channels first, last, or without such an axis.
        batch: Whether the first axis of every array runs over a batch. By default the shapes decide.
        scores_are: By default "labels" for integers and booleans, and "probabilities" for floats.
        depth: A registered depth map of this `kind`. It may have holes, and be smaller than the guide.
        ignore: In a label map, the value of pixels that have no label yet. They are inferred.
        scribbles: Whether the labelled pixels are certain, and stay. By default if most are `ignore`.
        spacing: Between pixels along each axis, in any one unit.
        padding: How the photo was fitted to the scores' aspect ratio: "end" as for SAM, "centre" as for YOLO,
            or "none" if it was stretched. By default its edges decide, or the call is refused.
        model: "border_net", which is the default, "plain_crf", or one from `train_labels`.
        probabilities: False leaves the result's probabilities empty, which saves memory.
        settings: Replace the model's, such as `color_width=0.05` or `geodesic=1`. `label_settings_of`
            lists them.
    """
    given = LabelArrays(
        scores, color, Reading(scores_are, label_axis, batch, ignore, scribbles, spacing, kind, padding)
    )
    axes = len(given.pixels) + 1 + given.batch
    if not -axes <= label_axis < axes:
        raise ValueError(f"label_axis is {label_axis}, but the probabilities have {axes} axes")
    options = configure(
        _core.LabelOptions(),
        input=given.options,
        model=optional_model(model),
        settings=compiled_settings(settings),
        iterations=iterations,
        probabilities=bool(probabilities),
        run=run_options(threads, device, seed, progress),
    )
    items = []
    for number in range(given.count):
        options.depth = view_of("depth", given.item_of("depth", depth, number))
        items.append(_core.refine_labels(given.scores(number), given.color(number), options))

    shares = [_Shares(*item[1:4]) for item in items]
    classes = np.unique(np.concatenate([item.classes for item in shares])).astype(np.int32)
    shape = (given.count, *given.pixels) if given.batch else given.pixels
    return LabelResult(
        given.as_given(_stacked([item[0] for item in items]).reshape(shape)),
        given.as_given(classes),
        _summary_of_batch([summary_of(item[4]) for item in items], given.assumptions),
        partial(_probabilities, shares, classes, shape, label_axis or int(given.batch)),
    )


def train_labels(
    examples: Iterable[Sequence[Any]],
    *,
    scores_are: ScoresAre | None = None,
    label_axis: int = 0,
    batch: bool | None = None,
    kind: DepthKind = "depth",
    ignore: int | None = None,
    scribbles: bool | None = None,
    spacing: ArrayLike | None = None,
    padding: Padding | None = None,
    model: ModelLike | None = None,
    rounds: int = _TRAINING.rounds,
    steps: int = _TRAINING.steps,
    folds: int = _TRAINING.folds,
    new_gate: bool = _TRAINING.new_gate,
    weights: ArrayLike | None = None,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
    **settings: float,
) -> Model:
    """Fits a model for `refine_labels`: its gate, its kernels, and its classes' biases and compatibility.

    The model's summary has the cross-validated mean IoU: of the scores themselves ("input_miou"), under the
    start ("start_miou") and under the model ("miou"). If fitting does not give the best of the three, the
    model is the start, or one that changes nothing.

    Args:
        examples: (scores, color, truth) or (scores, color, truth, depth).
        ignore: Also marks pixels of the truth that are not scored.
        model: Where training starts. By default "border_net".
        rounds: Passes of the search over the settings, with ever smaller steps.
        steps: Of gradient descent, for a model that has a gate.
        folds: Of the cross-validation. 0 does without.
        new_gate: Learns a gate from nothing and for any classes, as for the built-in model.
        weights: How much each example counts when the gate is learned. By default 1.
        settings: Replace the model's at the start. A setting of 0 stays 0.
    """
    reading = Reading(scores_are, label_axis, batch, ignore, scribbles, spacing, kind, padding)
    listed = list(examples)
    shares = example_weights(weights, len(listed))
    compiled = []
    for example, weight in zip(listed, shares, strict=True):
        if len(example) not in (3, 4):
            raise ValueError(
                f"an example is (scores, color, truth) and perhaps depth, not {len(example)} items"
            )
        given = LabelArrays(example[0], example[1], reading)
        for number in range(given.count):
            depth = view_of(
                "depth", given.item_of("depth", example[3] if len(example) == 4 else None, number)
            )
            views = given.scores(number), given.color(number), given.truth(example[2], number), depth
            compiled.append(_core.LabelExample(*views, given.options, weight))
    options = configure(
        _core.LabelTrainingOptions(),
        model=optional_model(model),
        start=compiled_settings(settings),
        rounds=rounds,
        steps=steps,
        folds=folds,
        new_gate=bool(new_gate),
        run=run_options(threads, device, seed, progress),
    )
    return trained_model(_core.train_labels(compiled, options))
