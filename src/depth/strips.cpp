#include "depth/strips.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

namespace mendfield::depth {
namespace {

constexpr int kOwnLength = 2048;

/// Whether each square of this side, along the rows from `top` on, holds a few measurements.
bool is_lined(Pixels<const float> values, int top, int side) {
  constexpr int kFewest = 4;
  for (int left = 0; left < values.size.x; left += side) {
    const int first = std::max(std::min(left, values.size.x - side), 0);
    const int width = std::min(side, values.size.x);
    std::int64_t count = 0;
    for (int y = top; y < top + side && count < kFewest; ++y)
      count +=
          std::count_if(&values(y, first), &values(y, first) + width, [](float v) { return !std::isnan(v); });
    if (count < kFewest) return false;
  }
  return true;
}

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

bool is_large(Offset size) { return std::int64_t{size.y} * size.x > 4'200'000; }

void cut_large_frame(Pixels<const float> values, std::vector<Strip>& strips) {
  constexpr int kOverlap = 64;  // It is a whole number of the smallest stage's pixels.
  constexpr int kOwnPixels = 1 << 21;
  const auto [height, width] = values.size;
  const int least_rows = std::max(kOwnPixels / width / kOverlap, 4) * kOverlap;
  for (int own = 0, cut = least_rows; own < height; cut += kOverlap) {
    if (cut + 2 * kOverlap > height) {
      cut = height;
    } else if (!is_lined(values, cut - kOverlap, kOverlap) || !is_lined(values, cut, kOverlap)) {
      continue;
    }
    const int first = std::max(own - kOverlap, 0);
    const Window window{{first, 0}, {std::min(cut + kOverlap, height) - first, width}};
    strips.push_back({window, window, {own - first, 0}, {cut - first, width}});
    own = std::exchange(cut, cut + least_rows - kOverlap);
  }
  if (strips.size() == 1) strips.clear();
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
