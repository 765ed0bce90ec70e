// The scale in which the judge sees values of any unit, and the arithmetic that its kernels share. All of it
// is free of branches and calls, so that loops over it become SIMD code.
#pragma once

#include <numbers>

#include "compute/same_bits.h"

namespace mendfield::depth::judging {

/// If either argument is NaN, they return the second.
MENDFIELD_ANYWHERE inline float smaller(float a, float b) { return a < b ? a : b; }
MENDFIELD_ANYWHERE inline float larger(float a, float b) { return a > b ? a : b; }
MENDFIELD_ANYWHERE inline float within(float value, float low, float high) {
  return smaller(larger(value, low), high);
}

/// log2 at powers of two, and linear between them.
MENDFIELD_ANYWHERE inline float rough_log2(float value) {
  return static_cast<float>(same_bits<int>(value) - 0x3F800000) * 0x1p-23F;
}

/// The natural logarithm of a normal positive number, within 2e-4.
MENDFIELD_ANYWHERE inline float near_log(float value) {
  const int bits = same_bits<int>(value);
  const float m = same_bits<float>((bits & 0x7FFFFF) | 0x3F800000) - 1;
  return static_cast<float>((bits >> 23) - 127) * std::numbers::ln2_v<float> +
         m * (0.99679642F + m * (-0.46771261F + m * (0.21972816F - m * 0.05566478F)));
}

/// e^value within a relative 2e-4, for values from -80 to 80.
MENDFIELD_ANYWHERE inline float near_exp(float value) {
  const float power = value * std::numbers::log2e_v<float> + 127;
  const int whole = static_cast<int>(power);
  const float f = power - static_cast<float>(whole);
  return same_bits<float>(whole << 23) * (1 + f * (0.69542F + f * (0.22631F + f * 0.07827F)));
}

/// A value's magnitude is what 10% is taken of, in a unit in which the measurements reach about 1. Its level
/// is the logarithm of that, and grows with the distance.
struct LevelScale {
  /// Values that reach down to 0 or below have no size of their own, so they are first shifted above it.
  static LevelScale of(float least, float most, bool is_disparity) {
    LevelScale scale;
    scale.unit = within(larger(most, -least), 1e-37F, 1e37F);
    scale.gain = 1 / scale.unit;
    const float low = least * scale.gain;
    const float high = most * scale.gain;
    if (low <= 0) scale.bias = (high > low ? larger((high - low) / 2, -high) : 1) - low;
    scale.floor = larger((low + scale.bias) / 8, 1e-12F);
    scale.sign = is_disparity ? -1 : 1;
    scale.nearest = scale.level(is_disparity ? most : least);
    scale.farthest = scale.level(is_disparity ? least : most);
    return scale;
  }

  [[nodiscard]] MENDFIELD_ANYWHERE float magnitude(float value) const {
    return within(value * gain + bias, floor, ceiling);
  }
  [[nodiscard]] MENDFIELD_ANYWHERE float level_of_magnitude(float size) const {
    return sign * near_log(size);
  }
  [[nodiscard]] MENDFIELD_ANYWHERE float level(float value) const {
    return level_of_magnitude(magnitude(value));
  }

  float unit = 1;
  float gain = 1;  ///< 1 / unit.
  float bias = 0;
  float floor = 0;
  float ceiling = 1e6F;
  float sign = 1;
  float nearest = 0;  ///< The levels between which the measurements lie.
  float farthest = 0;
};

}  // namespace mendfield::depth::judging
