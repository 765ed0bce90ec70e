// One input of label refinement, read once and then solved under any settings.
#pragma once

#include "crf/mean_field.h"
#include "labels/depth_guide.h"
#include "labels/scores.h"

namespace mendfield::labels {

/// It refers to the scores' memory, and cannot move.
class Refiner {
 public:
  Refiner(Job& job, const ImageView& scores, const ImageView& color, const ImageView& depth,
          const LabelInputOptions& options);
  Refiner(Refiner&&) = delete;

  [[nodiscard]] const Scores& scores() const { return scores_; }

  /// A channel per contender. `on_update` is as in MeanField::infer.
  [[nodiscard]] Image<float> solve(const LabelSettings& settings, int iterations,
                                   FunctionRef<void(int)> on_update) const;

  /// The most probable class's value at each pixel.
  [[nodiscard]] Image<std::int32_t> labels_of(const Image<float>& probabilities) const;

 private:
  /// How to filter by position alone.
  [[nodiscard]] FilterOptions blur_options(double width, Normalization normalization) const;
  void set_unary(const LabelSettings& settings, crf::MeanField& field) const;
  void add_kernels(const LabelSettings& settings, crf::MeanField& field) const;

  std::uint64_t seed_;
  Space space_;
  Guide guide_;
  Scores scores_;
  DepthGuide depth_;
};

}  // namespace mendfield::labels
