// Which neighbours in a depth map lie on one surface.
#pragma once

#include <cstdint>

#include "mendfield/image.h"

namespace mendfield::camera {

/// Row y of a depth map, with NaN for 0, negatives, inf, and 65535 in uint16.
void read_depths(const ImageView& depth, int y, float* out);

/// A plane's inverse depth changes by equal steps from pixel to pixel. So two neighbours are joined if the
/// step between them is small, or if it lies between the steps before and after it and is not edge-on.
class Surfaces {
 public:
  /// `depth` is NaN where unknown. `max_step` is as in CloudOptions.
  void find(const Image<float>& depth, double focal_length, double max_step);

  /// Whether pixel (y, x) is joined to the next one. Both are false in the last column and row.
  [[nodiscard]] bool joins_right(int y, int x) const { return right_(y, x) != 0; }
  [[nodiscard]] bool joins_down(int y, int x) const { return down_(y, x) != 0; }

  /// Sets `whole[x]` to whether the square from (y, x) to (y + 1, x + 1) is joined on all four sides.
  void mark_whole_squares(int y, std::int32_t* whole) const;

 private:
  Image<float> inverse_;  ///< With a rim of NaN.
  Image<std::int32_t> right_;
  Image<std::int32_t> down_;
};

}  // namespace mendfield::camera
