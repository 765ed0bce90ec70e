#include "shape/bit_kernels.h"

#include <bit>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "shape/bit_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace mendfield::shape::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::CappedTag<std::uint64_t, 8> kWords;
constexpr int kDigits = 10;
using Bits = hn::Vec<decltype(kWords)>;
/// A binary number per entry, lowest digit first.
using Counter = std::array<Bits, kDigits>;

/// Adds two bits to a digit, and returns the carry.
HWY_INLINE Bits add_two(Bits& digit, Bits a, Bits b) {
  const Bits differ = hn::Xor(a, b);
  const Bits carry = hn::Or(hn::And(differ, digit), hn::AndNot(differ, a));
  digit = hn::Xor(digit, differ);
  return carry;
}

template <int kDigit>
HWY_INLINE void add_planes(const BitPlane* planes, std::size_t word, std::span<const std::uint16_t> listed,
                           Counter& counter) {
  for (std::size_t i = 0; i < listed.size(); i += Probe::kGroup) {
    const auto plane = [&](std::size_t k)
                           HWY_ATTR { return hn::Load(kWords, &planes[listed[i + k]].words[word]); };
    const auto add_four = [&](std::size_t k) HWY_ATTR {
      const Bits first = add_two(counter[kDigit], plane(k), plane(k + 1));
      return add_two(counter[kDigit + 1], first, add_two(counter[kDigit], plane(k + 2), plane(k + 3)));
    };
    const Bits first = add_four(0);
    Bits carry = add_two(counter[kDigit + 2], first, add_four(4));
    for (int digit = kDigit + 3; digit < kDigits; ++digit) {
      const Bits next = hn::And(counter[digit], carry);
      counter[digit] = hn::Xor(counter[digit], carry);
      carry = next;
    }
  }
}

/// A limit of 0 is the commonest, and needs no counting.
void scan_for_equals(const BitPlane* planes, const Probe& probe, FunctionRef<void(int, int)> found) {
  constexpr std::size_t kLanes = hn::MaxLanes(kWords);
  BitPlane differs;  // NOLINT(*-member-init)
  std::array<Bits, BitPlane::kEntries / 64 / kLanes> any;
  for (Bits& bits : any) bits = hn::Zero(kWords);
  for (const auto* listed : {&probe.heavy, &probe.light}) {
    for (const std::uint16_t plane : *listed) {
      for (std::size_t v = 0; v < any.size(); ++v)
        any[v] = hn::Or(any[v], hn::Load(kWords, &planes[plane].words[v * kLanes]));
    }
  }
  for (std::size_t v = 0; v < any.size(); ++v) hn::Store(any[v], kWords, &differs.words[v * kLanes]);
  for (std::size_t word = 0; word < differs.words.size(); ++word) {
    for (std::uint64_t equal = ~differs.words[word]; equal != 0 && probe.limit == 0; equal &= equal - 1) {
      found(static_cast<int>(word) * 64 + std::countr_zero(equal), 0);
    }
  }
}

void scan(const BitPlane* planes, const Probe& probe, FunctionRef<void(int, int)> found) {
  constexpr std::size_t kLanes = hn::MaxLanes(kWords);
  if (probe.limit == 0) return scan_for_equals(planes, probe, found);
  for (std::size_t word = 0; word < planes->words.size(); word += kLanes) {
    Counter counter;
    for (Bits& digit : counter) digit = hn::Zero(kWords);
    add_planes<std::countr_zero<unsigned>(Probe::kHeavyWeight)>(planes, word, probe.heavy, counter);
    add_planes<0>(planes, word, probe.light, counter);
    // An entry is beyond the limit if adding the limit's complement to its distance overflows.
    Bits beyond = hn::Zero(kWords);
    for (int digit = 0; digit < kDigits; ++digit) {
      const Bits complement = hn::Set(kWords, (static_cast<std::uint64_t>(probe.limit) >> digit & 1U) - 1);
      beyond = hn::Or(hn::And(beyond, counter[digit]), hn::And(complement, hn::Or(beyond, counter[digit])));
    }
    if (probe.limit < 0 || hn::AllTrue(kWords, hn::Not(beyond) == hn::Zero(kWords))) continue;

    std::array<std::array<std::uint64_t, kLanes>, kDigits + 1> stored;  // NOLINT(*-member-init)
    for (int digit = 0; digit < kDigits; ++digit) hn::StoreU(counter[digit], kWords, stored[digit].data());
    hn::StoreU(hn::Not(beyond), kWords, stored[kDigits].data());
    const int digits = static_cast<int>(std::bit_width(static_cast<unsigned>(probe.limit)));
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      for (std::uint64_t within = stored[kDigits][lane]; within != 0; within &= within - 1) {
        const int bit = std::countr_zero(within);
        int distance = 0;
        for (int digit = 0; digit < digits; ++digit) {
          distance += static_cast<int>((stored[digit][lane] >> bit & 1U) << digit);
        }
        if (distance <= probe.limit) found(static_cast<int>(word + lane) * 64 + bit, distance);
      }
    }
  }
}

void tally(const BitRows& source, std::uint8_t weight, std::size_t stride, std::uint8_t* sums) {
  static_assert(std::endian::native == std::endian::little);
  constexpr hn::CappedTag<std::uint8_t, 64> kBytes;
  const auto weights = hn::Set(kBytes, weight);
  const BitRows rows = source;
  for (std::size_t x = 0; x < stride; x += 64) {
    for (int y = 0; y < rows.count; ++y) {
      const std::uint8_t* bytes = rows.first + y * rows.row_bytes + x / 8;
      std::uint64_t bits = 0;
      std::memcpy(&bits, bytes, sizeof(bits));
      bits = bits >> rows.shift | std::uint64_t{bytes[8]} << 1U << (63 - rows.shift);
      for (std::size_t lane = 0; lane < 64; lane += hn::Lanes(kBytes)) {
        const auto shifted = std::bit_cast<std::array<std::uint8_t, 8>>(bits >> lane);
        std::uint8_t* sum = sums + y * stride + x + lane;
        const auto added = hn::IfThenElseZero(hn::LoadMaskBits(kBytes, shifted.data()), weights);
        hn::StoreU(hn::LoadU(kBytes, sum) + added, kBytes, sum);
      }
    }
  }
}

}  // namespace
}  // namespace mendfield::shape::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace mendfield::shape {

HWY_EXPORT(scan);
HWY_EXPORT(tally);

void scan_block(const BitPlane* planes, const Probe& probe, FunctionRef<void(int, int)> found) {
  HWY_DYNAMIC_DISPATCH(scan)(planes, probe, found);
}

void tally_bits(const BitRows& rows, std::uint8_t weight, std::size_t stride, std::uint8_t* sums) {
  HWY_DYNAMIC_DISPATCH(tally)(rows, weight, stride, sums);
}

}  // namespace mendfield::shape
#endif
