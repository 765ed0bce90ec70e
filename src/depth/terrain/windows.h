// Voids that lie apart are solved apart, so that the solver's memory follows the voids and not the map.
#pragma once

#include <vector>

#include "compute/pixels.h"

namespace mendfield::depth::terrain {

class Windows {
 public:
  struct Window {
    Offset corner;
    Offset size;
  };

  /// Each window holds some of the pixels where `unknown` is not 0, and `margin` pixels around them.
  Windows(const Image<float>& unknown, int margin);

  [[nodiscard]] const std::vector<Window>& all() const { return windows_; }
  /// The window that an unknown pixel belongs to. Others may overlap it.
  [[nodiscard]] int owner(Offset pixel) const { return owners_(pixel.y / kBlock, pixel.x / kBlock); }

 private:
  static constexpr int kBlock = 32;
  static constexpr int kEmpty = -2;
  static constexpr int kUnclaimed = -1;

  /// Gives the next window all blocks that are joined to this one.
  void claim(Offset block, Offset size, int margin);

  Image<int> owners_;
  std::vector<Window> windows_;
};

}  // namespace mendfield::depth::terrain
