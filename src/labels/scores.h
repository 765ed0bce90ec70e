// Reads any kind of scores as probabilities over the labels that can win.
#pragma once

#include "compute/job.h"
#include "labels/label_map.h"
#include "mendfield/labels.h"

namespace mendfield::labels {

/// Whole numbers stand for probabilities from 0 to their type's largest.
float probability_unit(ElementType type);

/// Throws InvalidInput unless scores over `given` can be stretched to `wanted`.
void require_stretchable(const PointGrid& given, const PointGrid& wanted);

/// Checks all the scores, and then converts any box of them. It refers to the caller's memory.
class Scores {
 public:
  /// The grid is that of `color` or, if that is not given, the scores' own.
  Scores(Job& job, const ImageView& scores, const ImageView& color, const LabelInputOptions& options);

  [[nodiscard]] const PointGrid& grid() const { return grid_; }
  [[nodiscard]] const std::vector<std::int32_t>& classes() const { return classes_; }
  /// Places in `classes` of the labels that come near winning somewhere. Only these take part.
  [[nodiscard]] const std::vector<int>& contenders() const { return contenders_; }
  [[nodiscard]] std::int32_t class_of(std::ptrdiff_t contender) const {
    return classes_[contenders_[contender]];
  }
  /// Each contender's share of the pixels.
  [[nodiscard]] const std::vector<float>& shares() const { return shares_; }
  [[nodiscard]] bool any_ignored() const { return any_ignored_; }
  [[nodiscard]] bool scribbles() const { return scribbles_; }

  /// A channel for each contender. They sum to 1, or to 0 at ignored pixels.
  [[nodiscard]] Image<float> read(const GridBox& box) const;

 private:
  void take_label_map(Job& job, const LabelInputOptions& options);
  void find_contenders();
  /// A class's probabilities or logits in a row of the scores, from `column` on.
  void read_class(int row, int column, int label, std::span<float> values) const;
  void check_class(int row, int label, std::span<const float> values) const;
  /// The contenders in a box of the scores' own grid, before the softmax or the division by their sum.
  [[nodiscard]] Image<float> read_given(const GridBox& box) const;
  void normalise(Image<float>& scores) const;

  ImageView view_;
  ScoresAre form_;
  PointGrid given_grid_;
  PointGrid grid_;
  std::optional<LabelMap> map_;
  std::vector<std::int32_t> classes_;
  std::vector<int> contenders_;
  std::vector<float> shares_;
  bool any_ignored_ = false;
  bool scribbles_ = false;
};

/// The channel that is largest; the first of equals.
inline int largest_of(const float* values, int count) {
  return static_cast<int>(std::max_element(values, values + count) - values);
}

}  // namespace mendfield::labels
