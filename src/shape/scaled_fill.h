// Fills holes in a resized copy of their surroundings. A scale is the canvas's pixels per pixel of the copy.
#pragma once

#include "shape/filler.h"
#include "shape/nearest.h"

namespace mendfield::shape {

/// It stands for no model at all, but the class of the nearest known pixel.
inline constexpr double kNearestPixel = 0;

/// Beliefs about the group's pixels, in their order.
Beliefs fill_at_scale(const Filler& filler, const Canvas& canvas, const NearestKnown& nearest,
                      const HoleGroup& group, double scale);

}  // namespace mendfield::shape
