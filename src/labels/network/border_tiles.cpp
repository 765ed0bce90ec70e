#include "labels/network/border_tiles.h"

#include "compute/parallel.h"

namespace mendfield::labels {

BorderTiles::BorderTiles(Offset size) : marks_((size.y + kSide - 1) / kSide, (size.x + kSide - 1) / kSide) {}

void BorderTiles::mark(const Plane& plane, float doubt) {
  constexpr int kNotInside = 1;
  constexpr int kNotOutside = 2;
  const int width = plane.width();
  parallel_rows(marks_.height(), width, [&, doubt, width](int row) {
    std::vector<int> seen(width);
    for (int y = std::max(row * kSide - 1, 0); y < std::min((row + 1) * kSide + 1, plane.height()); ++y) {
      const float* values = plane.row(y);
      for (int x = 0; x < width; ++x)
        seen[x] |= (values[x] <= doubt ? kNotInside : 0) | (values[x] > -doubt ? kNotOutside : 0);
    }
    for (int column = 0; column < marks_.width(); ++column) {
      int all = 0;
      for (int x = std::max(column * kSide - 1, 0); x < std::min((column + 1) * kSide + 1, width); ++x)
        all |= seen[x];
      if (all == (kNotInside | kNotOutside)) marks_(row, column) = 1;
    }
  });
}

void BorderTiles::grow(int squares) {
  const Image<std::uint8_t> seeds = marks_;
  for (int y = 0; y < seeds.height(); ++y) {
    for (int x = 0; x < seeds.width(); ++x) {
      if (seeds(y, x) == 0) continue;
      const nn::PixelTile near =
          nn::PixelTile{{y - squares, x - squares}, {y + squares + 1, x + squares + 1}}.within(
              {{}, size_of(seeds)});
      for (int row = near.begin.y; row < near.end.y; ++row)
        std::fill_n(&marks_(row, near.begin.x), near.size().x, 1);
    }
  }
}

std::vector<nn::PixelTile> BorderTiles::runs() const {
  std::vector<nn::PixelTile> tiles;
  for (int y = 0; y < marks_.height(); ++y) {
    for (int x = 0; x < marks_.width(); ++x) {
      if (marks_(y, x) == 0) continue;
      if (x == 0 || marks_(y, x - 1) == 0) tiles.push_back({kSide * Offset{y, x}, {}});
      tiles.back().end = kSide * Offset{y + 1, x + 1};
    }
  }
  return tiles;
}

}  // namespace mendfield::labels
