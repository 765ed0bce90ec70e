// The things that generated scenes are made of, and where a ray meets them.
#pragma once

#include <Eigen/Core>
#include <array>
#include <optional>

#include "core/random.h"

namespace mendfield::depth {

struct Hit {
  float depth;
  Eigen::Vector3f normal;  ///< In the camera's frame, of any length.
};

/// In its own frame, each fills about the cube from -1 to 1.
struct Solid {
  enum class Kind {
    plane,  ///< z = 0, without end.
    box,
    ellipsoid,
    cylinder,  ///< Along y.
    leaf,      ///< A bulging sheet with a wavy outline, and perhaps a hole.
    lattice,   ///< A sheet of bars.
  };

  /// The columns of `axes` are its own axes, in the camera's frame.
  Solid(Kind shape, const Eigen::Vector3f& centre, const Eigen::Matrix3f& axes, Random& random);

  /// Along a ray from the camera whose z is 1.
  [[nodiscard]] std::optional<Hit> hit(const Eigen::Vector3f& ray) const;

  Kind kind;
  Eigen::Vector3f position;
  Eigen::Matrix3f to_camera;
  Eigen::Matrix3f to_own;

 private:
  [[nodiscard]] std::optional<Hit> hit_sheet(const Eigen::Vector3f& direction) const;

  Eigen::Vector3f origin_;  // The camera, in its own frame.
  std::array<float, 64> outline_{};
  float hole_;
  float bulge_;
  Eigen::Vector2f bars_;
  float bar_share_;
};

}  // namespace mendfield::depth
