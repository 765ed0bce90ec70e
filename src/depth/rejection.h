// What `repair` does with the measurements that a model found wrong.
#pragma once

#include "depth/frame.h"

namespace mendfield::depth {

/// Makes holes of the frame's readings at which `wrong` is 1, unless they lie outside `region` or none would
/// be left. Marks them in `rejected`, which has the depth map's own size, and returns their number.
std::int64_t reject(const Image<std::uint8_t>& wrong, const ImageView& region, Frame& frame,
                    Image<std::uint8_t>& rejected);

}  // namespace mendfield::depth
