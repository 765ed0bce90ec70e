"""Training of the two depth models and of the judge of risk, and a look inside a Field of Experts."""

import operator
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import PathLike, choice, configure, view_of
from ._depth import DepthKind
from ._model import Model, ModelLike, compiled_model, optional_model, trained_model
from ._run import Device, ProgressCallback, Summary, run_options, summary_of

Examples: TypeAlias = Iterable[
    tuple[ArrayLike | None, ArrayLike | None] | tuple[ArrayLike | None, ArrayLike, ArrayLike]
]

_FIELD = _core.FieldTrainingOptions()
_GATED = _core.GatedTrainingOptions()
_RISK = _core.RiskTrainingOptions()
_SAMPLE = _core.SampleOptions()


@dataclass(frozen=True, eq=False)
class FieldSample:
    """One draw from a prior, in the model's own units. A channel that the model lacks is None."""

    intensity: NDArray[np.float32] | None
    depth: NDArray[np.float32] | None
    """Inverse depth."""
    summary: Summary


@dataclass(frozen=True, eq=False)
class Expert:
    """phi(r) = sum over j of weights[j] N(r; 0, variances[j]), r being the filters' summed response."""

    intensity_filter: NDArray[np.float32] | None
    depth_filter: NDArray[np.float32] | None
    weights: list[float]
    variances: list[float]


def _compiled_examples(examples: Examples, kind: DepthKind) -> list[_core.Example]:
    depth_kind = choice("kind", _core.DepthKind, kind)
    compiled = []
    for index, pair in enumerate(examples):
        if not isinstance(pair, Sequence) or len(pair) not in (2, 3, 4):
            raise TypeError(
                f"example {index} must be a (color, depth) pair, of which either may be None, "
                "or (color, depth, truth), or (color, depth, truth, prior)"
            )
        color, depth = view_of(f"photo {index}", pair[0]), view_of(f"depth map {index}", pair[1])
        truth = view_of(f"truth {index}", pair[2] if len(pair) > 2 else None)
        prior = view_of(f"prior {index}", pair[3] if len(pair) > 3 else None)
        compiled.append(_core.Example(color, depth, depth_kind, truth, prior))
    return compiled


