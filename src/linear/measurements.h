#pragma once

#include <algorithm>
#include <limits>
#include <utility>

#include "compute/pixels.h"

namespace mendfield::linear {

enum class FootprintShape { area, bicubic };

/// The precision of a measurement without noise.
inline constexpr float kExact = std::numeric_limits<float>::infinity();

/// 1 / stddev^2 for a deviation in levels, within what float32 can tell from exact and from unknown.
constexpr float noisy_precision(float stddev) {
  const float precision = 1 / (stddev * stddev);
  return precision < 1e-5F ? 1e-5F : precision > 1e6F ? 1e6F : precision;
}

/// Measurements on any device.
struct MeasurementView {
  Offset size;
  FootprintShape footprint = FootprintShape::area;
  Pixels<const float> values;
  Pixels<const float> precision;
  /// If these are false, no precision is finite, and none lies between 0 and kExact.
  bool any_free = true;
  bool any_noisy = true;
};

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

  [[nodiscard]] MeasurementView view() const {
    const auto all = precision.elements();
    return {size,
            footprint,
            pixels_of(values),
            pixels_of(precision),
            std::ranges::any_of(all, [](float own) { return own != kExact; }),
            std::ranges::any_of(all, [](float own) { return own > 0 && own != kExact; })};
  }
};

}  // namespace mendfield::linear
