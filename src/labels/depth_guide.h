// A depth map as a guide: where the two engines meet.
#pragma once

#include "compute/job.h"
#include "labels/space.h"
#include "mendfield/depth.h"

namespace mendfield::labels {

/// Empty if there is no depth map.
struct DepthGuide {
  DepthGuide() = default;
  /// Completes the map if it has holes or is smaller than the space.
  DepthGuide(Job& job, const Space& space, const ImageView& depth, const ImageView& color, DepthKind kind);

  [[nodiscard]] DepthGuide part(const PointGrid& outer, const GridBox& box) const;

  /// For a kernel of this width: 1 / (1 + (deviation / width)^2). Empty if every pixel was measured.
  [[nodiscard]] Image<float> trust(double width) const;

  Image<float> log_depth;  ///< Or log disparity, which differs only in sign and by a constant.
  Image<float> deviation;  ///< Of `log_depth`.
};

}  // namespace mendfield::labels
