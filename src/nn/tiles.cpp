#include "nn/tiles.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/check.h"

namespace mendfield::nn {
namespace {

PixelTile whole_image(const Raster& raster) { return {{}, {raster.height, raster.width}}; }

/// What a layer reads to make `made`, if the image had no borders.
PixelTile read_for(const Layer& layer, const PixelTile& made) {
  if (layer.scaling == Scaling::up) return made.coarser(2);
  if (layer.scaling == Scaling::down) return made.finer(2);
  const Offset reach{layer.reach(), layer.reach()};
  return {made.begin - reach, made.end + reach, made.image};
}

/// Appends the union of one image's tiles, which are sorted from left to right. It is cut into bands at each
/// row where a tile begins or ends.
void append_union(std::span<const PixelTile> tiles, std::vector<PixelTile>& parts) {
  constexpr int kNone = std::numeric_limits<int>::max();
  for (int top = 0, bottom = 0; top != kNone; top = bottom) {
    bottom = kNone;
    for (const PixelTile& tile : tiles) {
      if (tile.end.y > top) bottom = std::min(bottom, tile.begin.y > top ? tile.begin.y : tile.end.y);
    }
    const std::size_t first = parts.size();
    for (const PixelTile& tile : tiles) {
      if (tile.begin.y > top || tile.end.y <= top) continue;
      if (parts.size() > first && tile.begin.x <= parts.back().end.x) {
        parts.back().end.x = std::max(parts.back().end.x, tile.end.x);
      } else {
        parts.push_back({{top, tile.begin.x}, {bottom, tile.end.x}, tile.image});
      }
    }
  }
}

void unite(std::span<PixelTile> tiles, std::vector<PixelTile>& parts) {
  std::ranges::sort(tiles, {}, [](const PixelTile& tile) { return std::pair(tile.image, tile.begin.x); });
  parts.clear();
  for (auto first = tiles.begin(); first != tiles.end();) {
    const auto end = std::ranges::upper_bound(first, tiles.end(), first->image, {}, &PixelTile::image);
    append_union({first, end}, parts);
    first = end;
  }
}

}  // namespace

PixelTile PixelTile::within(const PixelTile& bounds) const {
  return {{std::max(begin.y, bounds.begin.y), std::max(begin.x, bounds.begin.x)},
          {std::min(end.y, bounds.end.y), std::min(end.x, bounds.end.x)},
          image};
}

PixelTile PixelTile::joined(const PixelTile& other) const {
  if (empty() || other.empty()) return empty() ? other : *this;
  return {{std::min(begin.y, other.begin.y), std::min(begin.x, other.begin.x)},
          {std::max(end.y, other.end.y), std::max(end.x, other.end.x)},
          image};
}

PixelTile PixelTile::coarser(int factor) const {
  return {{begin.y / factor, begin.x / factor},
          {(end.y + factor - 1) / factor, (end.x + factor - 1) / factor},
          image};
}

void TilePlan::make(const LayerList& layers, const Raster& input, std::span<const PixelTile> wanted) {
  const int last = layers.activations() - 1;
  needed_.resize(last + 1);
  overlapping_.resize(last + 1);
  overlapping_[last].clear();
  for (const PixelTile& tile : wanted) {
    require(tile.image >= 0 && tile.image < input.images, "a tile lies in image {} of {}", tile.image,
            input.images);
    const PixelTile inside = tile.within(whole_image(layers.raster(last, input)));
    if (!inside.empty()) overlapping_[last].push_back(inside);
  }
  const std::size_t count = overlapping_[last].size();
  for (int k = 0; k < last; ++k) overlapping_[k].assign(count, {});

  for (int k = last; k-- > 0;) {
    const Layer& layer = layers.layers()[k];
    const PixelTile source = whole_image(layers.raster(k, input));
    const PixelTile target = whole_image(layers.raster(k + 1, input));
    for (std::size_t i = 0; i < count; ++i) {
      const auto need = [&](int activation, const PixelTile& tile) {
        overlapping_[activation][i] = overlapping_[activation][i].joined(tile);
      };
      PixelTile& made = overlapping_[k + 1][i];
      if (layer.scaling == Scaling::up) made = made.coarser(2).finer(2).within(target);
      need(k, read_for(layer, made).within(source));
      if (layer.skip) need(layer.skip->activation, made);
    }
  }
  for (int k = 0; k <= last; ++k) unite(overlapping_[k], needed_[k]);
}

}  // namespace mendfield::nn
