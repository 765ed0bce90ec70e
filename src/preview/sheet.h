// Titled pictures side by side: what every preview is made of.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "preview/drawing.h"

namespace mendfield::preview {

struct Panel {
  std::string title;
  io::Picture picture;
  std::optional<io::ColorScale> bar{};  ///< Drawn under the picture, with its two ends in numbers.
};

inline Panel panel_of_values(std::string title, const ImageView& values, const io::ColorScale& scale) {
  return {std::move(title), io::picture_of_values(values, scale), scale};
}

/// Rows of `columns` panels. Every picture is scaled to fit a square of `side` pixels.
io::Picture arrange(std::span<const Panel> panels, int columns, int side);

/// One row, or one column of wide pictures, at a size that suits a screen.
io::Picture side_by_side(std::span<const Panel> panels);

}  // namespace mendfield::preview
