#include "labels/shared_channels.h"

#include <cmath>

namespace mendfield::labels {
namespace {

/// How far a border may move: 0.6 of the usual label's width.
int side_of_blocks(const LabelMap& map, const PointGrid& grid) {
  std::vector<std::int64_t> areas = map.counts();
  const auto median = areas.begin() + std::ssize(areas) / 2;
  std::ranges::nth_element(areas, median);
  const auto area = static_cast<double>(*median);
  return static_cast<int>(grid.slices > 1 ? std::max(4.0, 0.6 * std::cbrt(area))
                                          : std::max(8.0, 0.6 * std::sqrt(area)));
}

void sort_and_keep_distinct(std::vector<int>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

}  // namespace

SharedChannels::SharedChannels(const PointGrid& grid, int side)
    : side_(side),
      blocks_{(grid.height - 1) / side + 1, (grid.width - 1) / side + 1, (grid.slices - 1) / side + 1} {}

std::vector<std::vector<int>> SharedChannels::blocks_near_classes(const LabelMap& map,
                                                                  const PointGrid& grid) const {
  std::vector<std::vector<int>> of_classes(map.classes().size());
  std::vector<std::int16_t> places(grid.width);
  for (int row = 0; row < grid.rows(); ++row) {
    map.read(row, 0, places);
    for (int x = 0; x < grid.width; ++x) {
      if (places[x] < 0 || (x % side_ != 0 && places[x] == places[x - 1])) continue;
      of_classes[places[x]].push_back(block_of({row / grid.height, row % grid.height, x}));
    }
  }
  for (std::vector<int>& blocks : of_classes) {
    sort_and_keep_distinct(blocks);
    std::vector<int> grown;
    for (const int block : blocks) {
      const int row = block / blocks_.width;
      const Triple at = {row / blocks_.height, row % blocks_.height, block % blocks_.width};
      const GridBox around = GridBox{at, {1, 1, 1}}.grown({1, 1, 1}, blocks_);
      for (int y = 0; y < around.rows(); ++y) {
        for (int x = 0; x < around.width(); ++x)
          grown.push_back(around.row_in(blocks_, y) * blocks_.width + around.first[2] + x);
      }
    }
    sort_and_keep_distinct(grown);
    blocks.assign(grown.begin(), grown.end());
  }
  return of_classes;
}

std::optional<SharedChannels> SharedChannels::find(const LabelMap& map, const PointGrid& grid) {
  constexpr std::size_t kFewClasses = 64;
  constexpr std::size_t kMostChannels = 256;
  if (map.classes().size() <= kFewClasses) return std::nullopt;
  SharedChannels shared(grid, side_of_blocks(map, grid));
  std::vector<bool> reached(shared.blocks_.point_count());
  for (const std::vector<int>& blocks : shared.blocks_near_classes(map, grid)) {
    auto channel = std::ranges::find_if(shared.places_, [&](const std::vector<std::int16_t>& places) {
      return std::ranges::all_of(blocks, [&](int block) { return places[block] < 0; });
    });
    if (channel == shared.places_.end()) {
      if (shared.places_.size() == std::min(kMostChannels, map.classes().size() / 2)) return std::nullopt;
      channel = shared.places_.emplace(channel, reached.size(), -1);
    }
    for (const int block : blocks) {
      (*channel)[block] = static_cast<std::int16_t>(shared.channels_.size());
      reached[block] = true;
    }
    shared.channels_.push_back(static_cast<std::int16_t>(channel - shared.places_.begin()));
  }
  if (std::find(reached.begin(), reached.end(), false) != reached.end()) return std::nullopt;
  return shared;
}

}  // namespace mendfield::labels
