// What the host must know of a map's measurements before it can queue any other work.
#pragma once

#include "depth/depth_map.h"
#include "depth/kernels/reading.h"
#include "mendfield/depth.h"

namespace mendfield::depth {

struct Survey {
  ValueRange range{};
  /// The least and the most, but for values more than about 4 times beyond the 1st and the 99th percentile.
  float usual_least = 0;
  float usual_most = 0;
  /// Outside it lie a few values that a wide gap parts from all others, and any that are absurdly large.
  TameRange tame{};
  bool is_scattered = false;  ///< Most measurements are single points or rows, and not part of an area.

  [[nodiscard]] bool has_wild_values() const {
    return range.known > 0 && !(tame.holds(range.least) && tame.holds(range.most));
  }
};

class Surveyor {
 public:
  /// It waits for the device.
  Survey run(Device device, Pixels<const float> values, DepthKind kind);

 private:
  PixelBuffer<RunTally> runs_;
  Image<RunTally> host_runs_;
};

}  // namespace mendfield::depth
