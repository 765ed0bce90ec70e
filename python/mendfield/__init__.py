"""Fills in depth maps, masks and label maps with learned random fields.

Arrays of any real dtype and stride go in, and are never changed. Bad input raises ValueError or TypeError.
Every solving call releases the GIL, stops on Ctrl-C, and takes these options:

    threads   0 uses every core. The result does not depend on it.
    device    "cpu" or "cuda". A job on the GPU also takes GPU arrays, and then returns them.
    seed      Of the random numbers.
    progress  Called with a `Progress`. Returning False raises `Cancelled`.
"""

from . import _core
from ._camera import Intrinsics, project_points, read_intrinsics, read_pose, register_depth
from ._cloud import Mesh, mesh_of, normals_of, points_of, read_points, write_cloud, write_mesh
from ._core import Cancelled
from ._crf import CrfGradient, CrfResult, DenseCrf, FilterResult, FreeEnergy, gaussian_filter
from ._depth import DepthCompleter, DepthResult, RestoreResult, complete_depth, restore_image
from ._embedding import Embedding, embed, isomap
from ._evaluate import Evaluation, evaluate_depth, evaluate_image, evaluate_labels
from ._fields import Expert, FieldSample, experts_of, sample_field, train_field, train_gated, train_risk
from ._files import pair_frames, read_depth, read_labels, read_mask, read_photo, write_depth, write_image
from ._gpu import GpuArray, release_gpu_memory
from ._labels import LabelResult, label_settings_of, refine_labels, train_labels
from ._mask_training import train_masks
from ._masks import MaskResult, RefinedMask, cut_out, refine_masks
from ._model import Model, builtin_model_names, load_model
from ._rig import RigCompleter
from ._run import Progress, Summary
from ._shapes import (
    DictionaryEntry,
    ShapeDictionary,
    ShapeResult,
    complete_shape,
    dictionary_of,
    train_shapes,
)
from ._volumes import Volume, read_volume, write_volume

__version__: str = _core.version

__all__ = [
    "Cancelled",
    "CrfGradient",
    "CrfResult",
    "DenseCrf",
    "DepthCompleter",
    "DepthResult",
    "DictionaryEntry",
    "Embedding",
    "Evaluation",
    "Expert",
    "FieldSample",
    "FilterResult",
    "FreeEnergy",
    "GpuArray",
    "Intrinsics",
    "LabelResult",
    "MaskResult",
    "Mesh",
    "Model",
    "Progress",
    "RefinedMask",
    "RestoreResult",
    "RigCompleter",
    "ShapeDictionary",
    "ShapeResult",
    "Summary",
    "Volume",
    "builtin_model_names",
    "complete_depth",
    "complete_shape",
    "cut_out",
    "dictionary_of",
    "embed",
    "evaluate_depth",
    "evaluate_image",
    "evaluate_labels",
    "experts_of",
    "gaussian_filter",
    "isomap",
    "label_settings_of",
    "load_model",
    "mesh_of",
    "normals_of",
    "pair_frames",
    "points_of",
    "project_points",
    "read_depth",
    "read_intrinsics",
    "read_labels",
    "read_mask",
    "read_photo",
    "read_points",
    "read_pose",
    "read_volume",
    "refine_labels",
    "refine_masks",
    "register_depth",
    "release_gpu_memory",
    "restore_image",
    "sample_field",
    "train_field",
    "train_gated",
    "train_labels",
    "train_masks",
    "train_risk",
    "train_shapes",
    "write_cloud",
    "write_depth",
    "write_image",
    "write_mesh",
    "write_volume",
]
