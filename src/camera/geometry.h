// A depth map as points in space, with the surfaces that they lie on.
#pragma once

#include "camera/surfaces.h"
#include "mendfield/cloud.h"

namespace mendfield::camera {

class Geometry {
 public:
  /// Throws InvalidInput if the arguments do not fit each other.
  Geometry(const ImageView& depth, const Intrinsics& intrinsics, const CloudOptions& options);

  [[nodiscard]] bool has_point(int y, int x) const;
  /// As `normals_of`.
  [[nodiscard]] Image<float> normals() const;
  /// As in `Mesh`.
  [[nodiscard]] std::vector<std::array<std::int32_t, 3>> triangles() const;

  Intrinsics stated;    ///< With the size that they were taken to refer to.
  Image<float> points;  ///< As `points_of`.
  Image<float> stddev;  ///< Of z. Empty if the options have none.

 private:
  [[nodiscard]] Surfaces surfaces() const;

  double focal_length_;
  double max_step_;
};

}  // namespace mendfield::camera
