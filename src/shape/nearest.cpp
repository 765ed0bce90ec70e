#include "shape/nearest.h"

#include <array>
#include <bit>
#include <map>

namespace mendfield::shape {

/// Each pixel takes over its neighbours' sources, in a sweep down and a sweep up (Danielsson, 1980).
NearestKnown::NearestKnown(const Canvas& canvas, std::span<const Pixel> unknown)
    : canvas_(canvas), box_(Rect::round(unknown)), sources_(box_.height, box_.width, 1, {-1, -1}) {
  const auto look_round = [&](Pixel pixel) {
    const auto squared_distance = [&](Pixel other) {
      const std::int64_t down = other.y - pixel.y;
      const std::int64_t across = other.x - pixel.x;
      return other.y < 0 ? INT64_MAX : down * down + across * across;
    };
    Pixel& best = sources_(pixel.y - box_.top, pixel.x - box_.left);
    for (int i = 0; i < 9; ++i) {
      const Pixel neighbour = {pixel.y + i / 3 - 1, pixel.x + i % 3 - 1};
      const std::uint8_t value = class_at(canvas, neighbour.y, neighbour.x);
      if (value == kOutside) continue;
      const Pixel offered = value == kUnknown ? source(neighbour) : neighbour;
      if (squared_distance(offered) < squared_distance(best)) best = offered;
    }
  };
  // The second round reaches the corners that lie against both sweeps.
  for (int round = 0; round < 2; ++round) {
    std::for_each(unknown.begin(), unknown.end(), look_round);
    std::for_each(unknown.rbegin(), unknown.rend(), look_round);
  }
}

std::vector<HoleGroup> group_holes(std::span<const Pixel> unknown, const NearestKnown& nearest) {
  const Rect box = Rect::round(unknown).grown(1);
  Image<std::uint8_t> waiting(box.height, box.width);
  for (const auto [y, x] : unknown) waiting(y - box.top, x - box.left) = 1;
  std::map<int, HoleGroup, std::greater<>> by_octave;
  std::vector<Pixel> hole;
  const auto take = [&](Pixel pixel) {
    if (std::exchange(waiting(pixel.y - box.top, pixel.x - box.left), 0) != 0) hole.push_back(pixel);
  };
  for (const Pixel start : unknown) {
    hole.clear();
    take(start);
    if (hole.empty()) continue;
    double depth = 0;
    for (std::size_t i = 0; i < hole.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
      const auto [y, x] = hole[i];
      depth = std::max(depth, nearest.depth({y, x}));
      for (const Pixel next : {Pixel{y - 1, x}, Pixel{y + 1, x}, Pixel{y, x - 1}, Pixel{y, x + 1}})
        take(next);
    }
    const Rect extent = Rect::round(hole);
    const int width = std::min(static_cast<int>(2 * depth), std::max(extent.height, extent.width));
    HoleGroup& group =
        by_octave[static_cast<int>(std::bit_width(static_cast<unsigned>((width - 1) / kMaxPieceSide)))];
    group.pixels.insert(group.pixels.end(), hole.begin(), hole.end());
    group.width = std::max(group.width, width);
  }
  std::vector<HoleGroup> groups;
  groups.reserve(by_octave.size());
  for (auto& [octave, group] : by_octave) groups.push_back(std::move(group));
  return groups;
}

}  // namespace mendfield::shape
