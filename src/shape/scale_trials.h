// Finds the scales at which a model suits a mask: it hides known pixels, and sees which scales restore them.
#pragma once

#include "shape/scaled_fill.h"

namespace mendfield::shape {

struct WeightedScale {
  double scale = 1;  ///< It may be kNearestPixel.
  double weight = 1;
};

/// The scales that are worth a trial for holes of this width, the likeliest first. There are none if the mask
/// and its holes are of the sizes that the model learned.
std::vector<double> scales_to_try(const ShapeModel& model, const Canvas& canvas, const HoleGroup& group);

/// Cuts holes as wide as the group's near it, and weighs the scales and the nearest pixel by how well they
/// fill those. The weights descend and sum to 1. Scales that are clearly worse than the best are left out.
std::vector<WeightedScale> try_scales(const Filler& filler, const Canvas& canvas, const HoleGroup& group,
                                      std::vector<double> scales, Random random);

}  // namespace mendfield::shape
