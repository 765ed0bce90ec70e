// A monocular network's relative depth, brought to the measurements' unit.
#pragma once

#include "depth/depth_map.h"

namespace mendfield::depth {

struct FittedPrior {
  /// Stretches `prior` over an image of this size, with the scale and shift that suit `measured` best. That
  /// is on the host, has NaN where it is unknown, and may be coarser. With `is_inverse`, the prior is affine
  /// in 1 / value.
  static FittedPrior of(const ImageView& prior, bool is_inverse, Pixels<const float> measured, Offset size);

  /// Positive everywhere. Empty if the prior explains nothing, or if there is too little to fit it to.
  Image<float> values;
  /// The prior as it was given, if a part of it is unknown that is too large for its neighbours to stand in.
  Image<float> with_gaps;
  ValueRange range;
  float doubt = 1;  ///< As `doubt_in` gives it, but larger if the prior is blurred.
  bool was_fitted = false;
  bool runs_backwards = false;
};

/// The share of the relative steps between neighbouring measurements that a positive guess does not explain.
float doubt_in(const Image<float>& guess, Pixels<const float> measured);

}  // namespace mendfield::depth
