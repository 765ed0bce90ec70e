// A 5 x 7 font, so that previews need no font file.
#include "preview/drawing.h"

#include <algorithm>
#include <cctype>

namespace mendfield::preview {
namespace {

constexpr int kRows = 7;
constexpr int kColumns = 6;  // With the gap after the letter.
constexpr int kDotSize = 2;
static_assert(kLetterHeight == kRows * kDotSize && kLetterWidth == kColumns * kDotSize);

struct Band {
  std::string_view letters;
  std::array<std::string_view, kRows> rows;
};

// clang-format off
constexpr std::array<Band, 3> kFont = {{
    {"ABCDEFGHIJKLMNOPQ",
     {".###. ####. .###. ####. ##### ##### .###. #...# .###. ....# #...# #.... #...# #...# .###. ####. .###.",
      "#...# #...# #...# #...# #.... #.... #...# #...# ..#.. ....# #..#. #.... ##.## ##..# #...# #...# #...#",
      "#...# #...# #.... #...# #.... #.... #.... #...# ..#.. ....# #.#.. #.... #.#.# ##..# #...# #...# #...#",
      "##### ####. #.... #...# ####. ####. #.### ##### ..#.. ....# ##... #.... #.#.# #.#.# #...# ####. #...#",
      "#...# #...# #.... #...# #.... #.... #...# #...# ..#.. ....# #.#.. #.... #...# #..## #...# #.... #.#.#",
      "#...# #...# #...# #...# #.... #.... #...# #...# ..#.. #...# #..#. #.... #...# #..## #...# #.... #..#.",
      "#...# ####. .###. ####. ##### #.... .###. #...# .###. .###. #...# ##### #...# #...# .###. #.... .##.#"}},
    {"RSTUVWXYZ01234567",
     {"####. .#### ##### #...# #...# #...# #...# #...# ##### .###. ..#.. .###. ####. ...#. ##### .###. #####",
      "#...# #.... ..#.. #...# #...# #...# #...# #...# ....# #...# .##.. #...# ....# ..##. #.... #.... ....#",
      "#...# #.... ..#.. #...# #...# #...# .#.#. .#.#. ...#. #..## ..#.. ....# ....# .#.#. ####. #.... ...#.",
      "####. .###. ..#.. #...# #...# #.#.# ..#.. ..#.. ..#.. #.#.# ..#.. ...#. .###. #..#. ....# ####. ..#..",
      "#..#. ....# ..#.. #...# .#.#. #.#.# .#.#. ..#.. .#... ##..# ..#.. ..#.. ....# ##### ....# #...# ..#..",
      "#...# ....# ..#.. #...# .#.#. ##.## #...# ..#.. #.... #...# ..#.. .#... ....# ...#. #...# #...# ..#..",
      "#...# ####. ..#.. .###. ..#.. #...# #...# ..#.. ##### .###. .###. ##### ####. ...#. .###. .###. ..#.."}},
    {"89.,:-+_/%()= ?",
     {".###. .###. ..... ..... ..... ..... ..... ..... ....# ##..# ...#. .#... ..... ..... .###.",
      "#...# #...# ..... ..... ..#.. ..... ..#.. ..... ...#. ##.#. ..#.. ..#.. ..... ..... #...#",
      "#...# #...# ..... ..... ..... ..... ..#.. ..... ...#. ...#. .#... ...#. ##### ..... ....#",
      ".###. .#### ..... ..... ..... .###. ##### ..... ..#.. ..#.. .#... ...#. ..... ..... ...#.",
      "#...# ....# ..... ..... ..... ..... ..#.. ..... .#... .#... .#... ...#. ##### ..... ..#..",
      "#...# ....# ..... ..#.. ..#.. ..... ..#.. ..... .#... .#.## ..#.. ..#.. ..... ..... .....",
      ".###. .###. ..#.. .#... ..... ..... ..... ##### #.... #..## ...#. .#... ..... ..... ..#.."}},
}};
// clang-format on

void draw_letter(io::Picture& picture, int top, int left, char letter, Rgb color) {
  for (const auto& [letters, rows] : kFont) {
    const std::size_t index = letters.find(letter);
    if (index == std::string_view::npos) continue;
    for (int y = 0; y < kRows; ++y) {
      for (int x = 0; x + 1 < kColumns; ++x) {
        if (rows[y][index * kColumns + x] != '#') continue;
        fill(picture, {top + y * kDotSize, left + x * kDotSize, kDotSize, kDotSize}, color);
      }
    }
    return;
  }
  draw_letter(picture, top, left, '?', color);
}

}  // namespace

void fill(io::Picture& picture, const Rectangle& area, Rgb color) {
  for (int y = std::max(area.top, 0); y < std::min(area.top + area.height, picture.height()); ++y) {
    for (int x = std::max(area.left, 0); x < std::min(area.left + area.width, picture.width()); ++x) {
      std::ranges::copy(color, &picture(y, x));
    }
  }
}

void paste(io::Picture& picture, int top, int left, const io::Picture& part) {
  for (int y = 0; y < part.height(); ++y) {
    for (int x = 0; x < part.width(); ++x) {
      fill(picture, {top + y, left + x, 1, 1}, {part(y, x, 0), part(y, x, 1), part(y, x, 2)});
    }
  }
}

void draw_text(io::Picture& picture, int top, int left, std::string_view text, Rgb color) {
  for (const unsigned char letter : text) {
    draw_letter(picture, top, left, static_cast<char>(std::toupper(letter)), color);
    left += kLetterWidth;
  }
}

}  // namespace mendfield::preview
