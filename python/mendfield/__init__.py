"""Fills in depth maps, masks and label maps with learned random fields.

Arrays of any real dtype and stride go in, and are never changed. Bad input raises ValueError or TypeError.
Every solving call releases the GIL, stops on Ctrl-C, and takes these options:

    threads   0 uses every core. The result does not depend on it.
    device    "cpu" or "cuda".
    seed      Of the random numbers.
    progress  Called with a `Progress`. Returning False raises `Cancelled`.
"""

from . import _core
from ._cloud import Intrinsics, read_intrinsics, write_cloud
from ._core import Cancelled
from ._depth import DepthCompleter, DepthResult, RestoreResult, complete_depth, restore_image
from ._evaluate import Evaluation, evaluate_depth, evaluate_image, evaluate_labels
from ._fields import Expert, FieldSample, experts_of, sample_field, train_field, train_gated
from ._files import pair_frames, read_depth, read_labels, read_mask, read_photo, write_depth, write_image
from ._model import Model, builtin_model_names, load_model
from ._run import Progress, Summary

__version__: str = _core.version

__all__ = [
    "Cancelled",
    "DepthCompleter",
    "DepthResult",
    "Evaluation",
    "Expert",
    "FieldSample",
    "Intrinsics",
    "Model",
    "Progress",
    "RestoreResult",
    "Summary",
    "builtin_model_names",
    "complete_depth",
    "evaluate_depth",
    "evaluate_image",
    "evaluate_labels",
    "experts_of",
    "load_model",
    "pair_frames",
    "read_depth",
    "read_intrinsics",
    "read_labels",
    "read_mask",
    "read_photo",
    "restore_image",
    "sample_field",
    "train_field",
    "train_gated",
    "write_cloud",
    "write_depth",
    "write_image",
]
