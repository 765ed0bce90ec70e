// The opacities of made-up objects.
#pragma once

#include "labels/network/lessons/sources.h"

namespace mendfield::labels {

/// A region of one of the sources or a drawn shape, perhaps with limbs, gaps, hair and blur.
Plane draw_silhouette(const SourcePool& regions, int side, Random& random);

}  // namespace mendfield::labels
