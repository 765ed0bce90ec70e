"""Refines a first segmentation of a scan. Both are NIfTI-1 files, compressed with gzip.

python bench/labels/volume.py SCAN.nii.gz SEGMENTATION.nii.gz
"""

import argparse
import gzip
import struct
from pathlib import Path

import numpy as np
from inputs import Array, best_time
from scipy import ndimage

import mendfield

NIFTI_TYPES = {2: "u1", 4: "<i2", 8: "<i4", 16: "<f4", 64: "<f8", 512: "<u2"}


def read_nifti(path: Path) -> tuple[Array, tuple[float, ...]]:
    """The voxels and their spacing, both along (z, y, x)."""
    content = gzip.decompress(path.read_bytes())
    shape, (code,) = struct.unpack_from("<3h", content, 42), struct.unpack_from("<h", content, 70)
    spacing, (offset,) = struct.unpack_from("<3f", content, 80), struct.unpack_from("<f", content, 108)
    return np.frombuffer(content, NIFTI_TYPES[code], offset=int(offset)).reshape(shape[::-1]), spacing[::-1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", type=Path)
    parser.add_argument("segmentation", type=Path)
    arguments = parser.parse_args()
    scan, spacing = read_nifti(arguments.scan)
    first = read_nifti(arguments.segmentation)[0] > 0
    result, ms = best_time(2, mendfield.refine_labels, first, scan, spacing=spacing)
    print(f"{scan.shape} voxels, {spacing} apart: {ms:.0f} ms")
    # With no truth to compare with, this says how well each border lies on the scan's edges.
    slope = ndimage.gaussian_gradient_magnitude(scan.astype(float), 1)
    for name, labels in ("given", first), ("refined", result.labels):
        border = ndimage.binary_dilation(labels) != ndimage.binary_erosion(labels)
        print(f"{name}: {labels.sum()} voxels, mean gradient on the border {slope[border].mean():.1f}")


if __name__ == "__main__":
    main()
