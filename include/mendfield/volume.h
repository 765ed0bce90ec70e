// Scans and their segmentations as NIfTI files, .nii or .nii.gz. Link `mendfield::io`.
#pragma once

#include <array>
#include <filesystem>

#include "mendfield/array.h"

namespace mendfield {

/// Where a volume's voxels lie.
struct VolumeGeometry {
  std::array<double, 3> spacing{1, 1, 1};  ///< Along z, y and x, like the array's axes.
  /// Three rows of four, from a voxel's (x, y, z, 1) to the world: the file's sform if it has one, or else
  /// its qform, or else the spacing alone.
  std::array<double, 12> affine{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0};

  // The rest is as the header has it, so that a result lies on its scan in any viewer.
  int sform_code = 2;  ///< With 0, `affine` is not written.
  int qform_code = 0;
  std::array<double, 7> qform{0, 0, 0, 0, 0, 0, 1};  ///< quatern_b, c, d, qoffset_x, y, z, and qfac.
  int units = 0;
};

struct Volume {
  /// (Channels x) (slices x) height x width: the file's axes in reverse. Values that the header scales are
  /// floats, unless they are labels.
  Array voxels;
  VolumeGeometry geometry;
};

/// NIfTI-1 or NIfTI-2, in one file and either byte order.
Volume read_volume(const std::filesystem::path& path);

/// NIfTI-1, compressed if the name ends in .gz. A write leaves either the whole new file or what was there.
void write_volume(const std::filesystem::path& path, const Array& voxels,
                  const VolumeGeometry& geometry = {});

}  // namespace mendfield
