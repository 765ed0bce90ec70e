// Which built-in model completes a frame when the caller names none.
#pragma once

#include "depth/depth_map.h"
#include "mendfield/depth.h"

namespace mendfield::depth {

inline constexpr const char* kDefaultModel = "cascade";
/// It needs no multigrid, so it runs on a GPU, and it also upsamples in logarithms, so over any range.
inline constexpr const char* kLocalModel = "pyramid";

inline const char* default_model_on(Device device) {
  return device == Device::cpu ? kDefaultModel : kLocalModel;
}

/// Whether the distances lie too far apart for levels that are fitted to the frame: the near or the far part
/// would shrink to less than one level.
inline bool spans_too_far(const ValueRange& range, DepthKind kind) {
  constexpr float kWidestRatio = 100;
  return kind == DepthKind::depth && range.least > 0 && range.most > kWidestRatio * range.least;
}

}  // namespace mendfield::depth
