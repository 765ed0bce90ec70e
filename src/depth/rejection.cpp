#include "depth/rejection.h"

#include <algorithm>
#include <cmath>

#include "core/elements.h"

namespace mendfield::depth {

std::int64_t reject(const Image<std::uint8_t>& wrong, const ImageView& region, Frame& frame,
                    Image<std::uint8_t>& rejected) {
  if (std::ranges::count(wrong.elements(), 1) == frame.range.known) return 0;
  const auto place_in = [&](Offset size, int y, int x) {
    return Offset{under_centre(y, wrong.height(), size.y), under_centre(x, wrong.width(), size.x)};
  };
  const auto in_region = [&](Offset p) {
    double value = 0;
    const auto* first = static_cast<const std::byte*>(region.data);
    read_elements(first + p.y * region.row_stride + p.x * region.pixel_stride, region.type, 0, 1, &value);
    return value != 0;
  };
  std::int64_t count = 0;
  for (int y = 0; y < wrong.height(); ++y) {
    for (int x = 0; x < wrong.width(); ++x) {
      if (wrong(y, x) == 0 || (region.given() && !in_region(place_in(frame.size(), y, x)))) continue;
      frame.readings.map.values(y, x) = NAN;
      const Offset given = place_in(frame.given_size, y, x);
      rejected(given.y, given.x) = 1;
      ++count;
    }
  }
  frame.range = frame.readings.map.range();
  return count;
}

}  // namespace mendfield::depth
