#pragma once

#include "depth/level_scale.h"
#include "linear/measurements.h"

namespace mendfield::depth {

inline linear::FootprintShape shape_of(Footprint footprint) {
  return footprint == Footprint::bicubic ? linear::FootprintShape::bicubic : linear::FootprintShape::area;
}

/// Measurements in the input's unit.
struct Readings {
  DepthMap map;
  /// Empty if they are exact. Otherwise each one's standard deviation.
  Image<float> noise;
  /// Empty unless it counts against measurements in a repair. Relative to the largest.
  Image<float> confidence;

  /// Levels that are fitted to the percentiles, for a result of this size.
  [[nodiscard]] LevelScale fit_scale(const ValueRange& range, Offset size, const DepthOptions& options) const;
  /// As measurements of an image of this size. Returns the scale of their levels.
  LevelScale to_levels(const ValueRange& range, linear::Offset size, const DepthOptions& options,
                       linear::Measurements& out) const;
};

}  // namespace mendfield::depth
