// Turns `Features` into numbers one tile at a time, so that they are never all in memory.
#pragma once

#include <span>
#include <vector>

#include "gauss/tiling.h"

namespace mendfield::gauss {

class FeatureReader {
 public:
  /// Throws InvalidInput unless the features fit the grid and their widths are positive.
  FeatureReader(const Tiling& tiling, const Features& features);

  [[nodiscard]] int dimensions() const { return static_cast<int>(widths_.size()); }
  [[nodiscard]] bool position_only() const { return !values_.given(); }
  /// Along x, y and z, which is also their order among the features. The values follow them.
  [[nodiscard]] std::span<const float> position_widths() const { return std::span(widths_).first(axes_); }

  /// One plane per dimension, `plane_size()` apart. Throws InvalidInput at a feature that is not finite,
  /// or so large that single precision cannot place it.
  void read(const Tile& tile, float* planes) const;

 private:
  const Tiling& tiling_;
  ImageView values_;
  int axes_ = 0;
  std::vector<float> widths_;
};

}  // namespace mendfield::gauss
