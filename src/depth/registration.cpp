#include "depth/registration.h"

#include <algorithm>
#include <numeric>

#include "compute/parallel.h"
#include "core/check.h"

namespace mendfield::depth {

namespace {

bool same_aspect(linear::Offset a, linear::Offset b) {
  if (a.y > b.y || a.x > b.x) std::swap(a, b);
  if (a.y > b.y || a.x > b.x) return false;
  const auto ratio = [](int small, int large, double slack) {
    return (small + slack * std::max(1.0, 0.005 * small)) / large;
  };
  return ratio(a.y, b.y, -1) < ratio(a.x, b.x, 1) && ratio(a.x, b.x, -1) < ratio(a.y, b.y, 1);
}

}  // namespace

void require_registered(std::string_view depth_name, linear::Offset depth_size, linear::Offset photo_size) {
  require(same_aspect(depth_size, photo_size),
          "{} is {}x{} pixels and color is {}x{}: the aspect ratios differ, so the pair is not registered; "
          "set same_view if one was only stretched",
          depth_name, depth_size.x, depth_size.y, photo_size.x, photo_size.y);
}

void require_registered(std::string_view depth_name, linear::Offset depth_size, const Photo& photo) {
  require_registered(depth_name, depth_size, linear::Offset{photo.height(), photo.width()});
}

const Image<float>& PhotoResizer::resize(const Photo& photo, linear::Offset size) {
  const auto span_of = [](int i, int count, int photo_count) {
    const auto edge = [&](std::int64_t k) { return static_cast<int>(k * photo_count / count); };
    return std::pair(edge(i), std::max(edge(i) + 1, edge(i + 1)));
  };
  resized_.assign(size.y, size.x, 3);
  rows_.assign(2 * thread_count(), photo.width());
  parallel_for(size.y, [&](int y) {
    float* row = rows_.row(2 * thread_index());
    float* sums = row + photo.width();
    const auto [top, bottom] = span_of(y, size.y, photo.height());
    for (int channel = 0; channel < 3; ++channel) {
      photo.read_row(top, channel, sums);
      for (int line = top + 1; line < bottom; ++line) {
        photo.read_row(line, channel, row);
        std::transform(row, sums, sums, sums, std::plus());
      }
      for (int x = 0; x < size.x; ++x) {
        const auto [left, right] = span_of(x, size.x, photo.width());
        resized_(y, x, channel) =
            std::reduce(sums + left, sums + right) / static_cast<float>((bottom - top) * (right - left));
      }
    }
  });
  return resized_;
}

}  // namespace mendfield::depth
