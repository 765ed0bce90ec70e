// The inner loops of patch search and of averaging surroundings. Both work on planes of bits.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/function_ref.h"

namespace mendfield::shape {

/// One bit for each of a block's 512 entries.
struct alignas(64) BitPlane {
  static constexpr int kEntries = 512;
  std::array<std::uint64_t, kEntries / 64> words;
};

/// A search. An entry's distance is the number of `light` planes in which its bit is set, plus
/// kHeavyWeight times that of `heavy` planes. It stays below 1024.
struct Probe {
  static constexpr int kHeavyWeight = 4;
  static constexpr std::size_t kGroup = 8;
  static constexpr int kFarthest = 1023;

  /// Each list's length is a multiple of kGroup.
  std::vector<std::uint16_t> heavy;
  std::vector<std::uint16_t> light;
  int limit = kFarthest;
};

/// Calls `found(entry, distance)` for the block's entries within `probe.limit`, in order. `found` may lower
/// the limit. Distances are summed by carry-save adders, for a vector of entries at once.
void scan_block(const BitPlane* planes, const Probe& probe, FunctionRef<void(int, int)> found);

/// Rows of bits, `row_bytes` apart, that start `shift` bits into `first`.
struct BitRows {
  const std::uint8_t* first;
  std::size_t row_bytes;
  unsigned shift;
  int count;
};

/// Adds `weight` to sums[y * stride + x] wherever bit x of row y is set. `stride` is a multiple of 64.
void tally_bits(const BitRows& rows, std::uint8_t weight, std::size_t stride, std::uint8_t* sums);

}  // namespace mendfield::shape
