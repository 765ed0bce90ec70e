// What holds for a whole frame.
#pragma once

namespace mendfield::gated {

/// The fields work in levels, which do not depend on the input's unit, and in which larger is nearer:
///
///   level = gain (curve((value + offset) / unit) - centre).
struct Levels {
  enum class Curve { identity, reciprocal, logarithm };

  Curve curve = Curve::identity;
  float gain = 1;
  float offset = 0;
  float unit = 1;  ///< A typical value. Dividing by it first keeps any unit clear of overflow.
  float centre = 0;
  /// Results are kept between these values, and so are the measurements as the field sees them.
  float least = 0;
  float most = 0;
};

/// Repair rejects a measurement that the field moves by more than this share of its value...
inline constexpr float kRepairTolerance = 0.02F;
inline constexpr float kAveragedRepairTolerance = 0.05F;
/// ...and by more than this many of its stated deviations.
inline constexpr float kRepairDeviations = 4;

struct Conditions {
  Levels levels{};
  bool has_photo = false;
  bool metric = false;    ///< The values are distances, and not disparities.
  bool noisy = false;     ///< The measurements have a stated noise.
  bool averaged = false;  ///< They are means, which will be upsampled later.
  bool repair = false;
  bool sharp = false;
  /// The share of the steps between measurements that a network's guess does not explain.
  float doubt = 0;
};

}  // namespace mendfield::gated