def train_field(
    examples: Examples,
    *,
    kind: DepthKind = "depth",
    filters: int = _FIELD.filters,
    filter_size: int = _FIELD.filter_size,
    steps: int = _FIELD.steps,
    batch: int = _FIELD.batch,
    patch_size: int = _FIELD.patch_size,
    sweeps: int = _FIELD.sweeps,
    learning_rate: float = _FIELD.learning_rate,
    checkpoint: PathLike | None = None,
    checkpoint_every: int = _FIELD.checkpoint.every,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> Model:
    """Learns a Field of Experts by contrastive divergence. It has the channels that the examples have.

    Args:
        examples: (color, depth) pairs of one size each; either may be None.
        batch: Patches per step.
        sweeps: Gibbs sweeps per step.
        checkpoint: Training writes its state here, and resumes from it if it exists.
    """
    options = configure(
        _core.FieldTrainingOptions(),
        filters=filters,
        filter_size=filter_size,
        steps=steps,
        batch=batch,
        patch_size=patch_size,
        sweeps=sweeps,
        learning_rate=learning_rate,
        checkpoint=configure(_core.CheckpointOptions(), path=checkpoint, every=checkpoint_every),
        run=run_options(threads, device, seed, progress),
    )
    return trained_model(_core.train_field(_compiled_examples(examples, kind), options))


def train_gated(
    examples: Examples,
    *,
    kind: DepthKind = "depth",
    start: ModelLike | None = None,
    steps: int = _GATED.steps,
    batch: int = _GATED.batch,
    learning_rate: float | None = None,
    generated: float = _GATED.generated,
    description: str = "",
    crop_size: int = _GATED.crop_size,
    validation: float = _GATED.validation,
    turns: Sequence[str] = (),
    checkpoint: PathLike | None = None,
    checkpoint_every: int = _GATED.checkpoint.every,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> Model:
    """Learns a gated field by restoring measurements that it hides, so raw frames need no ground truth.

    Args:
        examples: (color, depth) pairs of one size each; the photo may be None. A third entry is a better
            map, from which the model learns how the sensor errs, and a fourth a network's guess.
        start: The model to adapt, such as "cascade". By default training starts from scratch.
        batch: Crops per step.
        learning_rate: By default lower when adapting.
        generated: The share of crops that come from generated scenes.
        description: The model's stages, as JSON. By default those of `start`, or of "cascade". Layers
            that `start` has under the same name keep its weights.
        validation: The share of the examples that is left out. The summary's "error_before" and
            "error_after" are measured on them, and a warning says if the error grew. The result is then
            `start`, if there is one.
        turns: The pipelines that take turns to learn: "pixels", "coarse", "guided", "repair",
            "disparity" or "coarse_disparity".
            By default all.
        checkpoint: Training writes its state here, and resumes from it if it exists.
    """
    options = configure(
        _core.GatedTrainingOptions(),
        start=optional_model(start),
        steps=steps,
        batch=batch,
        learning_rate=learning_rate,
        generated=generated,
        description=description,
        crop_size=crop_size,
        turns=turns.split(",") if isinstance(turns, str) else list(turns),
        validation=validation,
        checkpoint=configure(_core.CheckpointOptions(), path=checkpoint, every=checkpoint_every),
        run=run_options(threads, device, seed, progress),
    )
    model = trained_model(_core.train_gated(_compiled_examples(examples, kind), options))
    figures = model.summary.figures if model.summary else {}
    if figures["error_after"] > figures["error_before"]:
        outcome = "" if start is None else ", so the start is returned"
        warnings.warn(f"the trained model is worse than its start{outcome}", stacklevel=2)
    return model


def train_risk(
    examples: Examples,
    *,
    kind: DepthKind = "depth",
    start: ModelLike | None = None,
    steps: int = _RISK.steps,
    batch: int = _RISK.batch,
    frames: int = _RISK.frames,
    frame_size: int = _RISK.frame_size,
    learning_rate: float = _RISK.learning_rate,
    generated: float = _RISK.generated,
    validation: float = _RISK.validation,
    checkpoint: PathLike | None = None,
    checkpoint_every: int = _RISK.checkpoint.every,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> Model:
    """Learns the judge of risk, by hiding what a sensor would lose and seeing where the depth models err.

    Args:
        examples: (color, depth) pairs of one size each; the photo may be None.
        start: The judge to go on training, such as "risk". By default training starts from scratch.
        batch: Frames per step.
        frames: How many frames are given holes and completed before the first step.
        frame_size: The most pixels on a frame's side.
        generated: The share of frames that come from generated scenes.
        validation: The share of the examples that is left out. The summary's "error_before" and
            "error_after" are the loss on them.
        checkpoint: Training writes its state here, and resumes from it if it exists.
    """
    options = configure(
        _core.RiskTrainingOptions(),
        start=optional_model(start),
        steps=steps,
        batch=batch,
        frames=frames,
        frame_size=frame_size,
        learning_rate=learning_rate,
        generated=generated,
        validation=validation,
        checkpoint=configure(_core.CheckpointOptions(), path=checkpoint, every=checkpoint_every),
        run=run_options(threads, device, seed, progress),
    )
    return trained_model(_core.train_risk(_compiled_examples(examples, kind), options))


def sample_field(
    model: ModelLike,
    shape: tuple[int, int],
    *,
    sweeps: int = _SAMPLE.sweeps,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> FieldSample:
    """Draws one image of (height, width) from a Field of Experts by Gibbs sampling."""
    height, width = map(operator.index, shape)
    _core.require_size("the sample", height, width)
    options = configure(
        _core.SampleOptions(), sweeps=sweeps, run=run_options(threads, device, seed, progress)
    )
    intensity, depth, summary = _core.sample_field(compiled_model(model), height, width, options)
    return FieldSample(intensity, depth, summary_of(summary))


def experts_of(model: ModelLike) -> list[Expert]:
    """The filters and mixtures of a Field of Experts."""
    return [Expert(*fields) for fields in _core.experts_of(compiled_model(model))]
