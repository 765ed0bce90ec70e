// Relates a photo to a depth map of another size. The two share their outer corners.
#pragma once

#include "core/photo.h"
#include "depth/kernels/reading.h"

namespace mendfield::depth {

/// Throws InvalidInput unless one ratio takes one size to the other, to within 1% or a pixel of the smaller.
void require_registered(std::string_view depth_name, Offset depth_size, const Photo& photo);
void require_registered(std::string_view depth_name, Offset depth_size, Offset photo_size);

/// Gives RGB from 0 to 255. Each pixel is the mean of those that start inside it, or the one that it lies in.
class PhotoResizer {
 public:
  /// On the host.
  const Image<float>& resize(const Photo& photo, Offset size);
  /// On the device that holds the photo. One that has that size already, or is absent, comes back as it is.
  Photo at_size(const Photo& photo, Offset size);

 private:
  void write(const Photo& photo, Pixels<float> resized);

  linear::ImageTables tables_{linear::AxisMap::starting_inside};
  DeviceBuffer<std::byte> aligned_;
  Image<float> host_;
  PixelBuffer<float> resized_;
};

}  // namespace mendfield::depth
