#include "preview/sheet.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace mendfield::preview {
namespace {

constexpr int kGap = 8;
constexpr int kBarHeight = 12;
constexpr int kTitleRoom = kLetterHeight + kGap;
constexpr int kBarRoom = kBarHeight + kLetterHeight + kGap;
constexpr std::uint8_t kPaper = 255;
constexpr Rgb kInk = {40, 40, 40};

int longer_side(const io::Picture& picture) { return std::max(picture.height(), picture.width()); }

io::Picture fitted(const io::Picture& picture, int side) {
  const auto scaled = [&](std::int64_t length) {
    return std::max(1, static_cast<int>(length * side / longer_side(picture)));
  };
  return io::resized(picture, scaled(picture.height()), scaled(picture.width()));
}

std::string label_of(double value) {
  return std::abs(value) >= 100 && std::abs(value) < 1e6 ? fmt::format("{:.0f}", value)
                                                         : fmt::format("{:.3g}", value);
}

void draw_bar(io::Picture& cell, int top, const io::ColorScale& scale) {
  const int width = cell.width();
  for (int x = 0; x < width; ++x) {
    fill(cell, {top + kGap / 2, x, kBarHeight, 1},
         scale.color(std::lerp(scale.low, scale.high, (x + 0.5) / width)));
  }
  const std::string high = label_of(scale.high);
  draw_text(cell, top + kBarHeight + kGap, 0, label_of(scale.low), kInk);
  draw_text(cell, top + kBarHeight + kGap, width - static_cast<int>(high.size()) * kLetterWidth, high, kInk);
}

io::Picture draw_cell(const Panel& panel, int side) {
  constexpr int kNarrowest = 14 * kLetterWidth;
  const io::Picture picture = fitted(panel.picture, side);
  const int bottom = kTitleRoom + picture.height();
  io::Picture cell(bottom + (panel.bar ? kBarRoom : 0), std::max(picture.width(), std::min(side, kNarrowest)),
                   3, kPaper);
  draw_text(cell, kGap / 2, 0, panel.title, kInk);
  paste(cell, kTitleRoom, 0, picture);
  if (panel.bar) draw_bar(cell, bottom, *panel.bar);
  return cell;
}

}  // namespace

io::Picture arrange(std::span<const Panel> panels, int columns, int side) {
  std::vector<io::Picture> cells;
  int height = 0;
  int width = 0;
  for (const Panel& panel : panels) {
    cells.push_back(draw_cell(panel, side));
    height = std::max(height, cells.back().height() + kGap);
    width = std::max(width, cells.back().width() + kGap);
  }
  const int count = static_cast<int>(cells.size());
  io::Picture sheet((count + columns - 1) / columns * height + kGap, std::min(columns, count) * width + kGap,
                    3, kPaper);
  for (int i = 0; i < count; ++i)
    paste(sheet, kGap + i / columns * height, kGap + i % columns * width, cells[i]);
  return sheet;
}

io::Picture side_by_side(std::span<const Panel> panels) {
  constexpr int kSmallest = 256;
  const io::Picture& largest = std::ranges::max_element(panels, {}, [](const Panel& panel) {
                                 return longer_side(panel.picture);
                               })->picture;
  const bool wide = largest.width() > 2 * largest.height();
  const int side = longer_side(largest);
  const int zoom = (kSmallest + side - 1) / side;
  return arrange(panels, wide ? 1 : static_cast<int>(panels.size()),
                 std::min(side * zoom, wide ? 1600 : 800));
}

}  // namespace mendfield::preview
