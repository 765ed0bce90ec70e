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
  const auto width = static_cast<unsigned>(width_);
  chunks_.resize(std::size_t{1} * height_ * words_ * (kBits / kMaxLanes));
  first_chunks_.resize(height_ + 1);
  int* next = chunks_.data();
  for (int y = 0; y < height_; ++y) {
    const std::uint64_t* words = row(y);
    for (unsigned x = 0; x < width; x += kMaxLanes) {
      *next = static_cast<int>(x);
      next += ((words[x / kBits] >> (x % kBits) & 0xFFFFU) + 0xFFFFU) >> 16U;  // 1 unless all 16 are 0.
    }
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
  for (int y = 0; y < height_; ++y) {
    line_.assign(words_ + 2, 0);
    for (int from = std::max(y - reach, 0); from <= std::min(y + reach, height_ - 1); ++from) {
      std::transform(other.row(from), other.row(from) + words_, &line_[1], &line_[1], std::bit_or());
    }
    for (int word = 0; word < words_; ++word) {
      std::uint64_t bits = line_[word + 1];
      for (int shift = 1; shift <= reach; ++shift) {
        bits |= line_[word + 1] << shift | line_[word] >> (kBits - shift);
        bits |= line_[word + 1] >> shift | line_[word + 2] << (kBits - shift);
      }
      row(y)[word] = bits;
    }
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
