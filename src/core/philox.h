// Philox 4x32 with 10 rounds: Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3".
#pragma once

#include <array>
#include <cstdint>

namespace mendfield::inline core {

/// Four random words for each key and counter. A loop over counters vectorises once this is inlined.
constexpr std::array<std::uint32_t, 4> philox(std::uint64_t key,
                                              const std::array<std::uint32_t, 4>& counter) {
  const auto high = [](std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32U); };
  auto [a, b, c, d] = counter;
  auto first_key = static_cast<std::uint32_t>(key);
  auto second_key = high(key);
#pragma GCC unroll 10
  for (int round = 0; round < 10; ++round) {
    const std::uint64_t first = std::uint64_t{0xD2511F53} * a;
    const std::uint64_t second = std::uint64_t{0xCD9E8D57} * c;
    a = high(second) ^ b ^ first_key;
    b = static_cast<std::uint32_t>(second);
    c = high(first) ^ d ^ second_key;
    d = static_cast<std::uint32_t>(first);
    first_key += 0x9E3779B9;   // The golden ratio.
    second_key += 0xBB67AE85;  // sqrt(3) - 1.
  }
  return {a, b, c, d};
}

}  // namespace mendfield::inline core
