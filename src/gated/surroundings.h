// What the error gate knows of the final estimate beyond its own reach. Stored models depend on these
// formulas.
#pragma once

#include "gated/gated_scene.h"

namespace mendfield::gated {

class Surroundings {
 public:
  /// Each is a cell plane, scaled to about [-1, 1].
  enum Channel {
    kLevel,      ///< A sensor's noise grows with the distance.
    kVariance,   ///< The logarithm of the variance within about 4 pixels.
    kRoughness,  ///< The mean logarithm of the departure from a plane, within about 7 pixels.
    kChannels
  };

  void measure(const linear::Grid& grid, const float* estimate);

  /// The channels, `grid.part_size()` apart.
  [[nodiscard]] const float* cells() const { return planes_[0]; }

 private:
  /// Two boxes of this radius along each axis.
  void blur(int radius, Image<float>& image);

  Image<float> mean_;
  Image<float> mean_square_;
  Image<float> scratch_;
  linear::Planes planes_;
};

}  // namespace mendfield::gated
