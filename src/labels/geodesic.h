// Distances along paths through the guide, which are long across its edges.
#pragma once

#include "labels/guide.h"

namespace mendfield::labels {

/// Gives each pixel whose label is negative that of the labelled pixel that is geodesically nearest.
void spread_labels(const Space& space, const Guide& guide, Image<std::int16_t>& labels);

/// Features whose distances are geodesic ones, in pixels, followed by the guide's channels. Isomap runs on a
/// grid of cells, and each pixel takes the place of the nearby cell that it looks most like.
Image<float> geodesic_features(const Space& space, const Guide& guide, double strength, std::uint64_t seed);

}  // namespace mendfield::labels
