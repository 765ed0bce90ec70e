// Shapes and noise on square planes.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "core/random.h"
#include "labels/network/planes.h"

namespace mendfield::labels {

/// The column, and the row as the imaginary part. A pixel's centre has whole coordinates.
using Spot = std::complex<float>;

Spot random_direction(Random& random);
/// Of unit variance, and alike over about `width` pixels.
Plane smooth_noise(Offset size, float width, Random& random);
/// A Gaussian blur of about this standard deviation.
Plane defocused(Plane plane, float width);
/// By linear interpolation, or by the means of areas where it shrinks.
Plane resized(const Plane& plane, Offset size);
/// By linear interpolation, and the nearest pixel beyond the edges.
float value_at(const Plane& plane, Spot spot);

/// Moves the plane towards `value` by `opacity` under a line with round ends.
void draw_line(Spot from, Spot to, float width, float value, float opacity, Plane& plane);
/// 1 at the pixels that lie within an odd number of the polygons.
Plane filled(std::span<const std::vector<Spot>> polygons, Offset size);
/// The closed lines between the pixels above 1/2 and the others.
std::vector<std::vector<Spot>> outlines_of(const Plane& cover);
/// The corners that Douglas and Peucker's method keeps.
std::vector<Spot> simplified(std::span<const Spot> outline, float tolerance);

}  // namespace mendfield::labels
