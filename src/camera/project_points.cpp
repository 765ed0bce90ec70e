#include <algorithm>
#include <cmath>

#include "camera/lens.h"
#include "camera/target_view.h"
#include "core/elements.h"

namespace mendfield::camera {
namespace {

void draw_points(const ImageView& points, const Lens& lens, const Pose& pose, Image<float>& z_buffer) {
  ImageView first_three = points;
  first_three.width = 3;
  for (int i = 0; i < points.height; ++i) {
    std::array<double, 3> point{};
    read_row(first_three, i, 0, point.data());
    if (point == std::array<double, 3>{}) continue;  // Drivers write this for a beam that did not return.
    const auto along = [&](int axis) {
      return pose[axis][0] * point[0] + pose[axis][1] * point[1] + pose[axis][2] * point[2] + pose[axis][3];
    };
    const double depth = along(2);
    if (!(depth > 0)) continue;
    auto x = static_cast<float>(along(0) / depth);
    auto y = static_cast<float>(along(1) / depth);
    lens.project({&x, 1}, {&y, 1});
    x += 0.5F;
    y += 0.5F;
    if (!(x >= 0 && y >= 0 && x < z_buffer.width() && y < z_buffer.height())) continue;
    float& nearest = z_buffer(static_cast<int>(y), static_cast<int>(x));
    nearest = std::min(nearest, static_cast<float>(depth));
  }
}

}  // namespace
}  // namespace mendfield::camera

namespace mendfield {

Image<float> project_points(const ImageView& points, const Intrinsics& camera, const Pose& pose,
                            const RegistrationOptions& options) {
  if (points.height != 0) {
    require_image("points", points);
    require(points.width >= 3 && points.width <= 16 && points.channels == 1,
            "points is {} x {}, and must have a row for each point that starts with x, y and z",
            points.height, points.width);
  }
  return camera::draw_target_view(camera, pose, options, 1,
                                  [&](const Intrinsics& target, const Pose& motion, Image<float>& z_buffer) {
                                    camera::draw_points(points, camera::Lens(target), motion, z_buffer);
                                  });
}

}  // namespace mendfield
