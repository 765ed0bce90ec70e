// Rectangles, pasted pictures and text.
#pragma once

#include <string_view>

#include "io/picture.h"

namespace mendfield::preview {

struct Rectangle {
  int top = 0;
  int left = 0;
  int height = 0;
  int width = 0;
};

/// All drawing is clipped to the picture.
void fill(io::Picture& picture, const Rectangle& area, Rgb color);
void paste(io::Picture& picture, int top, int left, const io::Picture& part);

inline constexpr int kLetterHeight = 14;
inline constexpr int kLetterWidth = 12;

/// Capitals, digits and common signs.
void draw_text(io::Picture& picture, int top, int left, std::string_view text, Rgb color);

}  // namespace mendfield::preview
