// Made-up scenes with exact depth. They have what real training data lacks: rooms, table tops, streets under
// a sky, heaps of clutter, thin things, and distances that span four powers of ten.
#pragma once

#include <span>

#include "depth/training/training_scene.h"

namespace mendfield::depth {

/// A square window of some camera's view, found by casting rays. Surfaces are painted with flat colours,
/// patterns, and pieces of `photos`.
TrainingScene generate_scene(int size, std::span<const Image<std::uint8_t>* const> photos, Random random);

}  // namespace mendfield::depth
