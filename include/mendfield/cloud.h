// Point clouds from depth maps, as binary PLY. Link `mendfield::io`.
#pragma once

#include <filesystem>
#include <string_view>

#include "mendfield/depth.h"

namespace mendfield {

/// A pinhole camera, in pixels. The centre of the top left pixel is (0, 0).
struct Intrinsics {
  double fx = 0;
  double fy = 0;
  double cx = 0;
  double cy = 0;
  int width = 0;  ///< The image that the numbers refer to, or 0 if that is not known.
  int height = 0;
};

/// "fx fy cx cy", those four by name, a 3x3, 3x4 or 4x4 matrix, or Open3D's JSON.
Intrinsics parse_intrinsics(std::string_view text);
Intrinsics read_intrinsics(const std::filesystem::path& path);

struct CloudOptions {
  ImageView color{};   ///< Grey, RGB or RGBA, of any size.
  ImageView stddev{};  ///< Like the depth map. It becomes each point's property "stddev".
  /// The map before it was upsampled. Intrinsics that state no size refer to whichever of the two has its
  /// centre nearer to (cx, cy), and disparities are in this one's pixels.
  ImageView source{};
  /// Drops the points whose standard deviation is larger, in the depth map's own unit.
  std::optional<double> max_stddev{};
  /// Multiplies all lengths: 0.001 turns millimetres into metres.
  double scale = 1;
  DepthKind kind = DepthKind::depth;
  /// Needed for disparity: z = fx baseline / disparity.
  std::optional<double> baseline{};
};

struct CloudSummary {
  std::int64_t points = 0;
  Intrinsics intrinsics;  ///< As given, with the size that they were taken to refer to.
};

/// One point for each positive, finite value, with x to the right, y down and z forward.
CloudSummary write_cloud(const std::filesystem::path& path, const ImageView& depth,
                         const Intrinsics& intrinsics, const CloudOptions& options = {});

}  // namespace mendfield
