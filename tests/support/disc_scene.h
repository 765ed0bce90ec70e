#pragma once

#include <cmath>
#include <cstdint>

#include "core/random.h"
#include "mendfield/image.h"

namespace mendfield {

/// A red disc on blue under noise, and a mask of it that lies `shift` pixels to the right.
struct DiscScene {
  DiscScene(int height, int width, int radius, int shift)
      : photo(height, width, 3), truth(height, width), rough(height, width) {
    Random random(0);
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        truth(y, x) = std::hypot(y - height / 2, x - width / 2) < radius ? 1 : 0;
        rough(y, x) = std::hypot(y - height / 2, x - width / 2 - shift) < radius ? 1 : 0;
        for (int c = 0; c < 3; ++c) photo(y, x, c) = (c == 2 - 2 * truth(y, x) ? 180 : 50) + random.below(20);
      }
    }
  }

  template <class T>
  [[nodiscard]] int wrong_pixels(const Image<T>& labels) const {
    int wrong = 0;
    for (std::size_t i = 0; i < labels.elements().size(); ++i)
      wrong += labels.elements()[i] != truth.elements()[i] ? 1 : 0;
    return wrong;
  }

  Image<std::uint8_t> photo;
  Image<std::uint8_t> truth;
  Image<std::uint8_t> rough;
};

}  // namespace mendfield
