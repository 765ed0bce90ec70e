// `region` and `max_hole`: which pixels of the result get an estimate.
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

  Image<std::uint8_t> unvisited_holes_;
  Image<float> rows_;
  Buffer<linear::Offset> hole_;
};

}  // namespace mendfield::depth
