// Makes a true mask as wrong as detectors and annotation tools do.
#pragma once

#include "core/random.h"
#include "labels/network/planes.h"

namespace mendfield::labels {

/// Each takes a mask of 0 and 1, and gives a lead from -1 to 1.

/// Any kind of given mask, from exact to one with cells of 24 pixels.
Plane spoiled(const Plane& truth, Random& random);
/// As a network with cells of this size draws it, with or without a threshold.
Plane drawn_in_cells(const Plane& truth, float cell, Random& random);
/// What a pass at half the size might have found, as logits.
Plane earlier_logits(const Plane& truth, Random& random);
/// As from a model that is unsure of whole surfaces although it has them right. Its doubt follows the texture
/// of `photo`, which is any one colour.
Plane made_faint(Plane given, const Plane& photo, Random& random);

}  // namespace mendfield::labels
