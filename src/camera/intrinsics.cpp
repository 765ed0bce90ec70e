#include "camera/intrinsics.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"

namespace mendfield::camera {

void require_intrinsics(const Intrinsics& camera) {
  const auto [fx, fy, cx, cy] = std::array{camera.fx, camera.fy, camera.cx, camera.cy};
  // No pinhole sees 174 degrees; such numbers are in another unit, or had a comma between thousands.
  constexpr double kWidestTangent = 20;
  require(std::isfinite(fx + fy + cx + cy + camera.first_pixel) && fx > 0 && fy > 0 &&
              cx < kWidestTangent * fx && cy < kWidestTangent * fy,
          "fx = {}, fy = {}, cx = {}, cy = {} is no pinhole camera; all four must be in pixels", fx, fy, cx,
          cy);
  require(camera.width >= 0 && camera.height >= 0 && (camera.width == 0) == (camera.height == 0),
          "the intrinsics' size is {}x{}; give both sides or neither", camera.width, camera.height);
  const auto& coefficients = camera.distortion;
  require(std::ranges::all_of(coefficients, [](double k) { return std::isfinite(k); }),
          "the distortion coefficients must be finite");
  require(camera.distortion_model != DistortionModel::fisheye ||
              std::all_of(coefficients.begin() + 4, coefficients.end(), [](double k) { return k == 0; }),
          "a fisheye lens has 4 distortion coefficients, and this one has more");
  require(std::isfinite(camera.baseline + camera.doffs) && camera.baseline >= 0,
          "the baseline is {} and doffs is {}; both must be finite, and the baseline not negative",
          camera.baseline, camera.doffs);
}

double off_centre(const Intrinsics& camera, double height, double width) {
  return std::max(std::abs((camera.cx + 0.5) / width - 0.5), std::abs((camera.cy + 0.5) / height - 0.5));
}

Intrinsics of_size(std::string_view name, Intrinsics camera, int height, int width) {
  require_intrinsics(camera);
  if (camera.width != 0) {
    require(camera.width == width && camera.height == height,
            "{} is calibrated for an image size of {}x{} pixels, and the image has {}x{}; use that mode's "
            "calibration or, if the image was only scaled, resized intrinsics (--resize-intrinsics)",
            name, camera.width, camera.height, width, height);
    return camera;
  }
  // Intrinsics for twice or half the size are at 0.5 and 0.25.
  constexpr double kFarthest = 0.24;
  require(off_centre(camera, height, width) < kFarthest,
          "the principal point ({}, {}) of {} is far from the centre of the {}x{} image; state the size that "
          "the intrinsics refer to (--intrinsics-size)",
          camera.cx, camera.cy, name, width, height);
  camera.width = width;
  camera.height = height;
  return camera;
}

Intrinsics with_stated_size(Intrinsics camera, const ImageView& map, const ImageView& source) {
  require_intrinsics(camera);
  if (camera.width == 0) {
    const bool is_of_source =
        off_centre(camera, source.height, source.width) < off_centre(camera, map.height, map.width);
    const ImageView& image = is_of_source ? source : map;
    camera = of_size("the camera", camera, image.height, image.width);
  }
  // 2% allows for sides that were rounded when an image was scaled.
  require(std::abs(1.0 * camera.width * map.height / camera.height / map.width - 1) < 0.02,
          "the intrinsics are for {}x{} pixels, and {}x{} has another aspect ratio", camera.width,
          camera.height, map.width, map.height);
  return camera;
}

}  // namespace mendfield::camera

namespace mendfield {

Intrinsics Intrinsics::resized(int new_height, int new_width) const {
  require(width > 0 && height > 0, "intrinsics that state no size cannot be resized");
  require_size("the resized image", new_height, new_width);
  const double across = 1.0 * new_width / width;
  const double down = 1.0 * new_height / height;
  const double corner = first_pixel - 0.5;  // The two images share their outer corners.
  Intrinsics camera = *this;
  camera.fx *= across;
  camera.fy *= down;
  camera.cx += (cx - corner) * (across - 1);
  camera.cy += (cy - corner) * (down - 1);
  camera.doffs *= across;
  camera.width = new_width;
  camera.height = new_height;
  return camera;
}

}  // namespace mendfield
