#include "linear/footprints.h"

#include <algorithm>

#include "compute/parallel.h"
#include "linear/kernels.h"

namespace mendfield::linear {

Footprints::Axis::Axis(int coarse, int fine, FootprintShape shape)
    : measure(shape == FootprintShape::area ? AxisMap::area(coarse, fine) : AxisMap::bicubic(coarse, fine)),
      magnitude(measure.magnitude()),
      smooth(measure.smoothed(std::max(1, (fine / coarse + 1) / 2))),
      measure_transposed(measure.transposed()),
      smooth_transposed(smooth.transposed()),
      gram(measure, smooth) {}

Footprints::Footprints(const Layout& layout)
    : layout_(layout),
      vertical_(layout.coarse_size.y, layout.fine_size.y, layout.shape),
      horizontal_(layout.coarse_size.x, layout.fine_size.x, layout.shape),
      half_way_grid_(layout.coarse_size.y, layout.fine_size.x, 0),
      rows_(layout.coarse_size.y, layout.fine_size.x) {
  half_way_.reset(half_way_grid_, 1);
}

float Footprints::area() const {
  const auto pixels = [](Offset size) { return static_cast<float>(size.y) * static_cast<float>(size.x); };
  return pixels(layout_.fine_size) / pixels(layout_.coarse_size);
}

void Footprints::shrink(AxisMap Axis::*map, const Grid& grid, const float* fine, Image<float>& coarse,
                        const float* weights) {
  const AxisMap& vertical = vertical_.*map;
  coarse.assign(layout_.coarse_size.y, layout_.coarse_size.x);
  parallel_rows(coarse.height(), 4 * grid.width(), [&](int y) {
    for (int x = 0; x < 2; ++x) {
      float* sums = half_way_[0] + half_way_grid_.index(y, x);
      const int count = (grid.width() + 1 - x) / 2;
      std::fill_n(sums, count, 0.0F);
      int fine_y = vertical.first_input(y);
      for (const float factor : vertical.weights(y)) {
        const std::ptrdiff_t first = grid.index(fine_y++, x);
        add_row(factor, weights != nullptr ? weights + first : nullptr, fine + first, count, sums);
      }
    }
    half_way_grid_.load_row(half_way_[0], y, rows_.row(y));
    (horizontal_.*map).apply(rows_.row(y), coarse.row(y));
  });
}

void Footprints::add_enlarged(AxisMap Axis::*map, const Grid& grid, const Image<float>& coarse, float* fine,
                              const float* weights) {
  const AxisMap& vertical = vertical_.*map;
  parallel_rows(coarse.height(), 2 * grid.width(), [&](int y) {
    (horizontal_.*map).apply(coarse.row(y), rows_.row(y));
    half_way_grid_.store_row(rows_.row(y), y, half_way_[0]);
  });
  parallel_rows(grid.height(), grid.width() / 2, [&](int y) {
    for (int x = 0; x < 2; ++x) {
      const std::ptrdiff_t first = grid.index(y, x);
      int coarse_y = vertical.first_input(y);
      for (const float factor : vertical.weights(y)) {
        add_row(factor, weights != nullptr ? weights + first : nullptr,
                half_way_[0] + half_way_grid_.index(coarse_y++, x), (grid.width() + 1 - x) / 2, fine + first);
      }
    }
  });
}

void Footprints::solve_gram(Image<float>& coarse) const {
  const int width = coarse.width();
  parallel_ranges(width, 128, [&](std::int64_t begin, std::int64_t end) {
    vertical_.gram.solve(coarse.row(0) + begin, width, 1, static_cast<int>(end - begin));
  });
  parallel_ranges(coarse.height(), 32, [&](std::int64_t begin, std::int64_t end) {
    horizontal_.gram.solve(coarse.row(static_cast<int>(begin)), 1, width, static_cast<int>(end - begin));
  });
}

void Footprints::measure(const Grid& grid, const float* fine, Image<float>& coarse, const float* weights) {
  shrink(&Axis::measure, grid, fine, coarse, weights);
}

void Footprints::measure_magnitude(const Grid& grid, const float* fine, Image<float>& coarse) {
  shrink(&Axis::magnitude, grid, fine, coarse);
}

void Footprints::add_measure_transposed(const Grid& grid, const Image<float>& coarse, float* fine,
                                        const float* weights) {
  add_enlarged(&Axis::measure_transposed, grid, coarse, fine, weights);
}

void Footprints::add_interpolated(const Grid& grid, Image<float>& coarse, float* fine) {
  solve_gram(coarse);
  add_enlarged(&Axis::smooth_transposed, grid, coarse, fine);
}

void Footprints::interpolate_transposed(const Grid& grid, const float* fine, Image<float>& coarse) {
  shrink(&Axis::smooth, grid, fine, coarse);
  solve_gram(coarse);
}

}  // namespace mendfield::linear
