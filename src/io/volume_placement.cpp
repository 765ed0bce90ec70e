#include "io/volume_placement.h"

#include <Imath/ImathVec.h>

#include <algorithm>
#include <cmath>

namespace mendfield::io {
namespace {

using Imath::V3d;

/// The step in the world along the voxels' axis x, y or z, or for 3 the first voxel's place.
V3d column_of(const Affine& affine, int column) {
  return {affine[column], affine[4 + column], affine[8 + column]};
}

bool has_right_angles(const Affine& affine) {
  constexpr double kLargestCosine = 1e-4;
  return std::ranges::all_of(std::array{0, 1, 2}, [&](int axis) {
    const V3d next = column_of(affine, (axis + 1) % 3).normalized();
    return std::abs(column_of(affine, axis).normalized().dot(next)) <= kLargestCosine;
  });
}

/// ITK follows the sform only if it has no shear, and is the scanner's or the only transform. It always takes
/// the voxels' size from pixdim.
Affine affine_in_itk(const VolumeGeometry& geometry) {
  constexpr int kScanner = 1;
  if (geometry.qform_code > 0 && !(geometry.sform_code == kScanner && has_right_angles(geometry.affine)))
    return affine_of_qform(geometry);
  Affine affine = geometry.affine;
  for (int axis = 0; axis < 3; ++axis) {
    const V3d step = column_of(affine, axis).normalized() * geometry.spacing[2 - axis];
    for (int row = 0; row < 3; ++row) affine[4 * row + axis] = step[row];
  }
  return affine;
}

/// The lowest three bits of xyzt_units are 1 for metres and 3 for microns.
Affine in_millimetres(Affine affine, const VolumeGeometry& geometry) {
  const int unit = geometry.units % 8;
  for (double& entry : affine) entry *= unit == 1 ? 1000 : unit == 3 ? 0.001 : 1;
  return affine;
}

/// Along x, y or z. An image has no thickness.
double side_of(std::span<const std::int64_t> shape, int axis) {
  return axis < std::ssize(shape) ? static_cast<double>(shape[shape.size() - 1 - axis]) : 0;
}

/// Each bit of `corner` picks one axis's end.
V3d corner_of(const Affine& affine, std::span<const std::int64_t> shape, unsigned corner) {
  V3d place = column_of(affine, 3);
  for (int axis = 0; axis < std::ssize(shape); ++axis)
    place += column_of(affine, axis) * ((corner >> axis & 1U) * side_of(shape, axis) - 0.5);
  return place;
}

bool boxes_meet(const Affine& labels, std::span<const std::int64_t> labels_shape, const Affine& scan,
                std::span<const std::int64_t> scan_shape) {
  constexpr double kHalfAVoxel = 0.501;  // Headers hold float32.
  for (unsigned corner = 0; corner < 8; ++corner) {
    const V3d gap = corner_of(labels, labels_shape, corner) - corner_of(scan, scan_shape, corner);
    for (int axis = 0; axis < 3; ++axis) {
      // By Cramer's rule, the gap is (gap . normal) / (step . normal) of the scan's voxels along this axis.
      const V3d normal = column_of(scan, (axis + 1) % 3).cross(column_of(scan, (axis + 2) % 3));
      const double coarser =
          std::max(1.0, side_of(scan_shape, axis) / std::max(1.0, side_of(labels_shape, axis)));
      const double allowed = kHalfAVoxel * coarser * std::abs(column_of(scan, axis).dot(normal));
      if (!(std::abs(gap.dot(normal)) <= allowed)) return false;
    }
  }
  return true;
}

}  // namespace

/// The rotation of the unit quaternion (a, b, c, d), times the spacing, with z mirrored by qfac.
Affine affine_of_qform(const VolumeGeometry& geometry) {
  const auto [b, c, d, x, y, z, qfac] = geometry.qform;
  const double a = std::sqrt(std::max(1 - b * b - c * c - d * d, 0.0));
  Affine affine = {
      a * a + b * b - c * c - d * d, 2 * (b * c - a * d),           2 * (b * d + a * c),           x,
      2 * (b * c + a * d),           a * a + c * c - b * b - d * d, 2 * (c * d - a * b),           y,
      2 * (b * d - a * c),           2 * (c * d + a * b),           a * a + d * d - b * b - c * c, z};
  for (std::size_t row = 0; row < affine.size(); row += 4) {
    for (std::size_t axis = 0; axis < 3; ++axis)
      affine[row + axis] *= geometry.spacing[2 - axis] * (axis == 2 ? qfac : 1);
  }
  return affine;
}

bool lies_on(const PlacedGrid& labels, const PlacedGrid& scan) {
  const auto is_placed = [](const VolumeGeometry& one) { return one.sform_code > 0 || one.qform_code > 0; };
  const auto meet = [&](const Affine& of_labels, const Affine& of_scan) {
    return boxes_meet(of_labels, labels.shape, of_scan, scan.shape);
  };
  const auto in_itk = [](const VolumeGeometry& one) { return in_millimetres(affine_in_itk(one), one); };
  if (!is_placed(labels.geometry) || !is_placed(scan.geometry)) return true;
  // Earlier releases of ITK follow the qform wherever there is one, and their labels are still about.
  return meet(labels.geometry.affine, scan.geometry.affine) ||
         meet(in_itk(labels.geometry), in_itk(scan.geometry)) ||
         (scan.geometry.qform_code > 0 && meet(labels.geometry.affine, affine_of_qform(scan.geometry)));
}

}  // namespace mendfield::io
