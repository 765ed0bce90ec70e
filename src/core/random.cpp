#include "core/random.h"

#include <cmath>
#include <numbers>

#include "core/philox.h"

namespace mendfield::inline core {
namespace {

// The counter's last word keeps forks apart from draws.
constexpr std::uint32_t kDrawDomain = 0;
constexpr std::uint32_t kForkDomain = 0xFFFFFFFF;

std::uint32_t low(std::uint64_t value) { return static_cast<std::uint32_t>(value); }
std::uint32_t high(std::uint64_t value) { return static_cast<std::uint32_t>(value >> 32U); }

}  // namespace

Random Random::fork(std::uint64_t part) const {
  const auto out = philox(key_, {low(part), high(part), 0, kForkDomain});
  return Random(std::uint64_t{out[0]} << 32U | out[1]);
}

std::uint32_t Random::bits() {
  if (drawn_ % 4 == 0) block_ = philox(key_, {low(drawn_ / 4), high(drawn_ / 4), 0, kDrawDomain});
  return block_[drawn_++ % 4];
}

float Random::uniform() { return (static_cast<float>(bits() >> 9U) + 0.5F) * 0x1p-23F; }

float Random::log_uniform(float low, float high) { return low * std::pow(high / low, uniform()); }

float Random::normal() {
  const float radius = std::sqrt(-2 * std::log(uniform()));
  return radius * std::cos(2 * std::numbers::pi_v<float> * uniform());
}

}  // namespace mendfield::inline core
