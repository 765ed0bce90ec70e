#pragma once

#include "mendfield/filter.h"

namespace mendfield::gauss {

/// Every point's features in units of their widths: x, y, perhaps z, and then the values. Throws InvalidInput
/// where a filter would.
Image<float> feature_image(const PointGrid& grid, const Features& features);

}  // namespace mendfield::gauss
