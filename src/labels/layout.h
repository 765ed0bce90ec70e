// What the axes of arrays of scores and guides mean. Python and the command both ask here.
#pragma once

#include <functional>
#include <string>

#include "mendfield/filter.h"
#include "mendfield/labels.h"

namespace mendfield::labels {

using Shape = std::vector<std::int64_t>;

struct GivenArrays {
  Shape scores{};
  Shape color{};  ///< Empty if there is no guide.
  bool is_label_map = false;
  bool is_bytes = false;
  int label_axis = 0;  ///< In a batch, 0 means the axis after the batch's.
  int spacing_axes = 0;
  std::optional<bool> batch{};
  bool has_padding = false;  ///< Whether the caller has said how the scores lie on the guide.
  /// Whether the scores may be probabilities that sum to 1 along an axis. Empty if they are logits.
  std::function<bool(int axis)> sums_to_one{};
};

/// Of one item, if the arrays are a batch. Axes count within the item.
struct Layout {
  bool batch = false;
  bool color_in_batch = false;      ///< A batch of one may come with a plain photo.
  Shape score_pixels{};             ///< (Slices,) height, width.
  Shape pixels{};                   ///< Of the guide and the result.
  std::optional<int> label_axis{};  ///< Of the labels, or of a label picture's colours.
  std::optional<int> channel_axis{};
  std::string assumption{};  ///< It may be empty.
};

/// Throws InvalidInput, naming both shapes, if they fit no reading or fit two alike.
Layout find_layout(const GivenArrays& given);

/// Whether two images' aspect ratios differ by more than the rounding of their sides explains.
bool aspects_differ(const PointGrid& given, const PointGrid& wanted);

/// Whether scores over `given` can be the same view as a guide over `wanted`: no larger, or else padded.
bool can_show_same_view(const PointGrid& given, const PointGrid& wanted);

}  // namespace mendfield::labels
