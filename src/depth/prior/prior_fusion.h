// Improves a completed map with a monocular network's guess. It knows nothing of the model that completes.
#pragma once

#include "depth/bare_completer.h"

namespace mendfield::depth {

class PriorFusion {
 public:
  explicit PriorFusion(const DepthOptions& options);

  /// `result` is the plain completion of these inputs, which rejected `rejected`. Only its estimates change.
  void fuse(const ImageView& depth, const ImageView& color, const ImageView& confidence,
            const ImageView& prior, const Image<std::uint8_t>& rejected, Job& job, const HostMaps& result);

 private:
  DepthOptions options_;
  BareCompleter completer_;  ///< It does not repair.
};

}  // namespace mendfield::depth
