#pragma once

#include "depth/level_scale.h"
#include "depth/survey.h"
#include "linear/measurements.h"

namespace mendfield::depth {

inline linear::FootprintShape shape_of(Footprint footprint) {
  return footprint == Footprint::bicubic ? linear::FootprintShape::bicubic : linear::FootprintShape::area;
}

/// Measurements in the input's unit, packed, on the job's device.
struct Readings {
  Pixels<const float> values;  ///< NaN where unknown.
  Survey survey;
  /// Not given if they are exact. Otherwise each one's standard deviation.
  Pixels<const float> noise{};
  /// Not given unless it counts against measurements in a repair. Relative to the largest.
  Pixels<const float> confidence{};

  [[nodiscard]] bool has_holes() const { return survey.range.known < values.count(); }
};

/// Levels that are fitted to the percentiles of `values`, which are on the host, for a result of this size.
LevelScale fit_scale(Pixels<const float> values, const ValueRange& range, Offset size,
                     const DepthOptions& options);

/// Readings on the host as measurements of an image of this size. Returns the scale of their levels.
LevelScale to_levels(const Readings& readings, Offset size, const DepthOptions& options,
                     linear::Measurements& out);

}  // namespace mendfield::depth
