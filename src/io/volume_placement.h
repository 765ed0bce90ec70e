// Where a NIfTI file's voxels lie. Its header has two transforms, and programs differ in which they follow.
#pragma once

#include "mendfield/volume.h"

namespace mendfield::io {

/// As `VolumeGeometry::affine`.
using Affine = std::array<double, 12>;

Affine affine_of_qform(const VolumeGeometry& geometry);

struct PlacedGrid {
  const VolumeGeometry& geometry;
  std::span<const std::int64_t> shape;  ///< (Slices,) height, width.
};

/// Whether `labels` covers the same box as `scan`, the same way round, to within half a voxel of the coarser
/// grid on each axis. It is enough that nibabel or ITK sees it so. A file with no transform fits any.
bool lies_on(const PlacedGrid& labels, const PlacedGrid& scan);

}  // namespace mendfield::io
