"""Refines a first segmentation of a scan. Both are NIfTI files.

python bench/labels/volume.py SCAN.nii.gz SEGMENTATION.nii.gz
"""

import argparse
from pathlib import Path

from inputs import best_time
from scipy import ndimage

import mendfield


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", type=Path)
    parser.add_argument("segmentation", type=Path)
    arguments = parser.parse_args()
    volume = mendfield.read_volume(arguments.scan)
    scan, spacing = volume.voxels, volume.spacing
    first = mendfield.read_volume(arguments.segmentation).voxels > 0
    result, ms = best_time(2, mendfield.refine_labels, first, scan, spacing=spacing)
    print(f"{scan.shape} voxels, {spacing} apart: {ms:.0f} ms")
    # With no truth to compare with, this says how well each border lies on the scan's edges.
    slope = ndimage.gaussian_gradient_magnitude(scan.astype(float), 1)
    for name, labels in ("given", first), ("refined", result.labels):
        border = ndimage.binary_dilation(labels) != ndimage.binary_erosion(labels)
        print(f"{name}: {labels.sum()} voxels, mean gradient on the border {slope[border].mean():.1f}")


if __name__ == "__main__":
    main()
