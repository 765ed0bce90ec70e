#include "io/bit_rotation.h"

#include <bit>
#include <bitset>
#include <numeric>
#include <utility>

#include "core/check.h"

namespace mendfield::io {
namespace {

bool is_16_bit_map(const Array& depth) {
  return depth.type() == ElementType::uint16 && depth.shape().size() == 2;
}

/// SUN RGB-D rotates millimetres left by 3, so the low bits count whole spans of 8.192 m, and neighbours
/// differ by multiples of 8. Plain millimetres in steps of 8 would, read that way, be nearer than any room.
bool looks_like_sun_rgbd(std::span<const std::uint16_t> values) {
  constexpr int kBits = 3;
  constexpr int kNearestRoom = 750;
  constexpr std::size_t kFewestValues = 64;
  std::bitset<UINT16_MAX + 1> in_first_span;
  std::int64_t steps = 0;
  std::int64_t odd_steps = 0;
  std::int64_t lead_of_far = 0;
  int unit = 0;
  int before = 0;
  for (const std::uint16_t value : values) {
    if (value == 0 || value == UINT16_MAX) continue;
    if (std::countr_zero(value) >= kBits) in_first_span.set(value);
    lead_of_far += std::rotr(value, kBits) > kNearestRoom ? 1 : -1;
    const int step = value - std::exchange(before, value);
    steps += step != 0 ? 1 : 0;
    if (step % (1 << kBits) != 0) {
      ++odd_steps;
    } else if (unit != 1 << kBits) {
      unit = std::gcd(unit, step);
    }
  }
  return unit == 1 << kBits && 4 * odd_steps < steps && lead_of_far > 0 &&
         in_first_span.count() >= kFewestValues;
}

}  // namespace

void require_unrotated(const Array& depth) {
  require(
      !is_16_bit_map(depth) || !looks_like_sun_rgbd(depth.elements<std::uint16_t>()),
      "its bits look rotated by 3, as in SUN RGB-D and SUN3D; decode it with --bit-rotation 3, or read it as "
      "it is with 0 (bit_rotation in Python)");
}

void undo_rotation(Array& depth, int bits) {
  require(bits >= 0 && bits < 16, "the bit rotation is {}, and must be from 0 to 15", bits);
  if (!is_16_bit_map(depth)) return;
  for (std::uint16_t& value : depth.elements<std::uint16_t>()) value = std::rotr(value, bits);
}

}  // namespace mendfield::io
