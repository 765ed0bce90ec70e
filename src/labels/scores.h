// Reads any kind of scores as probabilities over the labels that can win.
#pragma once

#include <vector>

#include "compute/buffer.h"
#include "labels/guide.h"
#include "mendfield/labels.h"

namespace mendfield::labels {

/// Whole numbers stand for probabilities from 0 to their type's largest.
float probability_unit(ElementType type);

/// What the options say that the scores are, or else what their type suggests.
ScoresAre score_form(const ImageView& scores, const LabelInputOptions& options);

/// It keeps the view of the scores, and converts a tile whenever that is asked for.
class Scores {
 public:
  Scores(Job& job, const Space& space, const ImageView& scores, const Guide& guide,
         const LabelInputOptions& options);

  [[nodiscard]] const std::vector<std::int32_t>& classes() const { return classes_; }
  /// Places in `classes` of the labels that come near winning somewhere. Only these take part.
  [[nodiscard]] const std::vector<int>& contenders() const { return contenders_; }
  /// Each contender's share of the pixels.
  [[nodiscard]] const std::vector<float>& shares() const { return shares_; }
  /// The contender that each pixel must keep, or -1. Empty unless the scores are scribbles.
  [[nodiscard]] const Image<std::int16_t>& clamped() const { return clamped_; }

  /// The contenders' probabilities, in rows of `stride` that are padded with 0. `planes` is scratch memory
  /// for a plane per class.
  void read(const gauss::Tile& tile, std::size_t stride, float* planes, float* rows) const;

 private:
  void take_label_map(Job& job, const Space& space, const Guide& guide, const LabelInputOptions& options);
  void find_contenders();
  /// Checked, but not yet summing to 1.
  void read_planes(const gauss::Tile& tile, float* planes) const;

  const gauss::Tiling& tiling_;
  ImageView view_;
  ScoresAre form_;
  std::vector<std::int32_t> classes_;
  std::vector<int> contenders_;
  std::vector<float> shares_;
  Image<std::int16_t> numbers_;  ///< A label map's class numbers, spread over its ignored pixels.
  Image<std::int16_t> clamped_;
};

}  // namespace mendfield::labels
