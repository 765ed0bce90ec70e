#pragma once

#include <vector>

#include "gauss/tiling.h"

namespace mendfield::labels {

/// The pixels of one input, and how far apart they are.
struct Space {
  gauss::Tiling tiling;
  /// Along (y, x), or (z, y, x) in a volume. The least is 1.
  std::vector<double> spacing;

  [[nodiscard]] const PointGrid& grid() const { return tiling.grid(); }

  /// One length, in pixels of each axis.
  [[nodiscard]] std::vector<double> widths(double length) const {
    std::vector<double> per_axis = spacing;
    for (double& width : per_axis) width = length / width;
    return per_axis;
  }
};

}  // namespace mendfield::labels
