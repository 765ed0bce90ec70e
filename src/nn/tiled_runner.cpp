#include "nn/tiled_runner.h"

#include <algorithm>
#include <utility>

#include "core/check.h"

namespace mendfield::nn {
namespace {

/// Keeps the parts of `tiles` that lie within `bounds`, and returns the smallest tile that holds them.
PixelTile keep_within(std::span<const PixelTile> tiles, const PixelTile& bounds,
                      std::vector<PixelTile>& parts) {
  parts.clear();
  PixelTile all;
  for (const PixelTile& tile : tiles) {
    const PixelTile part = tile.within(bounds);
    if (!part.empty()) all = all.joined(parts.emplace_back(part));
  }
  return all;
}

}  // namespace

TiledRunner::TiledRunner(LayerList layers, int square_side)
    : runner_(std::move(layers)), square_side_(square_side) {
  require(square_side > 0, "a network cannot run in squares of {} pixels", square_side);
}

PixelTile TiledRunner::surroundings(const Raster& image, const PixelTile& bounds) {
  const LayerList& layers = runner_.layers();
  int cell = 1;
  for (int k = 0; k < layers.activations(); ++k) cell = std::max(cell, 1 << layers.halvings(k));
  plan_.make(layers, image, {&bounds, 1});
  return plan_.needed(0).front().coarser(cell).finer(cell).within({{}, {image.height, image.width}});
}

void TiledRunner::for_each_cutout(Device device, Offset size, std::span<const PixelTile> wanted,
                                  FunctionRef<void(const Cutout&, Runner&)> visit) {
  const LayerList& layers = runner_.layers();
  const int last = layers.activations() - 1;
  const Raster image{1, size.y, size.x};
  const Raster output = layers.raster(last, image);
  const int side = std::max(square_side_ >> layers.halvings(last), 1);
  for (int top = 0; top < output.height; top += side) {
    const int bottom = std::min(top + side, output.height);
    keep_within(wanted, {{top, 0}, {bottom, output.width}}, in_band_);
    for (int left = 0; left < output.width; left += side) {
      const PixelTile bounds = keep_within(in_band_, {{top, left}, {bottom, left + side}}, in_square_);
      if (bounds.empty()) continue;
      const PixelTile input_place = surroundings(image, bounds);
      const PixelTile output_place = input_place.coarser(1 << layers.halvings(last));
      for (PixelTile& tile : in_square_) {
        tile.begin = tile.begin - output_place.begin;
        tile.end = tile.end - output_place.begin;
      }
      const Raster raster{1, input_place.size().y, input_place.size().x};
      visit({input_place, output_place, runner_.prepare(device, raster, in_square_), in_square_}, runner_);
    }
  }
}

}  // namespace mendfield::nn
