// `region`, `max_hole` and `max_distance`: which pixels of the result get an estimate.
#pragma once

#include "depth/frame.h"

namespace mendfield::depth {

class WantedPixels {
 public:
  /// Sets `wanted` to 1 at the pixels to estimate and to 0 at the rest, which keep their measurement or stay
  /// unknown.
  void mark(const Frame& frame, const DepthOptions& options, Image<std::uint8_t>& wanted);

 private:
  void drop_large_holes(std::int64_t max_hole, Image<std::uint8_t>& wanted);
  void drop_distant_pixels(double max_distance, Image<std::uint8_t>& wanted);

  Image<std::uint8_t> holes_;
  Image<int> column_distances_;
  Image<float> rows_;
  Buffer<linear::Offset> hole_;
};

}  // namespace mendfield::depth
