// Made-up scenes with exact depth. They have what real training data lacks: steep planes without
// quantisation, creases, thin structures, and photos of any sharpness.
#pragma once

#include "depth/training/training_crop.h"

namespace mendfield::depth {

/// Overlapping shapes on a background, painted with flat colours, stripes and textures from `scenes`.
void generate_crop(Random& random, const TrainingScenes& scenes, Crop& crop);

}  // namespace mendfield::depth
