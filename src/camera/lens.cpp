#include "camera/lens.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compute/vectorise.h"

namespace mendfield::camera {

Lens::Lens(const Intrinsics& camera)
    : fx_(camera.fx),
      fy_(camera.fy),
      cx_(camera.cx - camera.first_pixel),
      cy_(camera.cy - camera.first_pixel),
      model_(camera.distortion_model),
      distorts_(model_ == DistortionModel::fisheye || camera.distortion != decltype(camera.distortion){}) {
  std::ranges::copy(camera.distortion, k_.begin());
  if (!distorts_) return;
  // The image's corner, with room for the tangential terms.
  tabulate_inverse(1.25 * std::hypot((std::max(cx_, camera.width - cx_) + 1) / fx_,
                                     (std::max(cy_, camera.height - cy_) + 1) / fy_));
}

template <class Real>
Real Lens::brown_factor(Real squared) const {
  return (1 + squared * (k_[0] + squared * (k_[1] + squared * k_[4]))) /
         (1 + squared * (k_[5] + squared * (k_[6] + squared * k_[7])));
}

template <class Real>
Real Lens::fisheye_factor(Real squared) const {
  const Real radius = std::max<Real>(std::sqrt(squared), 1e-9);
  const Real angle = std::atan(radius);
  const Real a2 = angle * angle;
  return angle * (1 + a2 * (k_[0] + a2 * (k_[1] + a2 * (k_[2] + a2 * k_[3])))) / radius;
}

inline Lens::Ray Lens::tangential_shift(Ray ray, Ray radial) const {
  const float squared = ray.x * ray.x + ray.y * ray.y;
  const bool is_modified = model_ == DistortionModel::modified_brown_conrady;
  const float x = is_modified ? radial.x : ray.x;
  const float y = is_modified ? radial.y : ray.y;
  return {2 * k_[2] * x * y + k_[3] * (squared + 2 * x * x),
          2 * k_[3] * x * y + k_[2] * (squared + 2 * y * y)};
}

void Lens::tabulate_inverse(double farthest) {
  constexpr int kSteps = 4096;
  constexpr double kWidestAngle = 89 * std::numbers::pi / 180;
  steps_per_unit_ = static_cast<float>(kSteps / farthest);
  undistorted_.assign(1, 0);
  double radius = 0;
  double distorted = 0;
  // Where a rational model's two polynomials nearly share a root, the curve has a thin ripple or a spike. The
  // table bridges it. A fold is where the curve does not come back.
  constexpr int kWidestRipple = kSteps / 32;
  constexpr double kSteepest = 4;
  // The curve passes each entry after this point.
  double from_radius = 0;
  double from = 0;
  for (int i = 1, last = 0; i <= std::min(kSteps, last + kWidestRipple) && distorted < farthest; ++i) {
    const double next_radius = std::tan(kWidestAngle * i / kSteps);
    const double squared = next_radius * next_radius;
    const double next =
        next_radius * (model_ == DistortionModel::fisheye ? fisheye_factor(squared) : brown_factor(squared));
    if (!std::isfinite(next) || (next - distorted) * radius > kSteepest * distorted * (next_radius - radius))
      continue;
    if (next > distorted) {
      for (auto entry = std::ssize(undistorted_); entry <= kSteps && entry <= next * steps_per_unit_;
           ++entry) {
        const double share = (entry / double{steps_per_unit_} - from) / (next - from);
        undistorted_.push_back(static_cast<float>(std::lerp(from_radius, next_radius, share)));
      }
      last = i;
      radius = next_radius;
      distorted = next;
    }
    from_radius = next_radius;
    from = next;
  }
  fold_squared_ = static_cast<float>(radius * radius);
}

inline Lens::Ray Lens::without_radial(Ray distorted) const {
  const float radius = std::sqrt(distorted.x * distorted.x + distorted.y * distorted.y) + 1e-12F;
  const float place = radius * steps_per_unit_;
  if (!(place < static_cast<float>(std::ssize(undistorted_) - 1))) return {NAN, NAN};
  const int entry = static_cast<int>(place);
  const float* pair = &undistorted_[entry];
  const float factor = (pair[0] + (place - entry) * (pair[1] - pair[0])) / radius;
  return {distorted.x * factor, distorted.y * factor};
}

void Lens::project(std::span<float> x, std::span<float> y) const {
  const std::size_t count = x.size();
  const auto transform = [&](auto distort) {
    with_wide_vectors([&] {
      MENDFIELD_INDEPENDENT
      for (std::size_t i = 0; i < count; ++i) {
        const Ray ray = distort(Ray{x[i], y[i]}, x[i] * x[i] + y[i] * y[i]);
        x[i] = fx_ * ray.x + cx_;
        y[i] = fy_ * ray.y + cy_;
      }
    });
  };
  const auto before_fold = [this](float squared) { return squared <= fold_squared_ ? 1.0F : NAN; };
  if (!distorts_) return transform([](Ray ray, float /*squared*/) { return ray; });
  if (model_ == DistortionModel::fisheye) {
    return transform([&](Ray ray, float squared) {
      const float factor = fisheye_factor(squared) * before_fold(squared);
      return Ray{ray.x * factor, ray.y * factor};
    });
  }
  transform([&](Ray ray, float squared) {
    const float factor = brown_factor(squared) * before_fold(squared);
    const Ray radial{ray.x * factor, ray.y * factor};
    const Ray shift = tangential_shift(ray, radial);
    return Ray{radial.x + shift.x, radial.y + shift.y};
  });
}

void Lens::unproject(std::span<float> x, std::span<float> y) const {
  const std::size_t count = x.size();
  with_wide_vectors([&] {
    const float across = 1 / fx_;
    const float down = 1 / fy_;
    MENDFIELD_INDEPENDENT
    for (std::size_t i = 0; i < count; ++i) {
      x[i] = (x[i] - cx_) * across;
      y[i] = (y[i] - cy_) * down;
    }
  });
  if (!distorts_) return;
  // The tangential terms are small, so each round gains about two digits.
  const int rounds = model_ == DistortionModel::fisheye || (k_[2] == 0 && k_[3] == 0) ? 0 : 3;
  // A pixel's rounds wait for each other, so a few pixels go through them side by side.
  constexpr std::size_t kGroup = 32;
  for (std::size_t first = 0; first < count; first += kGroup) {
    const std::size_t size = std::min(kGroup, count - first);
    std::array<Ray, kGroup> shifts{};
    for (int round = 0; round <= rounds; ++round) {
      for (std::size_t i = 0; i < size; ++i) {
        const Ray radial{x[first + i] - shifts[i].x, y[first + i] - shifts[i].y};
        const Ray ray = without_radial(radial);
        shifts[i] = tangential_shift(ray, radial);
        if (round == rounds) std::tie(x[first + i], y[first + i]) = std::pair(ray.x, ray.y);
      }
    }
  }
}

void Reprojection::operator()(std::span<float> x, std::span<float> y, std::span<float> depth) const {
  const std::size_t count = x.size();
  std::array<std::array<float, 4>, 3> m{};
  for (int i = 0; i < 3; ++i) std::ranges::copy(pose_[i], m[i].begin());
  from_.unproject(x, y);
  with_wide_vectors([&] {
    MENDFIELD_INDEPENDENT
    for (std::size_t i = 0; i < count; ++i) {
      const auto along = [&](int axis) {
        return depth[i] * (m[axis][0] * x[i] + m[axis][1] * y[i] + m[axis][2]) + m[axis][3];
      };
      const float right = along(0);
      const float down = along(1);
      const float ahead = along(2);
      const float inverse = (ahead > 0 ? 1.0F : NAN) / ahead;
      x[i] = right * inverse;
      y[i] = down * inverse;
      depth[i] = ahead;
    }
  });
  to_.project(x, y);
}

}  // namespace mendfield::camera
