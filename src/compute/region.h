// A set of pixels of one image, a bit for each. On the CPU, kernels skip the pixels that nothing depends on.
#pragma once

#include <cstdint>
#include <span>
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

  /// The first columns of the chunks of kMaxLanes pixels in a row that hold one of its pixels.
  [[nodiscard]] std::span<const int> chunks(int y) const {
    return {chunks_.data() + first_chunks_[y], chunks_.data() + first_chunks_[y + 1]};
  }
  /// How many chunks the rows above this one have.
  [[nodiscard]] int chunks_above(int y) const { return first_chunks_[y]; }

 private:
  static constexpr int kBits = 64;

  void resize(int height, int width);
  void list_chunks();
  /// It has a word of zeros before it and after it.
  [[nodiscard]] const std::uint64_t* row(int y) const {
    return &bits_[1 + std::size_t{1} * y * (words_ + 1)];
  }
  [[nodiscard]] std::uint64_t* row(int y) { return &bits_[1 + std::size_t{1} * y * (words_ + 1)]; }

  int height_ = 0;
  int width_ = 0;
  int words_ = 0;
  std::vector<std::uint64_t> bits_;
  std::vector<std::uint64_t> wide_;
  std::vector<int> chunks_;
  std::vector<int> first_chunks_;
};

}  // namespace mendfield::inline compute
