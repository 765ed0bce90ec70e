#include "compute/region.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <functional>

#include "compute/parallel.h"

namespace mendfield::inline compute {
namespace {

/// Bit i of the result is bit 2 i or bit 2 i + 1.
std::uint64_t merge_pairs(std::uint64_t bits) {
  bits = (bits | bits >> 1U) & 0x5555555555555555U;
  bits = (bits | bits >> 1U) & 0x3333333333333333U;
  bits = (bits | bits >> 2U) & 0x0F0F0F0F0F0F0F0FU;
  bits = (bits | bits >> 4U) & 0x00FF00FF00FF00FFU;
  bits = (bits | bits >> 8U) & 0x0000FFFF0000FFFFU;
  return (bits | bits >> 16U) & 0xFFFFFFFFU;
}

}  // namespace

void Region::resize(int height, int width) {
  height_ = height;
  width_ = width;
  words_ = (width + kBits - 1) / kBits;
  bits_.assign(1 + std::size_t{1} * height * (words_ + 1), 0);
}

void Region::list_chunks() {
  static_assert(kMaxLanes == 16);
  const int width = width_;
  chunks_.resize(std::size_t{1} * height_ * words_ * (kBits / kMaxLanes));
  first_chunks_.resize(height_ + 1);
  int* next = chunks_.data();
  for (int y = 0; y < height_; ++y) {
    const std::uint64_t* word = row(y);
    for (int first = 0; first < width; first += kBits, ++word) {
      if (*word == 0) continue;
      for (unsigned x = 0; x < kBits; x += kMaxLanes) {
        *next = first + static_cast<int>(x);
        next += ((*word >> x & 0xFFFFU) + 0xFFFFU) >> 16U;  // 1 unless all 16 are 0.
      }
    }
    // Growing may have set bits past the last column.
    while (next != chunks_.data() + first_chunks_[y] && next[-1] >= width) --next;
    first_chunks_[y + 1] = static_cast<int>(next - chunks_.data());
  }
}

void Region::select_below(const Raster& raster, const PlaneView& plane, float limit) {
  resize(raster.height, raster.width);
  parallel_rows(height_, width_ / 4, [&](int y) {
    for (int word = 0; word < words_; ++word) {
      const float* values = plane.host_row(0, 0, y) + std::ptrdiff_t{word} * kBits;
      std::array<std::uint8_t, kBits> flags{};
      for (int i = 0, count = std::min(kBits, width_ - word * kBits); i < count; ++i)
        flags[i] = values[i] < limit;
      for (unsigned i = 0; i < kBits; i += 8) {
        std::uint64_t bytes = 0;
        std::memcpy(&bytes, &flags[i], sizeof(bytes));
        row(y)[word] |= bytes * 0x0102040810204080U >> 56U << i;  // Gathers each byte's lowest bit.
      }
    }
  });
  list_chunks();
}

void Region::grow(const Region& other, int reach) {
  resize(other.height_, other.width_);
  // Rows lie one after another, with a word of zeros between them, so each shift is one pass over all words.
  wide_ = other.bits_;
  const auto count = std::ssize(bits_);
  const std::uint64_t* from = other.bits_.data();
  for (int shift = 1; shift <= reach; ++shift) {
    for (std::ptrdiff_t i = 1; i + 1 < count; ++i)
      wide_[i] |= from[i] << shift | from[i - 1] >> (kBits - shift) | from[i] >> shift |
                  from[i + 1] << (kBits - shift);
  }
  const std::ptrdiff_t pitch = words_ + 1;
  for (std::ptrdiff_t i = 0; i < count; i += pitch) wide_[i] = 0;
  for (std::ptrdiff_t step = -reach * pitch; step <= reach * pitch; step += pitch) {
    for (std::ptrdiff_t i = std::max<std::ptrdiff_t>(-step, 0), end = std::min(count, count - step); i < end;
         ++i)
      bits_[i] |= wide_[i + step];
  }
  list_chunks();
}

void Region::halve(const Region& other) {
  resize((other.height_ + 1) / 2, (other.width_ + 1) / 2);
  for (int y = 0; y < other.height_; ++y) {
    for (int word = 0; word < other.words_; ++word) {
      row(y / 2)[word / 2] |= merge_pairs(other.row(y)[word]) << (word % 2 * kBits / 2);
    }
  }
  list_chunks();
}

void Region::add(const Region& other) {
  std::ranges::transform(bits_, other.bits_, bits_.begin(), std::bit_or());
  list_chunks();
}

}  // namespace mendfield::inline compute
