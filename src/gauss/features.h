// Turns `Features` into numbers one tile at a time, so that they are never all in memory.
#pragma once

#include <span>
#include <vector>

#include "gauss/tiling.h"

namespace mendfield::gauss {

/// In widths. Single precision cannot place a point that is farther from 0.
inline constexpr float kLargestFeature = 1e6F;

/// What each feature is divided by.
class FeatureWidths {
 public:
  /// Throws InvalidInput unless the features fit the grid and their widths are positive.
  FeatureWidths(const Tiling& tiling, const Features& features);

  [[nodiscard]] int dimensions() const { return static_cast<int>(widths_.size()); }
  [[nodiscard]] bool position_only() const { return axes_ == dimensions(); }
  [[nodiscard]] std::span<const float> widths() const { return widths_; }
  /// Along x, y and z, which is also their order among the features. The values follow them.
  [[nodiscard]] std::span<const float> position_widths() const { return widths().first(axes_); }

  /// Throws InvalidInput if a feature, in widths, is not within kLargestFeature of 0.
  void require_usable(int dimension, float feature, std::string_view where) const;

 private:
  int axes_ = 0;
  std::vector<float> widths_;
};

class FeatureReader : public FeatureWidths {
 public:
  FeatureReader(const Tiling& tiling, const Features& features);

  /// One plane per dimension, `plane_size()` apart. Throws InvalidInput at a feature that is not usable.
  void read(const Tile& tile, float* planes) const;

 private:
  const Tiling& tiling_;
  ImageView values_;
};

}  // namespace mendfield::gauss
