// Between pixels and rays. A ray is the point (x, y) where it meets the plane z = 1.
#pragma once

#include <span>
#include <vector>

#include "mendfield/camera.h"

namespace mendfield::camera {

/// A distortion polynomial folds back beyond the view that it was fitted to, and would put points from there
/// into the image. Rays and pixels past that fold become NaN.
class Lens {
 public:
  /// The camera must state its size. The centre of the top left pixel is (0, 0) for the functions below.
  explicit Lens(const Intrinsics& camera);

  /// Rays become pixels.
  void project(std::span<float> x, std::span<float> y) const;
  /// Pixels become rays.
  void unproject(std::span<float> x, std::span<float> y) const;

 private:
  struct Ray {
    float x, y;
  };

  /// The factor by which the radial terms move a ray at this squared distance from the axis.
  template <class Real>
  [[nodiscard]] Real brown_factor(Real squared) const;
  template <class Real>
  [[nodiscard]] Real fisheye_factor(Real squared) const;
  /// `radial` is the ray after the radial terms.
  [[nodiscard]] Ray tangential_shift(Ray ray, Ray radial) const;
  [[nodiscard]] Ray without_radial(Ray distorted) const;
  void tabulate_inverse(double farthest);

  float fx_, fy_, cx_, cy_;
  std::array<float, 8> k_{};
  DistortionModel model_;
  bool distorts_;
  float fold_squared_ = 0;
  /// A ray's distance from the axis, by its distorted distance in steps of 1 / `steps_per_unit_`.
  std::vector<float> undistorted_;
  float steps_per_unit_ = 0;
};

/// Takes pixels with their depths from one camera's view into another's.
class Reprojection {
 public:
  /// `pose` is in the unit of the depths.
  Reprojection(const Intrinsics& from, const Intrinsics& to, const Pose& pose)
      : from_(from), to_(to), pose_(pose) {}

  void set_pose(const Pose& pose) { pose_ = pose; }

  /// In place. `x` becomes NaN where the point is unknown, or where the second camera cannot see it.
  void operator()(std::span<float> x, std::span<float> y, std::span<float> depth) const;

 private:
  Lens from_;
  Lens to_;
  Pose pose_;
};

}  // namespace mendfield::camera
