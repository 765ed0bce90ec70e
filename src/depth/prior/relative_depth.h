// A monocular network's relative depth, and its fit to the measurements.
#pragma once

#include "depth/depth_map.h"

namespace mendfield::depth {

class RelativeDepth {
 public:
  /// Stretches `prior` over a result of this size. With `is_inverse` it is affine in 1 / value.
  RelativeDepth(const ImageView& prior, bool is_inverse, int height, int width);

  [[nodiscard]] bool is_known(int y, int x) const;

  struct Fit {
    Image<float> values;  ///< Positive, in the measurements' unit. Unknown pixels take their neighbours'.
    double slope = 0;     ///< Negative if the guess runs the wrong way.
  };

  /// The scale and shift with the least mean relative error, which a few wrong pixels do not move. `measured`
  /// is positive or NaN, and may be coarser. The result is empty if there are too few to fit.
  [[nodiscard]] Fit fit(const Image<float>& measured) const;

 private:
  bool is_inverse_;
  Image<float> values_;
  Image<float> without_holes_;
};

/// Each pixel is the mean of those that it covers or, with `centres`, the one under its centre.
Image<float> shrunk(const Image<float>& image, int height, int width, bool centres = false);

}  // namespace mendfield::depth
