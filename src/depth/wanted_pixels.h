// `region`, `max_hole` and `max_distance`: which pixels of the result get an estimate.
#pragma once

#include "compute/buffer.h"
#include "depth/frame.h"
#include "depth/staged.h"

namespace mendfield::depth {

class WantedPixels {
 public:
  /// Throws InvalidInput unless those options suit the frame.
  static void check(const Frame& frame, const DepthOptions& options);

  /// Sets `wanted` to 1 at the pixels to estimate and to 0 at the rest, which keep their measurement or stay
  /// unknown. `kept` are those of the frame's values that stand.
  void mark(const Frame& frame, Pixels<const float> kept, const DepthOptions& options,
            Pixels<std::uint8_t> wanted);

 private:
  /// It works on the host, and returns pixels on the device.
  Pixels<const std::uint8_t> find_allowed(const Frame& frame, Pixels<const float> kept,
                                          const DepthOptions& options);
  void drop_large_holes(std::int64_t max_hole, Image<std::uint8_t>& wanted);
  void drop_distant_pixels(double max_distance, Image<std::uint8_t>& wanted);

  Image<float> host_kept_;
  Image<std::uint8_t> allowed_;
  Staged<std::uint8_t> staged_;
  Image<std::uint8_t> holes_;
  Image<int> column_distances_;
  Image<float> rows_;
  Buffer<Offset> hole_;
};

}  // namespace mendfield::depth
