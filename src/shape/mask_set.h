// The training masks. Outside a mask lies its set's background class.
#pragma once

#include <span>
#include <vector>

#include "shape/hole.h"

namespace mendfield::shape {

/// A pixel of one of the masks.
struct Spot {
  int mask = 0;
  int y = 0;
  int x = 0;
};

struct WeightedSpot {
  Spot spot;
  std::uint8_t weight = 1;
};

class MaskSet {
 public:
  static constexpr int kMaxRadius = 63;

  /// The masks hold class numbers below `class_count`. The background is the commonest on their borders.
  MaskSet(std::vector<Canvas> masks, int class_count);

  [[nodiscard]] const std::vector<Canvas>& masks() const { return masks_; }
  [[nodiscard]] int class_count() const { return class_count_; }
  [[nodiscard]] std::uint8_t background() const { return background_; }
  [[nodiscard]] std::int64_t pixel_count() const { return pixel_count_; }

  /// Every pixel, or `count` that are spread evenly but not regularly over the masks. In raster order.
  [[nodiscard]] std::vector<Spot> spread_spots(std::int64_t count) const;

  /// size x size classes, `step` pixels apart and centred on the spot.
  void read_patch(Spot spot, int size, int step, std::uint8_t* patch) const;

  /// Each class's weighted share of the spots' surroundings, a plane after another, over `offsets` from the
  /// spot that are within kMaxRadius. The weights sum to 1 to 255.
  void average_surroundings(std::span<const WeightedSpot> spots, const Rect& offsets, float* shares) const;

 private:
  /// A mask as a plane of bits per class, with kMaxRadius zeros before and after each row.
  struct Bits {
    std::size_t row_bytes;
    std::vector<std::uint8_t> bytes;
  };

  std::vector<Canvas> masks_;
  std::vector<Bits> bits_;
  int class_count_;
  std::uint8_t background_ = 0;
  std::int64_t pixel_count_ = 0;
};

}  // namespace mendfield::shape
