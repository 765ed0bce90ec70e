// As depth_map.h, for a depth map that is in GPU memory and stays there.
#pragma once

#include "compute/device_image.h"
#include "depth/depth_map.h"

namespace mendfield::depth {

/// Writes the first channel as packed floats, with NaN unless a value lies strictly between `above` and
/// `below`. It waits for the range of the others.
ValueRange read_on_gpu(const DeviceImage& image, float above, float below, Address<float> values);

}  // namespace mendfield::depth
