#include "depth/strips.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>

namespace mendfield::depth {
namespace {

constexpr int kOwnLength = 2048;

}  // namespace

bool is_long_and_thin(Offset size) {
  constexpr int kThin = 16;
  return std::min(size.y, size.x) < kThin && std::max(size.y, size.x) > 2 * kOwnLength;
}

void cut_thin_frame(Pixels<const float> values, std::vector<Strip>& strips) {
  constexpr int kOverlap = 256;
  const bool is_wide = values.size.x > values.size.y;
  const int length = std::max(values.size.y, values.size.x);
  const int thickness = std::min(values.size.y, values.size.x);
  const auto offset = [&](int along, int across) {
    return is_wide ? Offset{across, along} : Offset{along, across};
  };
  for (int own = 0; own < length; own += kOwnLength) {
    const int first = std::max(own - kOverlap, 0);
    const int end = std::min(own + kOwnLength + kOverlap, length);
    bool is_measured = false;
    for (int i = first * thickness; i < end * thickness && !is_measured; ++i) {
      const Offset p = offset(i / thickness, i % thickness);
      is_measured = !std::isnan(values(p.y, p.x));
    }
    if (!is_measured) return strips.clear();
    const Window window{offset(first, 0), offset(end - first, thickness)};
    strips.push_back({window, window, offset(own - first, 0),
                      offset(std::min(own + kOwnLength, length) - first, thickness)});
  }
}

void cut_for_upsampling(Offset measured, Offset size, std::vector<Strip>& strips) {
  constexpr std::int64_t kOwnPixels = 1 << 20;
  constexpr int kOverlapInCoarseRows = 4;
  constexpr int kOverlapInRows = 24;
  // A course is the shortest run of rows that is also whole coarse rows.
  const int courses = std::gcd(measured.y, size.y);
  const int rows = size.y / courses;
  const int coarse_rows = measured.y / courses;
  const int overlap = std::max((kOverlapInCoarseRows - 1) / coarse_rows, (kOverlapInRows - 1) / rows) + 1;
  const int count = std::min(static_cast<int>((std::int64_t{size.y} * size.x - 1) / kOwnPixels) + 1,
                             courses / (4 * overlap));
  if (count < 2) return;

  // All strips have one size, so they reuse the same planes.
  const int length = (courses - 1) / count + 1 + 2 * overlap;
  for (int i = 0; i < count; ++i) {
    const int own = i * courses / count;
    const int own_end = (i + 1) * courses / count;
    const int first = std::clamp(own - overlap, 0, courses - length);
    strips.push_back({{{first * rows, 0}, {length * rows, size.x}},
                      {{first * coarse_rows, 0}, {length * coarse_rows, measured.x}},
                      {(own - first) * rows, 0},
                      {(own_end - first) * rows, size.x}});
  }
}

}  // namespace mendfield::depth
