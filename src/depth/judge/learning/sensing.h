// A scene as some sensor would give it, beside its truth.
#pragma once

#include "depth/judge/learning/scenes.h"

namespace mendfield::depth::judging {

/// How a frame counts in the loss.
struct Emphasis {
  /// Frames with few errors would hardly count otherwise.
  float weight = 1;
  /// Multiplies the odds of an error that are learned. Where the judge must guess what a hole hides, it
  /// guesses better in the scenes that it learns from than in new ones.
  float caution = 1;
  /// Of the errors, the share that the judge's interval should hold. The depth model's own interval stands
  /// where it is the wider, which lifts that to about 90%.
  float held_share = 0.86F;
};

struct SensedFrame {
  Image<float> given;  ///< NaN where unknown; at least one pixel is known. It may be coarse.
  Image<float> truth;  ///< NaN where unknown, and infinite where there is no surface.
  Image<std::uint8_t> colour;
  DepthKind kind = DepthKind::depth;
  float noise = 0;
  bool repair = false;
  Emphasis emphasis{};
  Image<float> prior{};  ///< A network's guess, of the same kind. It may be empty.
};

/// A square frame of at most `largest_side` pixels.
SensedFrame sense(const SourceScenes& scenes, int largest_side, Random& random);

}  // namespace mendfield::depth::judging
