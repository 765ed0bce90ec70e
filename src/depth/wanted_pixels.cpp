#include "depth/wanted_pixels.h"

#include <cmath>

#include "compute/parallel.h"
#include "core/elements.h"

namespace mendfield::depth {

using linear::Offset;

void WantedPixels::mark(const Frame& frame, const DepthOptions& options, Image<std::uint8_t>& wanted) {
  const int height = frame.size().y;
  const int width = frame.size().x;
  const auto mark_holes = [&](Image<std::uint8_t>& holes) {
    holes.assign(height, width);
    const bool is_coarse = frame.is_coarse();
    parallel_rows(height, width, [&](int y) {
      const float* values = frame.values().row(frame.covering(y, 0).y);
      std::uint8_t* row = holes.row(y);
      for (int x = 0; x < width; ++x)
        row[x] = std::isnan(values[is_coarse ? frame.covering(y, x).x : x]) ? 1 : 0;
    });
  };
  frame.is_coarse() || !frame.readings.noise.empty() ? wanted.assign(height, width, 1, 1)
                                                     : mark_holes(wanted);

  if (options.max_distance) {
    require(*options.max_distance >= 0, "max_distance is {}, and must be 0 or more", *options.max_distance);
    mark_holes(holes_);
    drop_distant_pixels(*options.max_distance, wanted);
  }
  if (options.max_hole) {
    require(*options.max_hole >= 0, "max_hole is {}, and must be 0 or more", *options.max_hole);
    mark_holes(holes_);
    drop_large_holes(*options.max_hole, wanted);
  }
  if (!options.region.given()) return;
  require_plane_like("region", options.region, "the result", height, width);
  rows_.assign(1, width);
  for (int y = 0; y < height; ++y) {
    read_row(options.region, y, 0, rows_.row(0));
    for (int x = 0; x < width; ++x) wanted(y, x) = rows_(0, x) != 0 ? wanted(y, x) : 0;
  }
}

/// A measurement that lies v rows from a pixel's row is close enough to the sqrt(max_distance^2 - v^2)
/// columns on either side of its own.
void WantedPixels::drop_distant_pixels(double max_distance, Image<std::uint8_t>& wanted) {
  const int height = wanted.height();
  const int width = wanted.width();
  const int nowhere = 2 * (height + width);
  max_distance = std::min<double>(max_distance, height + width);
  Image<int>& vertical = column_distances_;
  vertical.assign(height, width, 1, nowhere);
  for (const int step : {1, -1}) {
    for (int y = step > 0 ? 0 : height - 1; y >= 0 && y < height; y += step) {
      const int* behind = vertical.row(std::clamp(y - step, 0, height - 1));
      for (int x = 0; x < width; ++x)
        vertical(y, x) = holes_(y, x) != 0 ? std::min(vertical(y, x), behind[x] + 1) : 0;
    }
  }
  parallel_rows(height, width, [&](int y) {
    int* reach = vertical.row(y);
    for (int x = 0; x < width; ++x) {
      const double room = max_distance * max_distance - 1.0 * reach[x] * reach[x];
      reach[x] = room >= 0 ? static_cast<int>(std::sqrt(room)) : -1;
    }
    for (int x = 1; x < width; ++x) reach[x] = std::max(reach[x], reach[x - 1] - 1);
    for (int x = width - 2; x >= 0; --x) reach[x] = std::max(reach[x], reach[x + 1] - 1);
    for (int x = 0; x < width; ++x) wanted(y, x) = reach[x] >= 0 ? wanted(y, x) : 0;
  });
}

void WantedPixels::drop_large_holes(std::int64_t max_hole, Image<std::uint8_t>& wanted) {
  const int height = wanted.height();
  const int width = wanted.width();
  Offset* hole = hole_.uninitialised(wanted.elements().size());
  std::int64_t size = 0;
  const auto visit = [&](Offset p) {
    if (p.y < 0 || p.x < 0 || p.y >= height || p.x >= width || holes_(p.y, p.x) == 0) return;
    holes_(p.y, p.x) = 0;
    hole[size++] = p;
  };
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      size = 0;
      visit({y, x});
      for (std::int64_t i = 0; i < size; ++i) {
        for (const Offset step : {Offset{0, 1}, {1, 0}, {0, -1}, {-1, 0}}) visit(hole[i] + step);
      }
      for (std::int64_t i = 0; size > max_hole && i < size; ++i) wanted(hole[i].y, hole[i].x) = 0;
    }
  }
}

}  // namespace mendfield::depth
