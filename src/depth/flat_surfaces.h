// Keeps a sensor's rounding out of the normals of an upsampled wall.
#pragma once

#include <vector>

#include "mendfield/image.h"

namespace mendfield::depth {

class FlatSurfaces {
 public:
  /// A result that meets every coarse mean also sharpens the steps and the noise in them. Where `coarse`,
  /// which has no unknown pixel, is nearly a plane, this replaces `upsampled` by a smooth interpolation of
  /// it.
  /// `stddev`, if there is one, grows by how far each pixel moves.
  void smooth(const Image<float>& coarse, Image<float>& upsampled, Image<float>* stddev);

 private:
  /// Where a fine pixel's centre lies: past one coarse centre, by a share of the way to the next.
  struct Between {
    int first;
    float share;
  };

  static Between locate(int fine, int fine_count, int coarse_count);
  void measure(const Image<float>& coarse);

  Image<float> smoothed_;
  Image<float> own_flatness_;
  Image<float> flatness_;  // From 0 to 1.
  std::vector<Between> columns_;
};

}  // namespace mendfield::depth
