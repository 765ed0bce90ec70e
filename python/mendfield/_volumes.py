"""Scans and their segmentations as NIfTI files."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import PathLike, configure, real_array

_GEOMETRY_FIELDS = "spacing", "affine", "sform_code", "qform_code", "qform", "units"


@dataclass(frozen=True, eq=False)
class Volume:
    """The content of a NIfTI file."""

    voxels: NDArray[Any]
    """(Channels x) slices x height x width. That is nibabel's array, transposed."""
    spacing: tuple[float, ...]
    """Along the axes of pixels, as `refine_labels` takes it."""
    affine: NDArray[np.float64]
    """4 x 4, from a voxel's (x, y, z, 1) to the world."""
    _geometry: dict[str, Any] = field(repr=False)


def read_volume(path: PathLike) -> Volume:
    """Reads .nii or .nii.gz. Values that the header scales become floats, unless they are labels."""
    voxels, geometry = _core.read_volume(path)
    affine = np.vstack([np.reshape(geometry.affine, (3, 4)), [0, 0, 0, 1]])
    fields = {name: getattr(geometry, name) for name in _GEOMETRY_FIELDS}
    return Volume(voxels, tuple(geometry.spacing[-min(voxels.ndim, 3) :]), affine, fields)


def write_volume(
    path: PathLike, voxels: ArrayLike, *, like: Volume | None = None, affine: ArrayLike | None = None
) -> None:
    """Writes .nii or .nii.gz, with the axes of `Volume.voxels`.

    Args:
        like: The scan on which the voxels lie. Its spacing and both of its transforms are kept.
        affine: In place of `like`: 4 x 4, from a voxel's (x, y, z, 1) to the world.
    """
    array = real_array("voxels", voxels)
    geometry = configure(_core.VolumeGeometry(), **({} if like is None else like._geometry))
    if like is not None and array.shape[-len(like.spacing) :] != like.voxels.shape[-len(like.spacing) :]:
        raise ValueError(f"voxels has shape {array.shape}, but those of like have {like.voxels.shape}")
    if affine is not None:
        matrix = real_array("affine", affine).astype(float)
        if like is not None or matrix.shape != (4, 4):
            raise ValueError("affine must be 4 x 4, and cannot be given with like")
        geometry.affine = matrix[:3].ravel().tolist()
        geometry.spacing = np.linalg.norm(matrix[:3, :3], axis=0)[::-1].tolist()
    _core.write_volume(path, np.ascontiguousarray(array), geometry)
