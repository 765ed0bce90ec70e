#pragma once

#include "mendfield/array.h"

namespace mendfield::io {

/// Whether the lowest `bytes` bytes of each sample seem to be in reverse, because the image is far smoother
/// the other way round. Noise and images of a few values give no sign, and count as right.
bool looks_byte_swapped(const Array& samples, int bytes);

}  // namespace mendfield::io
