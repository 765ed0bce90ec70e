// Brings a guide of any type and channel count to a few channels in a known unit.
#pragma once

#include "compute/job.h"
#include "labels/space.h"

namespace mendfield::labels {

/// Empty if there is no guide, or if it is the same everywhere.
struct Guide {
  Guide() = default;
  /// Constant channels, such as an opaque alpha, are dropped, and many are reduced to their principal four.
  Guide(Job& job, const Space& space, const ImageView& color);

  /// A kernel's width for `share` of the range. Below the noise, no two pixels would look alike.
  [[nodiscard]] double width(double share) const;

  Image<float> values;  ///< In units of the guide's range.
  double noise = 0;     ///< Its standard deviation, from the differences between neighbours.
};

}  // namespace mendfield::labels
