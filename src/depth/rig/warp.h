// Looks up, for the pixels of one camera, what another camera's image shows at the same points.
#pragma once

#include "camera/lens.h"

namespace mendfield::depth {

/// `image` at the places to which `reproject` takes the pixels of `depth`, interpolated linearly. Beyond its
/// border it goes on as its outermost pixels. A pixel that has no depth or no place gets 0.
Image<float> warped(const Image<float>& image, const camera::Reprojection& reproject,
                    const Image<float>& depth);

struct SensorWindow {
  int top = 0;
  int left = 0;
  int height = 0;
  int width = 0;
};

/// The part of a sensor's map that `to_photo` takes into a photo of this size, with a margin; or all of it,
/// if none lands there. `depth` has no holes.
SensorWindow part_in_photo(const Image<float>& depth, const camera::Reprojection& to_photo, int height,
                           int width);

/// The photo as the sensor would see it on a finer grid of this size, in RGB from 0 to 255. `depth` is the
/// sensor's, without holes, and `to_photo` starts from the finer grid.
Image<float> photo_in_sensor_view(const ImageView& color, const Image<float>& depth,
                                  const camera::Reprojection& to_photo, int height, int width);

}  // namespace mendfield::depth
