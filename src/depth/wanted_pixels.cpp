#include "depth/wanted_pixels.h"

#include <cmath>

#include "core/elements.h"
#include "depth/kernels/kernels.h"

namespace mendfield::depth {

void WantedPixels::check(const Frame& frame, const DepthOptions& options) {
  require(options.max_distance.value_or(0) >= 0, "max_distance is {}, and must be 0 or more",
          options.max_distance.value_or(0));
  require(options.max_hole.value_or(0) >= 0, "max_hole is {}, and must be 0 or more",
          options.max_hole.value_or(0));
  if (!options.region.given()) return;
  require(options.region.memory == Device::cpu,
          "region has no CUDA path for arrays in GPU memory; pass a host array");
  require_plane_like("region", options.region, "the result", frame.size.y, frame.size.x);
}

void WantedPixels::mark(const Frame& frame, Pixels<const float> kept, const DepthOptions& options,
                        Pixels<std::uint8_t> wanted) {
  MarkWanted kernel{{}, {}, wanted};
  if (!frame.is_coarse() && !frame.readings.noise) kernel.exact = kept;
  if (options.max_distance || options.max_hole || options.region.given())
    kernel.allowed = find_allowed(frame, kept, options);
  for_pixels(frame.device, frame.size, kernel);
}

Pixels<const std::uint8_t> WantedPixels::find_allowed(const Frame& frame, Pixels<const float> kept,
                                                      const DepthOptions& options) {
  const Offset size = frame.size;
  const auto mark_holes = [&] {
    const Pixels<const float> values = on_host(frame.device, kept, host_kept_);
    holes_.assign(size.y, size.x);
    for_pixels_on_cpu(size, [&](int y, int x) {
      holes_(y, x) = is_known(values(under_centre({y, x}, size, values.size))) ? 0 : 1;
    });
  };
  allowed_.assign(size.y, size.x, 1, 1);
  if (options.max_distance) {
    mark_holes();
    drop_distant_pixels(*options.max_distance, allowed_);
  }
  if (options.max_hole) {
    mark_holes();
    drop_large_holes(*options.max_hole, allowed_);
  }
  rows_.assign(1, size.x);
  for (int y = 0; options.region.given() && y < size.y; ++y) {
    read_row(options.region, y, 0, rows_.row(0));
    for (int x = 0; x < size.x; ++x) allowed_(y, x) = rows_(0, x) != 0 ? allowed_(y, x) : 0;
  }
  const Pixels<std::uint8_t> pixels = staged_.lay_out(frame.device, size, allowed_);
  staged_.send();
  return pixels;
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
