// Points, normals and meshes from depth maps. The functions that take a path need `mendfield::io`.
#pragma once

#include <filesystem>

#include "mendfield/calibration.h"
#include "mendfield/depth.h"

namespace mendfield {

struct CloudOptions {
  ImageView color{};   ///< Grey, RGB or RGBA, of any size. Only files hold it.
  ImageView stddev{};  ///< Like the depth map. In a file it becomes each point's property "stddev".
  /// The map before it was upsampled. Intrinsics that state no size refer to whichever of the two has its
  /// centre nearer to (cx, cy), and disparities are in this one's pixels.
  ImageView source{};
  /// Drops the points whose standard deviation is larger, in the depth map's own unit.
  std::optional<double> max_stddev{};
  /// Multiplies all lengths: 0.001 turns millimetres into metres.
  double scale = 1;
  DepthKind kind = DepthKind::depth;
  /// For disparity: z = fx baseline / (disparity + doffs). By default that of the intrinsics.
  std::optional<double> baseline{};
  /// Also write each point's normal.
  bool normals = false;
  /// Neighbours lie on two surfaces if their depths differ by a larger share than this, beyond what the
  /// slope beside them explains. Meshes are cut there, and normals do not look across.
  double max_step = 0.02;
};

/// Height x width x 3: each pixel's x (right), y (down) and z (forward). A pixel has a point if its value is
/// positive, finite and not 65535 in uint16; the others are NaN.
Image<float> points_of(const ImageView& depth, const Intrinsics& intrinsics,
                       const CloudOptions& options = {});

/// As `points_of`, but unit normals, on the side of the surface that faces the camera.
Image<float> normals_of(const ImageView& depth, const Intrinsics& intrinsics,
                        const CloudOptions& options = {});

struct Mesh {
  std::vector<std::array<float, 3>> vertices;  ///< The points of `points_of`, row by row, without the NaNs.
  std::vector<std::array<std::int32_t, 3>> triangles;  ///< Anticlockwise as the camera sees them.
};

Mesh mesh_of(const ImageView& depth, const Intrinsics& intrinsics, const CloudOptions& options = {});

struct CloudSummary {
  std::int64_t points = 0;
  Intrinsics intrinsics;  ///< As given, with the size that they were taken to refer to.
};

/// The points of `points_of` as binary PLY.
CloudSummary write_cloud(const std::filesystem::path& path, const ImageView& depth,
                         const Intrinsics& intrinsics, const CloudOptions& options = {});

/// The same file with the triangles of `mesh_of`.
CloudSummary write_mesh(const std::filesystem::path& path, const ImageView& depth,
                        const Intrinsics& intrinsics, const CloudOptions& options = {});

/// A scan from PLY, PCD, NPY or a .bin of bare floats, with x, y and z in each row. `columns` is the number
/// of values that each point of a .bin has. By default it is found from them, and a doubt is refused.
Image<double> read_points(const std::filesystem::path& path, std::optional<int> columns = {});

}  // namespace mendfield
