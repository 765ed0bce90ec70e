// A frame that a depth model has completed, cut down to what the judge learns from.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "depth/judge/learning/sensing.h"
#include "depth/judge/verdict_kernels.h"

namespace mendfield::depth::judging {

/// A pixel whose truth is known.
struct Outcome {
  Offset pixel;
  Cues cues;
  float log_error;  ///< Of the error over the estimate's magnitude.
  bool is_wrong;
};

/// One of the ways to show a frame to the network, so that it cannot learn the frame by heart.
struct Glance {
  bool mirrored = false;
  Offset skipped{};  ///< Rows and columns of cells that are cut off, which moves the network's halvings.
  std::array<float, kFeatureCount> offsets{};  ///< Added to the features.
};

struct SolvedFrame {
  /// Completes the frame with one of the built-in models. It may be left with no outcome.
  static SolvedFrame of(const SensedFrame& frame, Random& random);

  [[nodiscard]] Glance draw_glance(Random& random) const;
  /// Writes kFeatureCount planes on the CPU, of `cells` less those that are skipped.
  void write_features(const Glance& glance, const PlaneView& planes) const;

  Offset cells;
  float cells_per_pixel = 0;
  std::vector<std::int8_t> features;
  std::vector<Outcome> outcomes;
  Emphasis emphasis{};
};

/// Adds the loss's gradient by the coefficients to `by_coefficients`, if that is given. Returns the loss:
/// the mean over the outcomes of the risk's cross-entropy, and of the deviation's quantile loss.
double score_verdict(const SolvedFrame& frame, const Glance& glance, const PlaneView& coefficients,
                     const PlaneView& by_coefficients);

}  // namespace mendfield::depth::judging
