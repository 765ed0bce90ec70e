// Cheap estimates from the measurements alone, by pushing them up an image pyramid and pulling them down.
#pragma once

#include <array>
#include <vector>

#include "linear/measurements.h"

namespace mendfield::linear {

/// A value for each 2x2 cell of the measurements.
class PushPull {
 public:
  enum Channel { kValue, kGap, kChannels };

  /// At least one pixel must be known. The gap is about log2 of the distance to a measurement, in cells.
  const Image<float>& run(const Measurements& measured);

 private:
  std::vector<Image<float>> levels_;
};

/// The slope of the surface in each 4x4 block, from planes fitted wherever one fits and spread from there.
/// It lets a floor run on into a hole that has no far side.
class SlopeField {
 public:
  enum Channel { kSlopeY, kSlopeX, kTrust, kChannels };
  static constexpr int kBlock = 4;

  /// Slopes are in levels per pixel, and the trust is in [0, 1].
  const Image<float>& run(const Measurements& measured);

  /// Sums over measurements of 1, y, x, v, yy, yx, xx, vy, vx, and vv less the noise's variance.
  using Moments = std::array<double, 10>;

 private:
  std::vector<Image<Moments>> moments_;
  std::vector<Image<float>> levels_;
};

}  // namespace mendfield::linear
