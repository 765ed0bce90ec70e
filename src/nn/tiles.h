// Which pixels of each activation some tiles of a network's output depend on.
#pragma once

#include <span>
#include <vector>

#include "nn/layer_list.h"

namespace mendfield::nn {

/// The pixels from `begin` up to `end`, along both axes, of one image.
struct PixelTile {
  Offset begin;
  Offset end;
  int image = 0;

  [[nodiscard]] Offset size() const { return end - begin; }
  [[nodiscard]] bool empty() const { return end.y <= begin.y || end.x <= begin.x; }
  [[nodiscard]] PixelTile within(const PixelTile& bounds) const;
  /// The smallest tile that holds both. Either may be empty.
  [[nodiscard]] PixelTile joined(const PixelTile& other) const;
  /// The cells of factor x factor pixels that cover it. It must have no negative coordinate.
  [[nodiscard]] PixelTile coarser(int factor) const;
  [[nodiscard]] PixelTile finer(int factor) const { return {factor * begin, factor * end, image}; }
  bool operator==(const PixelTile&) const = default;
};

class TilePlan {
 public:
  void make(const LayerList& layers, const Raster& input, std::span<const PixelTile> wanted);

  /// Tiles that do not overlap. Those that a layer makes by doubling start at even coordinates.
  [[nodiscard]] std::span<const PixelTile> needed(int activation) const { return needed_[activation]; }

 private:
  std::vector<std::vector<PixelTile>> needed_;
  std::vector<std::vector<PixelTile>> overlapping_;  ///< For each activation, one for each wanted tile.
};

}  // namespace mendfield::nn
