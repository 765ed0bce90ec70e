// What `register_depth` and `project_points` share.
#pragma once

#include "core/function_ref.h"
#include "mendfield/camera.h"

namespace mendfield::camera {

/// Sets each pixel of a z-buffer, which starts as inf, to the least depth that lands on it.
using Draw = FunctionRef<void(const Intrinsics& camera, const Pose& pose, Image<float>& z_buffer)>;

/// Checks the arguments, calls `draw` with the pose in the input's unit, and turns inf into NaN. Throws
/// InvalidInput if the view is empty only because the pose is 1000 times too long.
Image<float> draw_target_view(const Intrinsics& camera, const Pose& pose, const RegistrationOptions& options,
                              double default_scale, Draw draw);

}  // namespace mendfield::camera
