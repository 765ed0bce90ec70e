// Boundary IoU (Cheng, Girshick, Dollar, Berg and Kirillov, 2021): the IoU of the rims of two masks.
#pragma once

#include "mendfield/image.h"

namespace mendfield::evaluate {

/// The mean over the classes other than 0, or 1 if there are none. Pixels that are NaN have no class. Each of
/// the `slices` that the rows are cut into has rims of its own.
double boundary_iou(const Image<float>& result, const Image<float>& truth, int slices);

}  // namespace mendfield::evaluate
