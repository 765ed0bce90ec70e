#include "camera/target_view.h"

#include <cmath>

#include "camera/intrinsics.h"
#include "camera/pose.h"
#include "compute/parallel.h"
#include "core/check.h"

namespace mendfield::camera {

Image<float> draw_target_view(const Intrinsics& camera, const Pose& pose, const RegistrationOptions& options,
                              double default_scale, Draw draw) {
  const bool has_size = options.height != 0 || options.width != 0;
  require(has_size || camera.width != 0,
          "the colour camera states no image size, so give the result's shape");
  const int height = has_size ? options.height : camera.height;
  const int width = has_size ? options.width : camera.width;
  require_size("the result", height, width);
  require(options.threads >= 0, "threads is {}, and must be positive, or 0 for every core", options.threads);
  require_rigid(pose);
  const Intrinsics target = of_size("the colour camera", camera, height, width);
  const double scale = options.scale.value_or(default_scale);

  const auto count_landed = [&](Image<float>& view, double metres_per_unit) {
    view.assign(height, width, 1, INFINITY);
    with_threads(options.threads, [&] { draw(target, in_unit(pose, metres_per_unit), view); });
    int landed = 0;
    for (float& depth : view.elements()) {
      landed += static_cast<int>(depth < INFINITY);
      depth = depth < INFINITY ? depth : NAN;
    }
    return std::int64_t{landed};
  };
  Image<float> view;
  const std::int64_t landed = count_landed(view, scale);
  if (1000 * landed >= std::ssize(view.elements())) return view;

  Image<float> trial;
  require(
      count_landed(trial, 1000 * scale) <= 100 * landed,
      "the pose moves the measurements out of the colour camera's view: its translation of {:.4g} is read "
      "as metres, and one unit of depth as {:g} m. Is the pose in millimetres, or the scale wrong?",
      std::hypot(pose[0][3], pose[1][3], pose[2][3]), scale);
  return view;
}

}  // namespace mendfield::camera
