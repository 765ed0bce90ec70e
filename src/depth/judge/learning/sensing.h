// A scene as some sensor would give it, beside its truth.
#pragma once

#include "depth/judge/learning/scenes.h"

namespace mendfield::depth::judging {

struct SensedFrame {
  Image<float> given;  ///< NaN where unknown; at least one pixel is known. It may be coarse.
  Image<float> truth;  ///< NaN where unknown, and infinite where there is no surface.
  Image<std::uint8_t> colour;
  DepthKind kind = DepthKind::depth;
  float noise = 0;
  bool repair = false;
};

/// A square frame of at most `largest_side` pixels.
SensedFrame sense(const SourceScenes& scenes, int largest_side, Random& random);

}  // namespace mendfield::depth::judging
