#include "camera/pose.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"

namespace mendfield::camera {

bool keeps_lengths(const Pose& pose) {
  constexpr double kRounding = 5e-3;  // Lets a rotation pass that was typed with three decimals.
  const Pose product = compose(pose, inverse(pose));
  for (int i = 0; i < 9; ++i) {
    if (!(std::abs(product[i / 3][i % 3] - kIdentityPose[i / 3][i % 3]) < kRounding)) return false;
  }
  return true;
}

void require_rigid(const Pose& pose) {
  for (const auto& row : pose)
    require(std::isfinite(row[0] + row[1] + row[2] + row[3]), "the pose is not rigid: it holds NaN or inf");
  const auto& [x, y, z, last] = pose;
  require(std::abs(last[0]) + std::abs(last[1]) + std::abs(last[2]) + std::abs(last[3] - 1) < 1e-6,
          "the pose is not rigid: its last row is {:g} {:g} {:g} {:g}, not 0 0 0 1. Is it transposed?",
          last[0], last[1], last[2], last[3]);
  require(keeps_lengths(pose),
          "the pose is not rigid: its top left 3x3 is no rotation, since it scales or shears");
  const double determinant = x[0] * (y[1] * z[2] - y[2] * z[1]) - x[1] * (y[0] * z[2] - y[2] * z[0]) +
                             x[2] * (y[0] * z[1] - y[1] * z[0]);
  require(determinant > 0, "the pose is not rigid: its top left 3x3 is a reflection, not a rotation");
}

bool is_lost(const Pose& pose) {
  return std::none_of(pose.begin(), pose.begin() + 3, [](const auto& row) {
    return std::isfinite(row[0]) || std::isfinite(row[1]) || std::isfinite(row[2]);
  });
}

Pose pose_of_quaternion(const std::array<double, 4>& wxyz, const std::array<double, 3>& translation) {
  const auto [w, x, y, z] = wxyz;
  const double squared = w * w + x * x + y * y + z * z;
  require(std::abs(squared - 1) < 0.02, "the quaternion's length is {:g}, and must be 1", std::sqrt(squared));
  const double s = 2 / squared;
  return {{{1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y), translation[0]},
           {s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x), translation[1]},
           {s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y), translation[2]},
           {0, 0, 0, 1}}};
}

Pose inverse(const Pose& pose) {
  Pose result = kIdentityPose;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      result[i][j] = pose[j][i];
      result[i][3] -= pose[j][i] * pose[j][3];
    }
  }
  return result;
}

Pose compose(const Pose& second, const Pose& first) {
  Pose result{};
  for (int i = 0; i < 4; ++i) {
    for (int j = 0; j < 4; ++j) {
      for (int k = 0; k < 4; ++k) result[i][j] += second[i][k] * first[k][j];
    }
  }
  return result;
}

Pose in_unit(Pose pose, double metres) {
  require(std::isfinite(metres) && metres > 0, "scale is {}, and must be the positive metres per unit",
          metres);
  for (int i = 0; i < 3; ++i) pose[i][3] /= metres;
  return pose;
}

}  // namespace mendfield::camera
