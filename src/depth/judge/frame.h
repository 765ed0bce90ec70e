// What the judge of risk looks at.
#pragma once

#include "compute/device_image.h"
#include "compute/pixels.h"
#include "mendfield/depth.h"

namespace mendfield::depth {

/// Everything lies on the judge's device.
struct JudgedFrame {
  /// NaN where unknown or rejected; at least one is known. Of the estimate's size, or smaller if coarse.
  Pixels<const float> measured;
  /// Finite everywhere, and equal to exact measurements where there are some.
  Pixels<const float> estimate;
  DeviceImage photo;  ///< Of the estimate's size: grey, RGB or RGBA. It may be not given.
  float white;
  DepthKind kind;
  /// Of the measurements, but for those more than 4 times beyond the 1st and 99th percentile.
  float least, most;
  bool noisy;
};

}  // namespace mendfield::depth
