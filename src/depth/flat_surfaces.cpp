#include "depth/flat_surfaces.h"

#include <algorithm>
#include <cmath>

#include "compute/parallel.h"

namespace mendfield::depth {
namespace {

/// Second differences of up to this share of the distance count as flat, and those of twice as much do not.
constexpr float kFlatBend = 0.004F;
/// Each of a coarse pixel's four neighbours has this weight in its smoothed value.
constexpr float kNeighbourWeight = 1.0F / 16;

float mixed(float from, float to, float share) { return from + share * (to - from); }

}  // namespace

FlatSurfaces::Between FlatSurfaces::locate(int fine, int fine_count, int coarse_count) {
  const double centre = std::clamp((fine + 0.5) * coarse_count / fine_count - 0.5, 0.0, coarse_count - 1.0);
  const int first = std::min(static_cast<int>(centre), coarse_count - 2);
  return {first, static_cast<float>(centre - first)};
}

/// A pixel is as flat as the least flat of the 3x3 round it. The outermost ones are not flat.
void FlatSurfaces::measure(const Image<float>& coarse) {
  const int height = coarse.height();
  const int width = coarse.width();
  smoothed_ = coarse;
  own_flatness_.assign(height, width, 1, 1);
  flatness_.assign(height, width);
  for (int y = 1; y + 1 < height; ++y) {
    for (int x = 1; x + 1 < width; ++x) {
      const float down = coarse(y - 1, x) + coarse(y + 1, x) - 2 * coarse(y, x);
      const float across = coarse(y, x - 1) + coarse(y, x + 1) - 2 * coarse(y, x);
      const float bend = std::max(std::abs(down), std::abs(across));
      const float flat = kFlatBend * coarse(y, x);
      smoothed_(y, x) += kNeighbourWeight * (down + across);
      own_flatness_(y, x) = bend < 2 * flat ? std::min(2 - bend / flat, 1.0F) : 0;
    }
  }
  for (int y = 1; y + 1 < height; ++y) {
    for (int x = 1; x + 1 < width; ++x) {
      float least = 1;
      for (int i = 0; i < 9; ++i) least = std::min(least, own_flatness_(y + i / 3 - 1, x + i % 3 - 1));
      flatness_(y, x) = least;
    }
  }
}

void FlatSurfaces::smooth(const Image<float>& coarse, Image<float>& upsampled, Image<float>* stddev) {
  if (coarse.height() < 3 || coarse.width() < 3) return;
  measure(coarse);
  columns_.resize(upsampled.width());
  for (int x = 0; x < upsampled.width(); ++x) columns_[x] = locate(x, upsampled.width(), coarse.width());
  parallel_rows(upsampled.height(), upsampled.width(), [&](int y) {
    const Between row = locate(y, upsampled.height(), coarse.height());
    const auto interpolate = [&](const Image<float>& image, Between column) {
      const float* above = image.row(row.first) + column.first;
      const float* below = image.row(row.first + 1) + column.first;
      return mixed(mixed(above[0], above[1], column.share), mixed(below[0], below[1], column.share),
                   row.share);
    };
    float* values = upsampled.row(y);
    float* stddevs = stddev != nullptr ? stddev->row(y) : nullptr;
    for (int x = 0; x < upsampled.width(); ++x) {
      const float move =
          interpolate(flatness_, columns_[x]) * (interpolate(smoothed_, columns_[x]) - values[x]);
      values[x] += move;
      if (stddevs != nullptr) stddevs[x] = std::hypot(stddevs[x], move);
    }
  });
}

}  // namespace mendfield::depth
