// Where a border is in doubt, deciding each pixel alone leaves specks and holes that no object has.
#pragma once

#include "labels/network/planes.h"

namespace mendfield::labels {

/// Turns each piece of either side that is nowhere sure, and has at most `largest` pixels, barely to the
/// other.
void dissolve_specks(int largest, Plane& logits);

}  // namespace mendfield::labels
