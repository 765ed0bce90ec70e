"""Shape completion: fills holes in label images, with a general model or one learned from example masks."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import choice, configure, real_array, view_of
from ._model import Model, ModelLike, compiled_model, trained_model
from ._run import Device, ProgressCallback, Summary, run_options, summary_of

ShapeMethod: TypeAlias = Literal["votes", "paper"]

_POTENTIALS = _core.PotentialOptions()
_HOLES = _core.ShapeTrainingOptions().holes


@dataclass(frozen=True, eq=False)
class ShapeResult:
    """A completed label image."""

    labels: NDArray[Any]
    """In the input's dtype, if that holds the classes. Known pixels are as they were given."""
    classes: NDArray[Any]
    """Ascending: the model's label values or, if it is general, those of the known pixels."""
    summary: Summary
    _filled: NDArray[np.int64] = field(repr=False)
    _beliefs: NDArray[np.float32] = field(repr=False)

    @cached_property
    def probabilities(self) -> NDArray[np.float32]:
        """Classes x height x width. It is made when it is first read, since it grows with the image."""
        planes: NDArray[np.float32] = (self.labels.ravel() == self.classes[:, None]).astype(np.float32)
        planes[:, self._filled] = self._beliefs.T
        return planes.reshape(-1, *self.labels.shape)


class DictionaryEntry(NamedTuple):
    """A patch, how often it occurs, and each class's share round it: classes x Q x Q."""

    patch: NDArray[np.int32]
    occurrences: int
    surroundings: NDArray[np.float32]


class ShapeDictionary(NamedTuple):
    """What a model of kind "shapes" knows. `background` is the class that lies outside an image."""

    classes: list[int]
    background: int
    distinct_patches: int
    entries: list[DictionaryEntry]


def train_shapes(
    masks: Iterable[ArrayLike],
    *,
    steps: int | None = None,
    holes: int = _HOLES,
    general: bool = False,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> Model:
    """Learns from label images of any sizes, with 2 to 64 different whole numbers among them.

    Args:
        steps: Steps that train the network. By default 200 to 14,000, more for more pixels of masks.
        holes: Holes that are cut to learn how far to believe each vote.
        general: Learns shapes as such from masks of two classes, for label images of any classes.
    """
    run = run_options(threads, device, seed, progress)
    options = configure(
        _core.ShapeTrainingOptions(), steps=steps, holes=holes, general=bool(general), run=run
    )
    views = [view_of(f"mask {number}", mask) for number, mask in enumerate(masks)]
    return trained_model(_core.train_shapes(views, options))


def complete_shape(
    labels: ArrayLike,
    missing: ArrayLike | None = None,
    model: ModelLike | None = None,
    *,
    scale: float | None = None,
    method: ShapeMethod | None = None,
    query_size: int = _POTENTIALS.query_size,
    patch_size: int = _POTENTIALS.patch_size,
    window_sigma: float = _POTENTIALS.window_sigma,
    feature_sigma: float = _POTENTIALS.feature_sigma,
    weight: float | None = None,
    landmarks: int = _POTENTIALS.landmarks,
    dimensions: int = _POTENTIALS.dimensions,
    iterations: int = _POTENTIALS.iterations,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> ShapeResult:
    """Fills the missing pixels of a label image.

    Args:
        missing: Booleans of the image's size. None means the pixels that are none of the model's classes:
            for a general model, NaN or the grey of a black and white mask.
        model: From `train_shapes`. By default the built-in general model, which takes any classes.
        scale: How many times larger the shapes are than the model's. By default trials on known pixels
            find it.
        method: "votes", the default, or "paper": the CRF of Campbell, Subr and Kautz with no unary.
        query_size, patch_size: The paper's q and Q. Both are odd, and Q > 3 `window_sigma`.
        window_sigma, feature_sigma: Its sigma_w, in pixels, and sigma_f.
        weight: Its w. By default 4 for "paper". "votes" is the CRF's unary; its default of 0 skips the CRF.
        landmarks, dimensions: Its c and p, with c > p.
        iterations: Of mean field.
    """
    potentials = configure(
        _core.PotentialOptions(),
        query_size=query_size,
        patch_size=patch_size,
        window_sigma=window_sigma,
        feature_sigma=feature_sigma,
        weight=weight,
        landmarks=landmarks,
        dimensions=dimensions,
        iterations=iterations,
    )
    options = configure(
        _core.ShapeOptions(),
        method=None if method is None else choice("method", _core.ShapeMethod, method),
        potentials=potentials,
        scale=scale,
        run=run_options(threads, device, seed, progress),
    )
    compiled = compiled_model(_core.default_shape_model if model is None else model)
    filled, beliefs, values, summary = _core.fill_holes(
        view_of("labels", labels), view_of("missing", missing), compiled, options
    )
    given = real_array("labels", labels)
    classes = np.array(values, np.int32)
    if np.array_equal(classes.astype(given.dtype), classes):
        classes = classes.astype(given.dtype)
    with np.errstate(invalid="ignore"):  # A missing pixel may hold NaN.
        completed = given.reshape(given.shape[:2]).astype(classes.dtype, order="C")
    completed.ravel()[filled] = classes[beliefs.argmax(1)]
    return ShapeResult(completed, classes, summary_of(summary), filled, beliefs)


def dictionary_of(
    model: ModelLike,
    entries: int = 32,
    *,
    query_size: int = _POTENTIALS.query_size,
    patch_size: int = _POTENTIALS.patch_size,
) -> ShapeDictionary:
    """The model's commonest patches that hold more than one class, with their mean surroundings."""
    options = configure(
        _core.PotentialOptions(), query_size=query_size, patch_size=patch_size, window_sigma=1
    )
    classes, background, distinct, found = _core.dictionary_of(compiled_model(model), entries, options)
    listed = [DictionaryEntry(patch, count, np.moveaxis(shares, -1, 0)) for patch, count, shares in found]
    return ShapeDictionary(classes, background, distinct, listed)
