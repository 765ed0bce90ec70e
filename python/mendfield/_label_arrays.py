"""Finds what the axes of scores and their guide mean, and views each item as the compiled module takes it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import choice, configure, host_array, real_array, values_of
from ._depth import DepthKind

ScoresAre: TypeAlias = Literal["labels", "probabilities", "logits"]
Padding: TypeAlias = Literal["none", "end", "centre"]


def pixel_view(name: str, value: ArrayLike, pixels: Sequence[int], axis: int | None) -> _core.ImageView:
    """Of an array over an image or a volume, whose channels are on `axis`."""
    count = math.prod(pixels)
    if count > _core.max_label_pixels:  # Before `real_array` might copy it.
        raise ValueError(f"{name} has {count} pixels, and the limit is {_core.max_label_pixels} pixels")
    array = real_array(name, value)
    array = array[..., None] if axis is None else np.moveaxis(array, axis, -1)
    return _core.ImageView(array.reshape(math.prod(pixels[:-1]), pixels[-1], array.shape[-1]))


def form_named(scores_are: ScoresAre | None) -> _core.ScoresAre | None:
    return None if scores_are is None else choice("scores_are", _core.ScoresAre, scores_are)


def padding_named(padding: Padding | None) -> _core.Padding | None:
    return None if padding is None else choice("padding", _core.Padding, padding)


def _slices(pixels: Sequence[int]) -> int:
    return pixels[0] if len(pixels) == 3 else 1


def _sums_to_one(scores: NDArray[Any], axis: int) -> bool:
    sample = tuple(
        slice(None, None, 1 if i == axis else 1 + side // 8) for i, side in enumerate(scores.shape)
    )
    return bool(np.allclose(scores[sample].sum(axis, dtype=float), 1, atol=0.02))


@dataclass(frozen=True)
class Reading:
    """The options that say how to read scores and their guide."""

    scores_are: ScoresAre | None
    label_axis: int
    batch: bool | None
    ignore: int | None
    scribbles: bool | None
    spacing: ArrayLike | None
    kind: DepthKind
    padding: Padding | None


class LabelArrays:
    """Scores and their guide as a list of items, which has one unless they are a batch."""

    def __init__(self, scores: ArrayLike, color: ArrayLike | None, reading: Reading) -> None:
        self._scores = host_array(scores)
        self._color = None if color is None else host_array(color)
        form, dtype = form_named(reading.scores_are), self._scores.dtype
        self._is_map = reading.scores_are == "labels" or (form is None and dtype.kind != "f")
        spacing = values_of("spacing", reading.spacing) or []
        layout = self._layout = _core.find_layout(
            self._scores.shape,
            () if self._color is None else self._color.shape,
            self._is_map,
            dtype == np.uint8,
            reading.label_axis,
            len(spacing),
            reading.batch,
            reading.padding is not None,
            None if reading.scores_are == "logits" else lambda axis: _sums_to_one(self._scores, axis),
        )
        self.pixels = tuple(layout.pixels)
        self.batch = layout.batch
        self.count = len(self._scores) if layout.batch else 1
        self.assumptions = [layout.assumption] if layout.assumption else []
        if spacing and len(spacing) != len(self.pixels):
            raise ValueError(f"spacing has {len(spacing)} values, but the scores span {self.pixels}")
        self.options = configure(
            _core.LabelInputOptions(),
            scores_are=form,
            ignore=reading.ignore,
            scribbles=reading.scribbles,
            kind=choice("kind", _core.DepthKind, reading.kind),
            slices=_slices(layout.score_pixels),
            color_slices=_slices(self.pixels),
            spacing=spacing,
            padding=padding_named(reading.padding),
        )

    def scores(self, number: int) -> _core.ImageView:
        item = self._scores[number] if self.batch else self._scores
        if item.dtype.kind == "b" and not self._is_map:
            item = item.astype(np.float32)
        return pixel_view("scores", item, self._layout.score_pixels, self._layout.label_axis)

    def color(self, number: int) -> _core.ImageView:
        if self._color is None:
            return _core.ImageView()
        item = self._color[number] if self._layout.color_in_batch else self._color
        return pixel_view("color", item, self.pixels, self._layout.channel_axis)

    def item_of(self, name: str, value: ArrayLike | None, number: int) -> ArrayLike | None:
        """Of another array that has an item for each of the scores'."""
        if value is None or not self.batch:
            return value
        items = host_array(value)
        if items.shape[:1] != (self.count,):
            raise ValueError(f"{name} has shape {items.shape}, but the scores are a batch of {self.count}")
        item: NDArray[Any] = items[number]
        return item

    def truth(self, value: ArrayLike, number: int) -> _core.ImageView:
        item = np.asanyarray(self.item_of("truth", value, number))
        if self.pixels not in (item.shape, item.shape[:-1]):
            raise ValueError(f"truth has shape {item.shape}, but the result spans {self.pixels}")
        return pixel_view("truth", item, self.pixels, None if item.shape == self.pixels else -1)

    def as_given(self, labels: NDArray[np.int32]) -> NDArray[Any]:
        """A label map's values in its own dtype, or its colours on a new last axis."""
        if self._is_map and self._layout.label_axis is not None:
            channels = [labels >> 16, labels >> 8, labels, ~labels >> 24][: self._scores.shape[-1]]
            return np.stack([channel.astype(np.uint8) for channel in channels], -1)
        return labels.astype(self._scores.dtype, copy=False) if self._is_map else labels
