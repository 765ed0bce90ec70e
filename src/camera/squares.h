// The inner loop of `register_depth`.
#pragma once

#include <cstdint>

namespace mendfield::camera {

/// A row of points in the target's view: where each lands, and its depth there.
struct PointRow {
  const float *x, *y, *z;
};

/// Some whole rows of an image, starting with row `top`.
struct ZBuffer {
  float* rows;
  int top;
  int image_height, image_width;
};

/// A coordinate that rounding has put this far past a whole number counts as that number.
inline constexpr float kRoundingSlack = 1e-3F;

/// Draws each of the `count` squares between two rows of points for which `whole` is 1, as a plane over its
/// bounding box. The box has its left and top sides, but not the other two. Each row of input is read up to
/// kMaxLanes past its end.
void draw_squares(PointRow upper, PointRow lower, const std::int32_t* whole, int count, ZBuffer z_buffer);

}  // namespace mendfield::camera
