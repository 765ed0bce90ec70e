// Reads any kind of scores as probabilities over the labels that can win.
#pragma once

#include <cmath>
#include <limits>

#include "compute/job.h"
#include "labels/guide.h"
#include "labels/shared_channels.h"

namespace mendfield::labels {

/// Whether a value is a logit, or else a probability. Half precision rounds one by up to 0.001.
inline bool is_score(float value, bool logits) {
  const float low = logits ? -INFINITY : -1e-3F;
  const float high = logits ? std::numeric_limits<float>::max() : 1 + 1e-3F;
  return static_cast<int>(value >= low) + static_cast<int>(value <= high) == 2;
}

float largest_value(const ImageView& view);

/// The probability that 1 stands for among values up to `top`. Whole numbers are shares of their type's
/// largest, but those of 32 bits or more are shares of the first of 1, 255 and 65535 that holds `top`.
float probability_unit(ElementType type, float top);

/// Throws InvalidInput unless scores over `given` can be stretched or padded to `wanted`.
void require_same_view(const PointGrid& given, const PointGrid& wanted);

/// The options with the padding that the guide's edges show, if it is needed and not given.
LabelInputOptions with_padding(Job& job, const ImageView& scores, const GuideReader& guide,
                               LabelInputOptions options);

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
  /// The guide's pixels along a side of one of the scores' own.
  [[nodiscard]] double stretch() const { return std::sqrt(cell_size_[1] * cell_size_[2]); }
  [[nodiscard]] bool is_label_map() const { return map_.has_value(); }
  [[nodiscard]] bool any_ignored() const { return any_ignored_; }
  [[nodiscard]] bool scribbles() const { return scribbles_; }

  /// A channel for each contender. They sum to 1, or to 0 at ignored pixels.
  [[nodiscard]] Image<float> read(const GridBox& box) const;

  /// The most probable class of each pixel, or `ignore`.
  [[nodiscard]] Image<std::int32_t> winners() const;

  /// Lets the classes of a label map share channels, if that pays. The channels' numbers are then the
  /// classes, until `restore_classes` has turned a result back. Returns whether it did.
  bool share_channels();
  [[nodiscard]] CompactLabelResult restore_classes(LabelResult of_channels) const;

 private:
  /// Sets where the cells lie on the guide, and drops those that lie in the padding.
  void place(Job& job, Padding padding);
  [[nodiscard]] bool is_stretched() const { return GridBox::whole(given_grid_) != GridBox::whole(grid_); }
  /// The cell of the scores that holds a pixel of the guide.
  [[nodiscard]] Triple cell_at(const Triple& pixel) const;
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
  Triple first_cell_{};  ///< Of `view_`, in the array as it was given.
  std::array<double, 3> cell_size_{1, 1, 1};
  std::array<double, 3> origin_{};  ///< Both in pixels of the guide.
  float unit_ = 1;
  std::optional<std::int64_t> ignore_;
  std::optional<LabelMap> map_;
  std::optional<SharedChannels> shared_;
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
