// Checks that a camera is one, and that it belongs to an image.
#pragma once

#include <string_view>

#include "mendfield/camera.h"

namespace mendfield::camera {

/// Throws InvalidInput unless the numbers can be those of a camera.
void require_intrinsics(const Intrinsics& camera);

/// The camera with this size. Throws InvalidInput if it states another or, if it states none, if its
/// principal point speaks of another. `name` is the camera's in the message.
Intrinsics of_size(std::string_view name, Intrinsics camera, int height, int width);

/// The camera with the size that it refers to, for a map that may have been upsampled from `source`. If it
/// states none, that is the size whose centre is nearer to the principal point.
Intrinsics with_stated_size(Intrinsics camera, const ImageView& map, const ImageView& source);

/// How far the principal point is from an image's centre, as a share of its sides: 0.5 is at the border.
double off_centre(const Intrinsics& camera, double height, double width);

}  // namespace mendfield::camera
