// Rigid motions.
#pragma once

#include "mendfield/camera.h"

namespace mendfield::camera {

/// Throws InvalidInput unless the matrix is a rotation and a translation.
void require_rigid(const Pose& pose);

bool keeps_lengths(const Pose& pose);

/// Whether it holds no rotation at all, but only inf or NaN.
bool is_lost(const Pose& pose);

/// From a quaternion w + x i + y j + z k. Throws InvalidInput unless its length is 1.
Pose pose_of_quaternion(const std::array<double, 4>& wxyz, const std::array<double, 3>& translation);

Pose inverse(const Pose& pose);

/// `second` after `first`.
Pose compose(const Pose& second, const Pose& first);

/// The same motion for points in a unit of this many metres.
Pose in_unit(Pose pose, double metres);

}  // namespace mendfield::camera
