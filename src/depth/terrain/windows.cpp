#include "depth/terrain/windows.h"

#include <algorithm>

#include "linear/grid.h"

namespace mendfield::depth::terrain {

Windows::Windows(const Image<float>& unknown, int margin)
    : owners_((unknown.height() - 1) / kBlock + 1, (unknown.width() - 1) / kBlock + 1, 1, kEmpty) {
  const Offset size{unknown.height(), unknown.width()};
  for (int y = 0; y < size.y; ++y) {
    for (int x = 0; x < size.x; ++x) {
      if (unknown(y, x) != 0) owners_(y / kBlock, x / kBlock) = kUnclaimed;
    }
  }
  std::int64_t covered = 0;
  for (int y = 0; y < owners_.height(); ++y) {
    for (int x = 0; x < owners_.width(); ++x) {
      if (owners_(y, x) != kUnclaimed) continue;
      claim({y, x}, size, margin);
      covered += std::int64_t{windows_.back().size.y} * windows_.back().size.x;
    }
  }
  // The windows of many diagonal stripes would cover the map many times.
  if (covered <= std::ssize(unknown.elements())) return;
  windows_ = {{{}, size}};
  std::ranges::fill(owners_.elements(), 0);
}

void Windows::claim(Offset block, Offset size, int margin) {
  const Pixels<int> owners = pixels_of(owners_);
  Offset first = block;
  Offset last = block;
  for (std::vector<Offset> open = {block}; !open.empty();) {
    const Offset centre = open.back();
    open.pop_back();
    linear::for_offsets(-1, 1, [&](Offset step) {
      const Offset next = centre + step;
      if (!owners.contains(next) || owners(next) != kUnclaimed) return;
      owners(next) = static_cast<int>(windows_.size());
      first = {std::min(first.y, next.y), std::min(first.x, next.x)};
      last = {std::max(last.y, next.y), std::max(last.x, next.x)};
      open.push_back(next);
    });
  }
  const Offset begin{std::max(0, first.y * kBlock - margin), std::max(0, first.x * kBlock - margin)};
  const Offset end{std::min(size.y, (last.y + 1) * kBlock + margin),
                   std::min(size.x, (last.x + 1) * kBlock + margin)};
  windows_.push_back({begin, end - begin});
}

}  // namespace mendfield::depth::terrain
