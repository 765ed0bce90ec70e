// Improves a completed map with a monocular network's guess. It knows nothing of the model that completes.
#pragma once

#include "compute/job.h"
#include "mendfield/depth.h"

namespace mendfield::depth {

class PriorFusion {
 public:
  explicit PriorFusion(const DepthOptions& options);

  /// `result` is the plain completion of these inputs, with its `stddev`. Only its estimates change.
  void fuse(const ImageView& depth, const ImageView& color, const ImageView& confidence,
            const ImageView& prior, Job& job, DepthResult& result);

 private:
  DepthOptions options_;
  DepthCompleter completer_;  ///< Fills every pixel, and believes every measurement.
};

}  // namespace mendfield::depth
