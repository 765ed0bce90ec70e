// Cameras, and the moving of measurements from one sensor's view into another's.
//
// A camera's frame has x to the right, y down and z forward. Depth is z.
#pragma once

#include <array>
#include <optional>

#include "mendfield/image.h"

namespace mendfield {

enum class DistortionModel {
  brown_conrady,           ///< OpenCV's k1, k2, p1, p2, k3 and, for its rational model, k4, k5, k6.
  modified_brown_conrady,  ///< RealSense's: the same, with the tangential terms applied after the radial.
  fisheye,                 ///< Kannala and Brandt's k1 to k4, also called equidistant.
};

/// A camera, in pixels.
struct Intrinsics {
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  int width = 0;  ///< The image that the numbers refer to, or 0 if that is not known.
  int height = 0;
  std::array<double, 8> distortion{};
  DistortionModel distortion_model = DistortionModel::brown_conrady;
  /// Both coordinates of the centre of the top left pixel: 0 for OpenCV and ROS, and 0.5 for COLMAP.
  double first_pixel = 0;
  /// For the left camera of a rectified pair, z = fx baseline / (disparity + doffs). In metres; 0 if unknown.
  double baseline = 0;
  double doffs = 0;

  /// The camera of the same view after its image, whose size must be known, is scaled to this size.
  [[nodiscard]] Intrinsics resized(int new_height, int new_width) const;

  bool operator==(const Intrinsics&) const = default;
};

/// The rows of a rigid motion [R t; 0 0 0 1], which takes a point p to R p + t. In metres.
using Pose = std::array<std::array<double, 4>, 4>;
inline constexpr Pose kIdentityPose = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};

struct RegistrationOptions {
  int height = 0;  ///< The result's size. By default the one that the colour camera states.
  int width = 0;
  /// Metres per unit of the input. By default 0.001 for a depth map, and 1 for points.
  std::optional<double> scale{};
  int threads = 0;  ///< As in `RunOptions`.
};

/// The depth map as the colour camera would see it, in the input's unit, with NaN where nothing lands.
/// Surfaces are drawn without cracks and are never stretched across an edge, and the nearest one wins.
/// 0, negatives, NaN, inf and 65535 in uint16 are unknown. `pose` leads from the depth camera's frame to the
/// colour camera's.
Image<float> register_depth(const ImageView& depth, const Intrinsics& depth_camera,
                            const Intrinsics& color_camera, const Pose& pose,
                            const RegistrationOptions& options = {});

/// A sparse depth map from a scan: each pixel has the nearest point that lands on it, or NaN. Each row of
/// `points` starts with x, y and z, and `pose` leads from their frame to the camera's.
Image<float> project_points(const ImageView& points, const Intrinsics& camera, const Pose& pose,
                            const RegistrationOptions& options = {});

}  // namespace mendfield
