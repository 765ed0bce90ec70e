// The nearest known pixel of each unknown one: the fill to beat, and the measure of a hole's width.
#pragma once

#include <cmath>

#include "shape/hole.h"

namespace mendfield::shape {

/// It refers to the canvas, which needs a known pixel and an unknown one.
class NearestKnown {
 public:
  /// `unknown` are all unknown pixels of the canvas, in raster order.
  NearestKnown(const Canvas& canvas, std::span<const Pixel> unknown);

  [[nodiscard]] std::uint8_t label(Pixel pixel) const { return canvas_(source(pixel).y, source(pixel).x); }
  [[nodiscard]] double depth(Pixel pixel) const {
    return std::hypot(source(pixel).y - pixel.y, source(pixel).x - pixel.x);
  }

 private:
  [[nodiscard]] Pixel source(Pixel pixel) const { return sources_(pixel.y - box_.top, pixel.x - box_.left); }

  const Canvas& canvas_;
  Rect box_;
  Image<Pixel> sources_;
};

/// Holes of about one width, which are filled at one scale.
struct HoleGroup {
  std::vector<Pixel> pixels;
  int width = 0;  ///< Of the widest: twice its depth, or the longer side of its box if that is less.
};

/// The widest first. All holes of a width that a model learns are in one group.
std::vector<HoleGroup> group_holes(std::span<const Pixel> unknown, const NearestKnown& nearest);

}  // namespace mendfield::shape
