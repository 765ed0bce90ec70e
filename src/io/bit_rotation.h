// 16-bit depth maps whose bits were rotated before they were stored, which no format has a way to say.
#pragma once

#include "mendfield/array.h"

namespace mendfield::io {

// Both pass over any array but one channel of uint16.

/// Throws InvalidInput, and names the option, if the values look rotated as SUN RGB-D's are.
void require_unrotated(const Array& depth);

/// Rotates each value right.
void undo_rotation(Array& depth, int bits);

}  // namespace mendfield::io
