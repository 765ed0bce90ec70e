#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include "linear/footprints.h"

namespace mendfield::linear {

/// The precision of a measurement without noise.
inline constexpr float kExact = std::numeric_limits<float>::infinity();

/// 1 / stddev^2 for a deviation in levels, within what float32 can tell from exact and from unknown.
inline float noisy_precision(float stddev) { return std::clamp(1 / (stddev * stddev), 1e-5F, 1e6F); }

/// What is known of one channel of an image.
struct Measurements {
  static Measurements exact(Image<float> values) {
    const Offset size{values.height(), values.width()};
    return {size, {}, std::move(values), {size.y, size.x, 1, kExact}};
  }

  /// The image's size. If `values` is smaller, it holds coarse pixels with this footprint.
  Offset size;
  FootprintShape footprint = FootprintShape::area;
  Image<float> values;     ///< Finite everywhere.
  Image<float> precision;  ///< 1 / variance: 0 where unknown, and possibly kExact.

  [[nodiscard]] Offset measured_size() const { return {values.height(), values.width()}; }
  [[nodiscard]] bool is_coarse() const { return measured_size() != size; }
};

}  // namespace mendfield::linear
