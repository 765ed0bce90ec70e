// The fields work in levels, which do not depend on the input's unit, and in which larger is nearer.
#pragma once

#include <algorithm>
#include <cmath>

#include "depth/depth_map.h"
#include "gated/conditions.h"
#include "mendfield/depth.h"

namespace mendfield::depth {

inline constexpr float kLevelSpan = 130;

/// A level is 1% of the value, so a frame's other pixels hardly matter to a pixel's level. `noise` is the
/// measurements' standard deviation.
gated::Levels logarithmic_levels(const ValueRange& range, DepthKind kind, float noise);
/// Lets results go wherever a network's positive guess does.
void reach_guess(const ValueRange& guessed, gated::Levels& levels);

/// The scene's 2nd to 98th percentile span kLevelSpan.
class LevelScale {
 public:
  /// With `prefer_inverse`, distances become inverse depth, in which planes are linear, if all are positive.
  LevelScale(std::span<const float> values, const ValueRange& range, DepthKind kind, bool prefer_inverse);

  /// The same scale, for the gated field's kernels.
  [[nodiscard]] gated::Levels levels(const ValueRange& range) const;

  [[nodiscard]] bool is_inverse() const { return inverse_; }

  [[nodiscard]] float to_level(float value) const {
    return gain_ * ((inverse_ ? unit_ / value : value / unit_) - centre_);
  }

  /// Estimates may leave the measured range, so that a floor can run on, but not by more than the range
  /// itself.
  [[nodiscard]] float to_value(float level) const {
    const float scaled = std::min(std::max(level / gain_ + centre_, lowest_), highest_);
    return inverse_ ? unit_ / scaled : scaled * unit_;
  }

  /// The size of one level at this value.
  [[nodiscard]] float unit_per_level(float value) const {
    return (inverse_ ? value / unit_ * value : unit_) / std::abs(gain_);
  }

 private:
  bool inverse_;
  float unit_ = 1;  // A typical value. Dividing by it first keeps any unit clear of overflow.
  float centre_ = 0;
  float gain_ = 1;
  float lowest_ = 0;
  float highest_ = 0;
};

}  // namespace mendfield::depth
