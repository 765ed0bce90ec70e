// Which parts of a plane a pass has to look at.
#pragma once

#include <vector>

#include "labels/network/planes.h"
#include "nn/tiles.h"

namespace mendfield::labels {

/// A mark for each square of kSide x kSide pixels.
class BorderTiles {
 public:
  static constexpr int kSide = 8;

  explicit BorderTiles(Offset size);

  /// Marks the squares whose values, with those of the next row and column, come within `doubt` of 0 or lie
  /// on both sides of it.
  void mark(const Plane& plane, float doubt);
  /// Marks the squares that are at most this many from a marked one.
  void grow(int squares);

  [[nodiscard]] bool holds(Offset pixel) const { return marks_(pixel.y / kSide, pixel.x / kSide) != 0; }
  /// Runs of marked squares, which may reach beyond the plane.
  [[nodiscard]] std::vector<nn::PixelTile> runs() const;

 private:
  Image<std::uint8_t> marks_;
};

}  // namespace mendfield::labels
