// Which built-in model completes a frame when the caller names none.
#pragma once

#include "depth/depth_map.h"
#include "mendfield/depth.h"

namespace mendfield::depth {

/// The most accurate on ordinary frames.
inline constexpr const char* kAccurateModel = "gated";
/// It weighs each measurement, so it also finds the wrong ones for models that do not. It works on
/// logarithms, so it takes any range, and it runs on a GPU.
inline constexpr const char* kVersatileModel = "pyramid";

/// Whether the distances lie too far apart for levels that are fitted to the frame: the near or the far part
/// would shrink to less than one level.
inline bool spans_too_far(const ValueRange& range, DepthKind kind) {
  constexpr float kWidestRatio = 100;
  return kind == DepthKind::depth && range.least > 0 && range.most > kWidestRatio * range.least;
}

}  // namespace mendfield::depth
