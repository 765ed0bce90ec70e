// Keeps a sensor's rounding out of the normals of an upsampled wall.
#pragma once

#include "compute/pixels.h"
#include "linear/axis_table.h"

namespace mendfield::depth {

class FlatSurfaces {
 public:
  /// A result that meets every coarse mean also sharpens the steps and the noise in them. Where `coarse`,
  /// which has no unknown pixel, is nearly a plane, this replaces `upsampled` by a smooth interpolation of
  /// it. `stddev`, if it is given, grows by how far each pixel moves.
  void smooth(Device device, Pixels<const float> coarse, Pixels<float> upsampled, Pixels<float> stddev);

 private:
  linear::ImageTables tables_{
      [](int coarse, int fine) { return linear::AxisMap::interpolating(coarse, fine, 1, false); }};
  PixelBuffer<float> smoothed_, own_flatness_, flatness_;
};

}  // namespace mendfield::depth
