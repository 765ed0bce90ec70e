// Counter-based random numbers (Philox 4x32): a draw depends on its address, not on which thread asks.
#pragma once

#include <array>
#include <cstdint>

namespace mendfield::inline core {

class Random {
 public:
  explicit Random(std::uint64_t seed) : key_(seed) {}

  /// An independent generator for a numbered part of the work. It does not advance this one.
  [[nodiscard]] Random fork(std::uint64_t part) const;

  /// The Philox key, for kernels that draw at their own counters.
  [[nodiscard]] std::uint64_t key() const { return key_; }

  std::uint32_t bits();
  /// In (0, 1).
  float uniform();
  float uniform(float low, float high) { return low + (high - low) * uniform(); }
  /// Uniform in the logarithm.
  float log_uniform(float low, float high);
  float normal();
  /// In [0, count).
  int below(int count) { return static_cast<int>((std::uint64_t{bits()} * count) >> 32U); }
  bool chance(float probability) { return uniform() < probability; }

 private:
  std::uint64_t key_;
  std::uint64_t drawn_ = 0;
  std::array<std::uint32_t, 4> block_{};
};

}  // namespace mendfield::inline core
