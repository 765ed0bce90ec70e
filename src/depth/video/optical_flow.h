// Where each part of a picture was in the picture before it.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "core/function_ref.h"
#include "mendfield/image.h"

namespace mendfield::depth {

/// Lucas and Kanade's method on patches, from coarse to fine. It works on a copy of at most about 400
/// pixels a side, and keeps its memory.
class OpticalFlow {
 public:
  /// Takes the next picture. `add_row(y, sums, scratch)` adds row y, as levels from 0 to 255, to `sums`.
  void push(int height, int width, FunctionRef<void(int, float*, float*)> add_row);

  /// Compares the last two pictures, which must have one size, and sets `right` and `down`.
  void estimate();

  /// In pixels of the pictures that were pushed, as are all places below.
  [[nodiscard]] int cell() const { return kPatch * shrink_; }

  /// By how many levels the latest picture at (y, x) lies outside the values around a place in the one
  /// before, once their mean brightness is made alike. The place must be inside the picture.
  [[nodiscard]] float change(int y, int x, float from_y, float from_x) const {
    const auto small = [this](float place) {
      return static_cast<int>((place + 0.5F) * per_pixel_ + kRim - 0.5F);
    };
    const Plane& earlier = earlier_[0];
    const float* upper = &earlier.pixels(small(from_y), small(from_x));
    const float* lower = upper + earlier.pixels.width();
    const float now =
        latest_[0].pixels(small(y + 0.5F * shrink_ - 0.25F), small(x + 0.5F * shrink_ - 0.25F)) -
        brightening_;
    return std::max({0.0F, now - std::max({upper[0], upper[1], lower[0], lower[1]}),
                     std::min({upper[0], upper[1], lower[0], lower[1]}) - now});
  }

  /// For each cell of the latest picture, the step to where it was before.
  Image<float> right, down;

 private:
  static constexpr int kPatch = 8;
  static constexpr int kRim = 12;

  struct Plane {
    void assign(int new_height, int new_width);
    void fill_rim();
    float* row(int y) { return &pixels(y + kRim, kRim); }
    [[nodiscard]] const float* row(int y) const { return &pixels(y + kRim, kRim); }

    int height = 0;
    int width = 0;
    Image<float> pixels;  ///< With a rim that repeats the outermost.
  };
  struct Step {
    float y = 0, x = 0;
  };
  class Patch;

  void estimate_level(std::size_t level);

  int shrink_ = 1;
  float per_pixel_ = 1;
  float mean_ = 0;
  float brightening_ = 0;
  Image<float> rows_;
  std::vector<Plane> latest_, earlier_;  ///< Each level has half the size of the one before.
  std::vector<Image<Step>> steps_;       ///< For each level's patches, in its pixels.
  Image<Step> unfiltered_;
};

}  // namespace mendfield::depth
