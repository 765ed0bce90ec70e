#include "depth/strips.h"

#include <algorithm>
#include <cmath>

namespace mendfield::depth {

std::vector<Strip> strips_of(const Image<float>& values) {
  constexpr int kThin = 16;
  constexpr int kOwnLength = 2048;
  constexpr int kOverlap = 256;
  const bool is_wide = values.width() > values.height();
  const int length = std::max(values.height(), values.width());
  const int thickness = std::min(values.height(), values.width());
  if (thickness >= kThin || length <= 2 * kOwnLength) return {};

  const auto offset = [&](int along, int across) {
    return is_wide ? Offset{across, along} : Offset{along, across};
  };
  std::vector<Strip> strips;
  for (int own = 0; own < length; own += kOwnLength) {
    const int first = std::max(own - kOverlap, 0);
    const int end = std::min(own + kOwnLength + kOverlap, length);
    bool is_measured = false;
    for (int i = first * thickness; i < end * thickness && !is_measured; ++i) {
      const Offset p = offset(i / thickness, i % thickness);
      is_measured = !std::isnan(values(p.y, p.x));
    }
    if (!is_measured) return {};
    strips.push_back({offset(first, 0), offset(end - first, thickness), offset(own - first, 0),
                      offset(std::min(own + kOwnLength, length) - first, thickness)});
  }
  return strips;
}

}  // namespace mendfield::depth
