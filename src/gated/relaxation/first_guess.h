// The first guess and the gap, from halving the measurements until one pixel is left and enlarging them again
// into the holes.
#pragma once

#include <vector>

#include "gated/kernels.h"

namespace mendfield::gated::relaxation {

class FirstGuess {
 public:
  /// Sets and fills those two planes of `evidence`.
  void make(Device device, const Raster& raster, Evidence& evidence);

 private:
  struct Level {
    Raster raster;
    Evidence evidence{};
    PlaneView guess{};
  };

  std::vector<Level> levels_;
  PlaneStore store_;
};

}  // namespace mendfield::gated::relaxation
