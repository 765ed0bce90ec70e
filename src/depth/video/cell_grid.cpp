#include "depth/video/cell_grid.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace mendfield::depth {

void spread_row(const Image<float>& grid, int cell, int y, int width, float* row) {
  const float place = std::clamp((y + 0.5F) / cell - 0.5F, 0.0F, grid.height() - 1.0F);
  const int above = static_cast<int>(place);
  const float* upper = grid.row(above);
  const float* lower = grid.row(std::min(above + 1, grid.height() - 1));
  const auto value = [&](int column) {
    const int inside = std::clamp(column, 0, grid.width() - 1);
    return upper[inside] + (place - above) * (lower[inside] - upper[inside]);
  };
  const float per_pixel = 1.0F / cell;
  float left = value(0);
  for (int column = 0, start = -cell / 2; start < width; ++column, start += cell) {
    const float right = value(column);
    const float slope = (right - left) * per_pixel;
    for (int x = std::max(start, 0); x < std::min(start + cell, width); x += 4) {
      const float first = left + slope * static_cast<float>(x - start);
      const std::array four = {first + slope * 0.5F, first + slope * 1.5F, first + slope * 2.5F,
                               first + slope * 3.5F};
      std::memcpy(row + x, four.data(), sizeof(four));
    }
    left = right;
  }
}

void blur_cells(Image<float>& grid, float decay) {
  // A pass each way. The division accounts for the first pass going on past the end.
  const auto blur_line = [decay](float* first, int count, std::ptrdiff_t stride) {
    for (int i = 1; i < count; ++i) first[i * stride] += decay * first[(i - 1) * stride];
    first[(count - 1) * stride] /= 1 - decay * decay;
    for (int i = count - 2; i >= 0; --i) first[i * stride] += decay * first[(i + 1) * stride];
  };
  for (int y = 0; y < grid.height(); ++y) blur_line(grid.row(y), grid.width(), 1);
  for (int x = 0; x < grid.width(); ++x) blur_line(&grid(0, x), grid.height(), grid.width());
}

}  // namespace mendfield::depth
