// One input of label refinement, checked once and then read in boxes of any size.
#pragma once

#include "labels/depth_guide.h"
#include "labels/guide.h"
#include "labels/scores.h"

namespace mendfield::labels {

/// Counts of the steps from one label to another: all of them, and those beside a label that is at most 3 or
/// at most 10 pixels wide. They tell how fine a network draws.
struct BorderCounts {
  double all = 0;
  double narrow = 0;
  double slim = 0;
};

/// All that a CRF needs of one box. Arrays of labels have a channel for each contender.
struct LabelProblem {
  [[nodiscard]] int labels() const { return probabilities.channels(); }

  Space space;
  Triple corner{};  ///< In the whole input.
  std::uint64_t seed = 0;
  Device device = Device::cpu;  ///< Where its CRF runs. Its arrays are always on the host.
  std::vector<std::int32_t> classes{};
  std::vector<float> shares{};  ///< Of the whole input's pixels.
  Image<float> probabilities{};
  Guide guide{};
  DepthGuide depth{};
  /// The label that each pixel was given, or -1 if it was ignored. Empty unless some were, or are scribbles.
  Image<std::int16_t> given{};
  bool scribbles = false;
  std::optional<BorderCounts> borders{};  ///< Of the whole input, if the problem is only a window of it.
};

/// It refers to the memory of the scores and the guide.
class Input {
 public:
  Input(Job& job, const ImageView& scores, GuideReader guide, const ImageView& depth,
        const LabelInputOptions& options);
  Input(Job& job, const ImageView& scores, const ImageView& color, const ImageView& depth,
        const LabelInputOptions& options)
      : Input(job, scores, GuideReader(job, color, options.color_slices.value_or(options.slices)), depth,
              options) {}

  [[nodiscard]] const PointGrid& grid() const { return scores_.grid(); }
  [[nodiscard]] const Scores& scores() const { return scores_; }
  [[nodiscard]] const GuideReader& guide() const { return guide_; }
  [[nodiscard]] bool has_depth() const { return !depth_.log_depth.empty(); }

  /// As in Scores.
  bool share_channels() { return scores_.share_channels(); }

  /// Ignored pixels get the label that is geodesically nearest within the box.
  [[nodiscard]] LabelProblem read(const GridBox& box) const;
  /// A problem over `grid` that has no arrays yet.
  [[nodiscard]] LabelProblem blank_problem(const PointGrid& grid) const;

 private:
  std::uint64_t seed_;
  Device device_;
  GuideReader guide_;
  Scores scores_;
  std::vector<double> spacing_;
  DepthGuide depth_;
};

}  // namespace mendfield::labels
