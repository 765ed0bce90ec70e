// A label map as users have it: any whole numbers, or a picture in which each colour is a class.
#pragma once

#include <optional>
#include <span>

#include "labels/space.h"

namespace mendfield::labels {

/// It refers to the caller's memory.
class LabelMap {
 public:
  /// Throws InvalidInput unless the view is a label map. Pixels that are `ignore` have no class.
  LabelMap(std::string_view name, const ImageView& view, std::optional<std::int64_t> ignore);

  /// Ascending. A colour is 0xRRGGBB, with 255 less its alpha in the highest byte.
  [[nodiscard]] const std::vector<std::int32_t>& classes() const { return classes_; }
  /// Places in `classes`, or -1, of the pixels of a row from `column` on.
  void read(int row, int column, std::span<std::int16_t> places) const;
  /// The pixels of each class.
  [[nodiscard]] std::vector<std::int64_t> counts() const;

  /// Whether the values shade into each other, as probabilities or the artefacts of JPEG do.
  [[nodiscard]] bool looks_shaded() const;

 private:
  [[nodiscard]] ImageView values() const { return colors_.empty() ? view_ : colors_.view(); }

  ImageView view_;
  Image<std::int32_t> colors_;
  std::vector<std::int32_t> classes_;
};

}  // namespace mendfield::labels
