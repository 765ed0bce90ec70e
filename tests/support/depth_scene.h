// A small scene with known depth.
#pragma once

#include <cmath>

#include "core/random.h"
#include "mendfield/image.h"

namespace mendfield::test {

/// A red disc at 1.2 m before a grey, chequered floor that recedes from 1.7 m to 3 m.
struct DepthScene {
  explicit DepthScene(int height = 96, int width = 128) : depth(height, width), color(height, width, 3) {
    Random random(1);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const bool on_disc = std::hypot(y - 0.45 * height, x - 0.55 * width) < 0.24 * height;
        depth(y, x) = on_disc ? 1.2F : 3 / (1 + 0.75F * static_cast<float>(y) / static_cast<float>(height));
        for (int c = 0; c < 3; ++c) {
          const int shade = on_disc ? (c == 0 ? 200 : 50) : 110 + (y / 7 + x / 7) % 2 * 30;
          color(y, x, c) = static_cast<std::uint8_t>(shade + random.below(4));
        }
      }
    }
  }

  /// The depth, with 0 where `hidden(y, x)`.
  template <class Hidden>
  [[nodiscard]] Image<float> without(const Hidden& hidden) const {
    Image<float> given = depth;
    for (int y = 0; y < depth.height(); ++y) {
      for (int x = 0; x < depth.width(); ++x) given(y, x) = hidden(y, x) ? 0 : depth(y, x);
    }
    return given;
  }

  /// One hole across the disc's left edge, and a speck.
  [[nodiscard]] Image<float> with_holes() const {
    return without(
        [](int y, int x) { return (y >= 30 && y < 52 && x >= 38 && x < 60) || (y == 80 && x == 9); });
  }

  [[nodiscard]] Image<float> block_means(int side) const {
    Image<float> coarse(depth.height() / side, depth.width() / side);
    for (int y = 0; y < depth.height(); ++y) {
      for (int x = 0; x < depth.width(); ++x)
        coarse(y / side, x / side) += depth(y, x) / static_cast<float>(side * side);
    }
    return coarse;
  }

  Image<float> depth;
  Image<std::uint8_t> color;
};

/// The mean absolute difference over the pixels for which `counts(y, x)`.
template <class Counts>
double mean_error(const Image<float>& a, const Image<float>& b, const Counts& counts) {
  double sum = 0;
  double count = 0;
  for (int y = 0; y < a.height(); ++y) {
    for (int x = 0; x < a.width(); ++x) {
      if (!counts(y, x)) continue;
      sum += std::abs(a(y, x) - b(y, x));
      ++count;
    }
  }
  return sum / count;
}

inline double mean_error(const Image<float>& a, const Image<float>& b) {
  return mean_error(a, b, [](int /*y*/, int /*x*/) { return true; });
}

}  // namespace mendfield::test
