// Rigid motions.
#pragma once

#include "mendfield/camera.h"

namespace mendfield::camera {

/// Throws InvalidInput unless the matrix is a rotation and a translation.
void require_rigid(const Pose& pose);

Pose inverse(const Pose& pose);

/// `second` after `first`.
Pose compose(const Pose& second, const Pose& first);

/// The same motion for points in a unit of this many metres.
Pose in_unit(Pose pose, double metres);

}  // namespace mendfield::camera
