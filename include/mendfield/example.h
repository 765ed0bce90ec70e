// What both depth models are trained on.
#pragma once

#include <filesystem>

#include "mendfield/depth.h"

namespace mendfield {

/// A photo and a depth map of one size; either may be left out. Unknown depth is as in `complete_depth`.
struct Example {
  ImageView color{};
  ImageView depth{};
  DepthKind kind = DepthKind::depth;
  /// A better map than `depth`, of its size and in its unit. A gated model learns from it how the sensor
  /// errs.
  ImageView truth{};
  /// A monocular network's guess of any size, affine in disparity. A gated model learns from it how far to
  /// follow one.
  ImageView prior{};
};

struct CheckpointOptions {
  /// Training writes its state here, and resumes from it if it exists. The file also opens as a model.
  std::filesystem::path path{};
  int every = 100;  ///< Steps between writes.
};

}  // namespace mendfield
