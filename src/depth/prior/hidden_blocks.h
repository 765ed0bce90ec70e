// Which measurements to hide, so that restoring them is as hard as filling the real holes.
#pragma once

#include <cstdint>

#include "mendfield/image.h"

namespace mendfield::depth {

/// Square blocks in four folds, like a chessboard of four colours.
class HiddenBlocks {
 public:
  /// `measured` is NaN where unknown. `filled` marks the pixels to estimate, and may be finer.
  HiddenBlocks(const Image<float>& measured, const Image<std::uint8_t>& filled);

  /// How many of the four are worth trying: one, if that has measurements enough.
  [[nodiscard]] int folds() const { return blocks_ < 2000 ? 4 : 1; }
  [[nodiscard]] int fold_of(int y, int x) const { return y / side_ % 2 * 2 + x / side_ % 2; }
  /// The blocks with a measurement in those folds.
  [[nodiscard]] int blocks() const { return blocks_ * folds() / 4; }

 private:
  int side_ = 1;
  int blocks_ = 0;
};

}  // namespace mendfield::depth
