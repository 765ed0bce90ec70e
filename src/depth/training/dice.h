// Random numbers for every pixel of a crop, where Random would take most of the time.
#pragma once

#include <algorithm>
#include <cstdint>

#include "core/random.h"
#include "mendfield/image.h"

namespace mendfield::depth {

/// The high bits of a linear congruential generator.
class Dice {
 public:
  explicit Dice(Random& random) : state_(random.bits()) {}

  float uniform() { return static_cast<float>(next() >> 8U) * 0x1p-24F; }
  bool chance(float probability) { return uniform() < probability; }
  /// The sum of four bytes, which is near enough to a Gaussian.
  float normal() {
    const std::uint32_t bits = next();
    const std::uint32_t pairs = (bits & 0x00FF00FFU) + (bits >> 8U & 0x00FF00FFU);
    return (static_cast<float>((pairs & 0xFFFFU) + (pairs >> 16U)) - 510) / 147.8F;
  }

 private:
  std::uint32_t next() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::uint32_t>(state_ >> 32U);
  }

  std::uint64_t state_;
};

/// Noise of about unit size that varies over `length` pixels, on a square of side `size`.
class SmoothNoise {
 public:
  SmoothNoise(int size, float length, Random& random)
      : per_pixel_(1 / length), knots_(knot_count(size), knot_count(size)) {
    Dice dice(random);
    for (float& knot : knots_.elements()) knot = 1.4F * dice.normal();
  }

  float operator()(int y, int x) const {
    const float down = static_cast<float>(y) * per_pixel_;
    const float across = static_cast<float>(x) * per_pixel_;
    const float* top = &knots_(static_cast<int>(down), static_cast<int>(across));
    const float* bottom = top + knots_.width();
    const float right = across - static_cast<float>(static_cast<int>(across));
    const float upper = top[0] + right * (top[1] - top[0]);
    const float lower = bottom[0] + right * (bottom[1] - bottom[0]);
    return upper + (down - static_cast<float>(static_cast<int>(down))) * (lower - upper);
  }

 private:
  [[nodiscard]] int knot_count(int size) const {
    return static_cast<int>(static_cast<float>(size) * per_pixel_) + 2;
  }

  float per_pixel_;
  Image<float> knots_;
};

/// The pixel of a square image that is nearest to a place.
template <class T>
const T& clamped(const Image<T>& image, int y, int x, int channel = 0) {
  return image(std::clamp(y, 0, image.height() - 1), std::clamp(x, 0, image.width() - 1), channel);
}

}  // namespace mendfield::depth
