// The arithmetic that joins what the past says of a pixel with what this frame says.
#pragma once

namespace mendfield::depth {

/// A value this near to a surface, as a share of its depth, still lies on it.
inline constexpr float kOnSurface = 0.015F;

/// Depths, and the variances of their relative errors.
struct Beliefs {
  float* depth;
  float* variance;
};

/// Updates `fresh`, except where either depth is NaN. `motion`, from 0 to 1, is how much speaks for something
/// having moved there. Each array is used up to kMaxLanes past `count`.
void kalman_step(Beliefs past, Beliefs fresh, const float* motion, int count);

}  // namespace mendfield::depth
