// Relates a photo to a depth map of another size. The two share their outer corners.
#pragma once

#include "core/photo.h"
#include "linear/grid.h"

namespace mendfield::depth {

/// Throws InvalidInput unless one ratio takes one size to the other, to within 1% or a pixel of the smaller.
void require_registered(std::string_view depth_name, linear::Offset depth_size, const Photo& photo);
void require_registered(std::string_view depth_name, linear::Offset depth_size, linear::Offset photo_size);

/// Of `to` pixels along an axis, the one under the centre of pixel i of `from`.
inline int under_centre(int i, int from, int to) {
  return static_cast<int>((2 * std::int64_t{i} + 1) * to / (2 * std::int64_t{from}));
}

class PhotoResizer {
 public:
  /// RGB from 0 to 255. Each pixel is the mean of those that start inside it, or the one that it lies in.
  const Image<float>& resize(const Photo& photo, linear::Offset size);

 private:
  Image<float> rows_;
  Image<float> resized_;
};

}  // namespace mendfield::depth
