"""Training of the network that `refine_masks` and `refine_labels` run near borders."""

from collections.abc import Iterable

from numpy.typing import ArrayLike

from . import _core
from ._arguments import PathLike, configure, example_weights, view_of
from ._label_arrays import ScoresAre, form_named
from ._model import Model, ModelLike, optional_model, trained_model
from ._run import Device, ProgressCallback, run_options

_DEFAULTS = _core.MaskTrainingOptions()


def train_masks(
    examples: Iterable[tuple[ArrayLike | None, ArrayLike, ArrayLike]],
    *,
    scores_are: ScoresAre | None = None,
    ignore: int | None = None,
    weights: ArrayLike | None = None,
    start: ModelLike | None = None,
    steps: int = _DEFAULTS.steps,
    batch: int = _DEFAULTS.batch,
    learning_rate: float = _DEFAULTS.learning_rate,
    pasted: float = _DEFAULTS.pasted,
    checkpoint: PathLike | None = None,
    checkpoint_every: int = _DEFAULTS.checkpoint.every,
    threads: int = 0,
    device: Device = "cpu",
    seed: int = 0,
    progress: ProgressCallback | None = None,
) -> Model:
    """Learns a border network from hundreds of photos. To fit one to a few, use `train_labels`.

    Args:
        examples: (scores, color, truth), where the scores are a real network's label map or its one sigmoid
            channel. If they are None, training spoils the true regions itself.
        ignore: The value of the truth's pixels that are not scored.
        weights: How often each example is drawn. By default equally often.
        start: A label model to go on from, such as "border_net". By default the network is new.
        batch: Scenes per step.
        pasted: The share of scenes in which one photo is pasted on another. Only these teach alpha.
        checkpoint: Training writes its state here, and resumes from it if it exists.
    """
    listed = list(examples)
    shares = example_weights(weights, len(listed))
    reading = configure(
        _core.LabelInputOptions(),
        scores_are=form_named(scores_are),
        ignore=ignore,
    )
    compiled = [
        _core.LabelExample(
            view_of("scores", scores),
            view_of("color", color),
            view_of("truth", truth),
            view_of("depth", None),
            reading,
            share,
        )
        for (scores, color, truth), share in zip(listed, shares, strict=True)
    ]
    options = configure(
        _core.MaskTrainingOptions(),
        start=optional_model(start),
        steps=steps,
        batch=batch,
        learning_rate=learning_rate,
        pasted=pasted,
        checkpoint=configure(_core.CheckpointOptions(), path=checkpoint, every=checkpoint_every),
        run=run_options(threads, device, seed, progress),
    )
    return trained_model(_core.train_masks(compiled, options))
