// What the error gate knows of the final estimate beyond its own reach. Stored models depend on these
// formulas.
#pragma once

#include "compute/raster.h"

namespace mendfield::gated::format_1 {

class Surroundings {
 public:
  /// The first three are scaled to about [-1, 1], and are equal within cells of 2x2 pixels.
  enum Channel {
    kLevel,
    kVariance,      ///< The logarithm of the variance within about 4 pixels.
    kRoughness,     ///< The mean logarithm of the departure from a plane, within about 7 pixels.
    kWalkVariance,  ///< The solver fills this one.
    kChannels
  };

  /// Both views are of one image on the CPU.
  void measure(const Raster& raster, const PlaneView& estimate, const PlaneView& out);

 private:
  /// Two boxes of this radius along each axis.
  void blur(int radius, Image<float>& image);

  Image<float> mean_;
  Image<float> mean_square_;
  Image<float> scratch_;
};

}  // namespace mendfield::gated::format_1
