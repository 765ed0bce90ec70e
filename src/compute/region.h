// A set of pixels of one image, a bit for each. On the CPU, kernels skip the pixels that nothing depends on.
#pragma once

#include <cstdint>
#include <vector>

#include "compute/raster.h"

namespace mendfield::inline compute {

class Region {
 public:
  /// The pixels at which the plane, which must be on the CPU, is below `limit`.
  void select_below(const Raster& raster, const PlaneView& plane, float limit);
  /// The pixels within `reach` of one of `other`'s along both axes.
  void grow(const Region& other, int reach);
  /// The 2x2 cells that hold one of `other`'s pixels.
  void halve(const Region& other);
  void add(const Region& other);

  /// Whether any of the kMaxLanes pixels from column x on, a multiple of kMaxLanes, belongs to it.
  [[nodiscard]] bool touches(int y, int x) const {
    const auto column = static_cast<unsigned>(x);
    return static_cast<std::uint16_t>(row(y)[column / kBits] >> (column % kBits)) != 0;
  }

 private:
  static constexpr int kBits = 64;

  void resize(int height, int width);
  /// It has a word of zeros before it and after it.
  [[nodiscard]] const std::uint64_t* row(int y) const {
    return &bits_[1 + std::size_t{1} * y * (words_ + 1)];
  }
  [[nodiscard]] std::uint64_t* row(int y) { return &bits_[1 + std::size_t{1} * y * (words_ + 1)]; }

  int height_ = 0;
  int width_ = 0;
  int words_ = 0;
  std::vector<std::uint64_t> bits_;
  std::vector<std::uint64_t> line_;
};

}  // namespace mendfield::inline compute
